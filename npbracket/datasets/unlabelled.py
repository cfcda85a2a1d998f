"""Phrases to bracket: one a line, or a column of a table, from a file or a pipe."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from npbracket.common.reading import UTF8, format_suffix
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.list_layout import NUMBER, PHRASE, SCHEMA, list_layout, needs_a_row_below
from npbracket.datasets.phrase_table import SENTENCE, WORDS
from npbracket.datasets.records import Record, look_ahead, stream_lines
from npbracket.datasets.source import WORKBOOK_SUFFIXES, Place
from npbracket.datasets.table import Row, is_json, json_rows, spreadsheet_error, table_rows
from npbracket.datasets.workbooks import workbook_rows

log = logging.getLogger(__name__)

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES}
_WHOLE_LINES = "0"  # as in awk
_TOTALS = ("total", "grand total", "subtotal")
_MISSING_VALUES = ("NA", "NaN", "<NA>", "NULL")  # as R, pandas and databases write them


@dataclass(frozen=True)
class ListedPhrase:
    """One row of a list of phrases."""

    text: str
    sentence: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    """Every cell of the row as it was written, under its heading."""
    place: Place | None = None
    is_filler: bool = False
    """The row is a table's empty row or repeated header."""
    is_latest: bool = False
    """No later row has come down the pipe yet, so this one should be answered now."""

    @property
    def problem(self) -> str | None:
        """Why the row holds no phrase, if a spreadsheet left an error in its place."""
        cell = self.text.strip()
        error = cell if cell in _MISSING_VALUES else spreadsheet_error(cell)
        return (
            f"missing: {error} is a spreadsheet's mark for a cell with no value" if error else None
        )


def read_unlabelled(
    path: Path, encoding: str = UTF8, columns: ColumnNames | None = None
) -> Iterator[tuple[str, str | None]]:
    """Yield each phrase, with its sentence if a table has them. A plain list keeps blank lines."""
    _, rows = read_list(path, encoding, columns)
    yield from ((row.text, row.sentence) for row in rows if not row.is_filler)


def read_list(
    path: Path, encoding: str = UTF8, columns: ColumnNames | None = None
) -> tuple[list[str], Iterator[ListedPhrase]]:
    """Return a list's headings, and a stream of its rows, the empty ones included."""
    names, suffix = columns or ColumnNames(), format_suffix(path)
    schema = SCHEMA.choosing({PHRASE: names.phrase, SENTENCE: names.sentence})
    if suffix in WORKBOOK_SUFFIXES:
        records = workbook_rows(path, names.sheet)
    else:
        records = stream_lines(path, encoding)
        if names.phrase == _WHOLE_LINES:
            return ["phrase"], (_listed_line(line, str(line.content)) for line in records)
    opening, rest = look_ahead(records)
    is_named_table = suffix in _TABLE_SUFFIXES
    if opening and opening[-1].is_latest and needs_a_row_below(opening[-1], is_named_table):
        more, rest = look_ahead(rest)  # a header gets no answer, so nobody is kept waiting
        opening += more
    if is_json(opening):
        keys = dict.fromkeys(key for row in json_rows(iter(opening), schema) for key in row.values)
        return list(keys), map(_listed, json_rows(chain(opening, rest), schema))
    if layout := list_layout(opening, schema, is_named_table):
        records = chain(opening[layout.start :], rest)
        rows = table_rows(records, layout, schema, allow_stray_quotes=True)
        return layout.headings, map(_listed, rows)
    return ["phrase"], (_listed_line(line, _without_counts(line)) for line in chain(opening, rest))


def _listed(row: Row) -> ListedPhrase:
    text = " ".join(row[column] for column in WORDS).strip() or row[PHRASE]
    if text.lower() in _TOTALS and len(row.values) > 1:
        log.warning("%s: %r is read as a phrase, but may be a row of totals.", row.place, text)
    sentence = None if spreadsheet_error(row[SENTENCE]) else row[SENTENCE] or None
    return ListedPhrase(text, sentence, row.values, row.place, row.is_filler, row.is_latest)


def _listed_line(line: Record, text: str) -> ListedPhrase:
    return ListedPhrase(text, None, {"phrase": line.content}, line.place, False, line.is_latest)


def _without_counts(line: Record) -> str:
    """Return a line's text without any number that a tab sets apart from the phrase."""
    text = line.content if isinstance(line.content, str) else ""
    return "\t".join(cell for cell in text.split("\t") if not NUMBER.fullmatch(cell)) or text
