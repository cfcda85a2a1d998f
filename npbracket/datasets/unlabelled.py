"""Phrases to bracket: one a line, or a column of a table, from a file or a pipe.

The lines themselves show whether they are a table, since standard input has no name. A file that
is named as a table only lowers the evidence needed.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from npbracket.common.reading import UTF8, format_suffix
from npbracket.datasets import phrase_table
from npbracket.datasets.columns import Column, ColumnNames, Positions, Schema, plain_name
from npbracket.datasets.layout import Layout, Row, find_header, unknown_columns
from npbracket.datasets.phrase_table import LABEL, SENTENCE, WORDS
from npbracket.datasets.records import (
    Record,
    filled_records,
    look_ahead,
    stream_lines,
    usual_separator,
)
from npbracket.datasets.source import TABLE_SUFFIXES, WORKBOOK_SUFFIXES
from npbracket.datasets.table import is_json, json_rows, spreadsheet_error, table_rows
from npbracket.datasets.workbooks import workbook_rows
from npbracket.errors import Place

log = logging.getLogger(__name__)

_PHRASE = Column(phrase_table.PHRASE.names, r"\S+( \S+)+")
_SCHEMA = Schema(
    layouts=[WORDS, [_PHRASE]],
    optional=[SENTENCE],
    advice="Choose the phrases with --column NAME, or with --column NUMBER if there is no header. "
    "--column 0 reads whole lines.",
)
_WHOLE_LINES = "0"  # as in awk
_MISSING_VALUES = ("NA", "NaN", "<NA>", "NULL")  # as R, pandas and databases write them
_NUMBER = re.compile(r"[\W\d_]*")
_IDENTIFIER = re.compile(r"[^\s\d]*\d\S*")
_ONE_WORD = re.compile(r"[^\W\d][^\s\d]*")
_PHRASE_HEADING = re.compile(r"(^|[,;] )(noun )?phrases?([,;]|$)", re.IGNORECASE)
_TITLE_LINES = 3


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
        return error and f"missing: {error} is a spreadsheet's mark for a cell with no value"


def read_list(
    path: Path, encoding: str = UTF8, columns: ColumnNames | None = None
) -> tuple[list[str], Iterator[ListedPhrase]]:
    """Return a list's headings, and a stream of its rows, the empty ones included."""
    names, suffix = columns or ColumnNames(), format_suffix(path)
    schema = _SCHEMA.choosing({_PHRASE: names.phrase, SENTENCE: names.sentence})
    if suffix in WORKBOOK_SUFFIXES:
        records = workbook_rows(path, names.sheet)
    else:
        records = stream_lines(path, encoding)
        if names.phrase == _WHOLE_LINES:
            return ["phrase"], (_listed_line(line, str(line.content)) for line in records)
    opening, rest = look_ahead(records)
    if is_json(opening):
        keys, rows = json_rows(opening, rest, schema)
        return keys, map(_listed, rows)
    is_table = suffix in TABLE_SUFFIXES or bool(schema.chosen)
    records = chain(opening, rest)
    if filled_records(opening) and (layout := _layout(opening, schema, is_table)):
        return layout.headings, map(_listed, table_rows(records, layout, allow_stray_quotes=True))
    return ["phrase"], (_listed_line(line, _without_counts(line)) for line in records)


def _layout(opening: list[Record], schema: Schema, is_table: bool) -> Layout | None:
    """Tell how to read a table. There is no layout if the lines are plain phrases."""
    sample = filled_records(opening)

    def header_separators(record: Record) -> list[str]:
        is_plainly_header = bool(_PHRASE_HEADING.search(str(record.content)))
        if found := record.separators(is_table or is_plainly_header):
            return found
        # Further down, a lone "text" or "term" is one of the phrases.
        if record is sample[0]:
            may_head = is_table or (len(sample) > 1 and len(record.cells(" ")) == 1)
        else:
            is_named = "phrase" in plain_name(record.cells("\t")[0]) if record.content else False
            may_head = is_table and is_named and record in sample[: _TITLE_LINES + 1]
        return ["\t"] if may_head or schema.chosen else []

    separator = usual_separator(sample, is_table)
    rows = [record.cells(separator or "\t") for record in sample]
    width = max(map(len, rows))
    if not schema.chosen and _are_three_words(rows):
        log.warning("%s: each row's three words are read as one phrase.", sample[0].place)
        positions = {column: n for n, column in enumerate(WORDS)}
    elif layout := find_header(opening, schema, header_separators):
        return layout
    elif schema.chosen:
        positions = schema.numbered
        if positions.keys() < {*schema.chosen, _PHRASE} or max(positions.values()) >= width:
            positions = {}
    elif not separator:
        return Layout(schema, {_PHRASE: 0}, [""]) if is_table else None
    else:
        positions = _only_phrase_column(rows)
        if not (positions or is_table) and len(rows) == 1 and " " in str(sample[0].content):
            return None  # one line is too little to show that its comma parts columns
    separator = separator or "\t"
    if not positions:
        raise unknown_columns(sample, separator, schema)
    # "# of units sold,12" is a row, though it starts as a comment does.
    start = next(
        n for n, r in enumerate(opening) if not r.is_comment or len(r.cells(separator)) == width
    )
    return Layout(schema, positions, [""] * width, separator, start)


def _are_three_words(rows: Sequence[Sequence[str]]) -> bool:
    is_headed = {"phrase", "text"} & set(map(plain_name, rows[0]))
    return not is_headed and all(
        len(row) == 3 and all(map(_ONE_WORD.fullmatch, row)) for row in rows
    )


def _only_phrase_column(rows: Sequence[Sequence[str]]) -> Positions:
    """Find the column of phrases, if the others hold only numbers, identifiers or labels."""
    texts = []
    for n, (first, *below) in enumerate(zip_longest(*rows, fillvalue="")):
        if any(below) and all(map(_NUMBER.fullmatch, below)) and not _NUMBER.fullmatch(first):
            return {}  # the first row is a header, such as `Item description,Q1`
        cells = (first, *below)
        if not all(
            _NUMBER.fullmatch(c) or _IDENTIFIER.fullmatch(c) or LABEL.fits(c) for c in cells
        ):
            texts.append((n, first))
    # The first row must be a phrase too, and no header such as `keyword,2024`.
    return {_PHRASE: texts[0][0]} if len(texts) == 1 and " " in texts[0][1] else {}


def _listed(row: Row) -> ListedPhrase:
    text = " ".join(row[column] for column in WORDS).strip() or row[_PHRASE]
    sentence = None if spreadsheet_error(row[SENTENCE]) else row[SENTENCE] or None
    return ListedPhrase(text, sentence, row.values, row.place, row.is_filler, row.is_latest)


def _listed_line(line: Record, text: str) -> ListedPhrase:
    return ListedPhrase(text, None, {"phrase": line.content}, line.place, False, line.is_latest)


def _without_counts(line: Record) -> str:
    """Return a line's text without any number that a tab sets apart from the phrase."""
    text = line.content if isinstance(line.content, str) else ""
    return "\t".join(cell for cell in text.split("\t") if not _NUMBER.fullmatch(cell)) or text
