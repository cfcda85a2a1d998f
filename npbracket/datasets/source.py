"""The files that a dataset path names, and places in them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import format_suffix, list_files, read_lines
from npbracket.errors import NpbracketError, Place

log = logging.getLogger(__name__)

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".parquet")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES)
CONLLU_SUFFIXES = (".conllu", ".conllup", ".conll")
PENN_SUFFIXES = (".tree", ".trees", ".mrg", ".ptb", ".parse")
_DATA_SUFFIXES = (".txt", *TABLE_SUFFIXES, *CONLLU_SUFFIXES, ".dp", *PENN_SUFFIXES)
_NOTE_NAMES = "README|LICEN[CS]E|COPYING|CHANGELOG"
# LICENSE-CC.txt is a note and license_plates.txt is data. ~$ starts Excel's lock files.
_NOTE = re.compile(rf"((?i:{_NOTE_NAMES})|({_NOTE_NAMES})[-_.][^.]*)(\.(?i:txt|md|rst))?|~\$.*")


@dataclass(frozen=True)
class Source:
    """A file and its lines. A workbook has no lines: `read_table` opens it by its path."""

    path: Path
    lines: list[str]

    def numbered(self) -> Iterator[tuple[Place, str]]:
        return ((Place(self.path, number), line) for number, line in enumerate(self.lines, 1))


def read_files(path: Path, encoding: str) -> Iterator[Source]:
    """Read the file itself, whatever its name, or each data file under a folder."""
    for file in _data_files(path) if path.is_dir() else list_files(path):
        lines = () if format_suffix(file) in WORKBOOK_SUFFIXES else read_lines(file, encoding)
        yield Source(file, [line for _, line in lines])


def _data_files(folder: Path) -> list[Path]:
    files = [file for file in list_files(folder) if not _NOTE.fullmatch(file.name)]
    data = [file for file in files if format_suffix(file) in _DATA_SUFFIXES]
    if not data:
        raise NpbracketError(
            f"{folder} holds no data files. Name a file, or a folder of {' '.join(_DATA_SUFFIXES)}."
        )
    for file in sorted({*files} - {*data}):
        log.warning("Leaving out %s, which is not named as data. To read it, give its path.", file)
    return data
