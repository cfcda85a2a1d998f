"""Phrases to bracket: one a line, or a column of a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

from npbracket.datasets.phrase_table import PHRASE, SENTENCE, WORDS
from npbracket.datasets.source import read_sources
from npbracket.datasets.table import Column, Schema, read_table
from npbracket.storage.reading import UTF8, format_suffix, read_lines

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson"}
_PHRASE = Column(PHRASE.names, r"\S+( \S+)+")
_SCHEMA = Schema(
    layouts=[WORDS, [_PHRASE]],
    optional=[SENTENCE],
    advice="Name the column of phrases phrase, or save one phrase a line as .txt.",
)


def read_unlabelled(path: Path, encoding: str = UTF8) -> Iterator[tuple[str, str | None]]:
    """Each phrase, with its sentence if a table has them. Lines are streamed, blank ones too."""
    if format_suffix(path) not in _TABLE_SUFFIXES:
        yield from ((line, None) for _, line in read_lines(path, encoding))
        return
    for source in read_sources(path, encoding):
        for row in read_table(source, _SCHEMA):
            text = " ".join(row[column] for column in WORDS).strip() or row[_PHRASE]
            yield text, row[SENTENCE] or None
