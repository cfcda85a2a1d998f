"""Phrases to bracket: one a line, or a column of a spreadsheet."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from npbracket.datasets.phrase_table import PHRASE, SENTENCE, WORDS
from npbracket.datasets.source import read_sources
from npbracket.datasets.table import Column, Schema, plain_name, read_table
from npbracket.errors import NpbracketError
from npbracket.storage.reading import UTF8, format_suffix, read_lines

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson"}
_TITLE_LINES = 5
_PHRASE = Column(PHRASE.names, r"\S+( \S+)+")
_SCHEMA = Schema(
    layouts=[WORDS, [_PHRASE]],
    optional=[SENTENCE],
    advice="Name the column of phrases phrase, or save one phrase a line as .txt.",
)


def read_unlabelled(path: Path, encoding: str = UTF8) -> Iterator[tuple[str, str | None]]:
    """Each phrase, with its sentence if a table has them. Lines are streamed, blank ones too."""
    if format_suffix(path) not in _TABLE_SUFFIXES and not _has_tabbed_header(path, encoding):
        yield from ((line, None) for _, line in read_lines(path, encoding))
        return
    for source in read_sources(path, encoding):
        for row in read_table(source, _SCHEMA):
            text = " ".join(row[column] for column in WORDS).strip() or row[_PHRASE]
            yield text, row[SENTENCE] or None


def _has_tabbed_header(path: Path, encoding: str) -> bool:
    """Spreadsheets save tab-separated tables as .txt. A pipe cannot be read twice to tell."""
    opening = islice(read_lines(path, encoding), _TITLE_LINES + 1) if path.is_file() else []
    rows = (line.split("\t") for _, line in opening if "\t" in line.strip())
    try:
        return any(plain_name(cell) in PHRASE.names for cell in next(rows, []))
    except NpbracketError:  # it comes again, once the lines before it have their answers
        return False
