"""The files that a dataset path names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import format_suffix, list_files, read_lines
from npbracket.errors import NpbracketError, line_error

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".parquet")
_DATA_SUFFIXES = (
    *(".tsv", ".csv", ".txt", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES),
    *(".conllu", ".conllup", ".conll", ".dp", ".tree", ".trees", ".mrg", ".ptb", ".parse"),
)
_NOTES = re.compile(r"readme|licen[cs]e|copying|changelog|~\$", re.IGNORECASE)  # ~$ is a lock file


@dataclass(frozen=True)
class Place:
    """A line of a file, for messages."""

    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, problem: str) -> NpbracketError:
        return line_error(self.path, self.line, problem)


@dataclass(frozen=True)
class Source:
    """A file and its lines. A workbook has no lines: `read_table` opens it by its path."""

    path: Path
    lines: list[str]

    def numbered(self) -> Iterator[tuple[Place, str]]:
        return ((Place(self.path, number), line) for number, line in enumerate(self.lines, 1))


def read_files(path: Path, encoding: str) -> Iterator[Source]:
    """Read the file itself, whatever its name, or each data file under a folder."""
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
        lines = () if format_suffix(file) in WORKBOOK_SUFFIXES else read_lines(file, encoding)
        # Files joined end to end keep their byte-order marks.
        yield Source(file, [line.lstrip("\ufeff") for _, line in lines])
