"""The text files that a dataset path names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from npbracket.errors import NpbracketError, line_error
from npbracket.storage.reading import format_suffix, list_files, read_lines

_DATA_SUFFIXES = (
    *(".tsv", ".csv", ".txt", ".jsonl", ".ndjson"),
    *(".conllu", ".conll", ".dp", ".tree", ".trees", ".mrg", ".ptb", ".parse"),
)
_NOTES = re.compile(r"readme|licen[cs]e|copying|changelog", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    path: Path
    line: int

    def error(self, problem: str) -> NpbracketError:
        return line_error(self.path, self.line, problem)


@dataclass(frozen=True)
class Source:
    path: Path
    lines: list[str]

    def numbered(self) -> Iterator[tuple[Place, str]]:
        return ((Place(self.path, number), line) for number, line in enumerate(self.lines, 1))


def read_sources(path: Path, encoding: str) -> Iterator[Source]:
    """The file itself, whatever its name, or the data files under a folder."""
    files = list_files(path)
    if path.is_dir():
        files = [
            f for f in files if format_suffix(f) in _DATA_SUFFIXES and not _NOTES.match(f.name)
        ]
    if not files:
        raise NpbracketError(
            f"{path} holds no data files. Name a file, or a folder of {' '.join(_DATA_SUFFIXES)}."
        )
    for file in files:
        # Files joined end to end keep their byte-order marks.
        yield Source(file, [line.lstrip("\ufeff") for _, line in read_lines(file, encoding)])
