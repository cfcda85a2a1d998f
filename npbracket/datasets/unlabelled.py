"""Phrases to bracket: one a line, or a column of a table, from a file or a pipe."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from npbracket.datasets.columns import Column, ColumnNames, Schema, list_columns, plain_name
from npbracket.datasets.phrase_table import LABEL, PHRASE, SENTENCE, WORDS
from npbracket.datasets.records import SEPARATORS, Record, clean, look_ahead, stream_lines
from npbracket.datasets.source import WORKBOOK_SUFFIXES, Place
from npbracket.datasets.table import (
    Layout,
    Row,
    filled_records,
    find_header,
    is_json,
    json_rows,
    spreadsheet_error,
    table_rows,
    unknown_columns,
)
from npbracket.datasets.workbooks import workbook_rows
from npbracket.storage.reading import UTF8, format_suffix

log = logging.getLogger(__name__)

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES}
_PHRASE = Column(PHRASE.names, r"\S+( \S+)+")
_HOW_TO_CHOOSE = "Choose the phrases with --column NAME, or --column NUMBER if there is no header."
_SCHEMA = Schema(layouts=[WORDS, [_PHRASE]], optional=[SENTENCE], advice=_HOW_TO_CHOOSE)
# Unlike a table's, a phrase's comma has a space after it, or is in "1,000" or "N,N-dimethyl".
_SEPARATOR_IN_USE = {
    "\t": re.compile(r"\t"),
    ";": re.compile(r";(?! )"),
    ",": re.compile(r"(?<!\d),(?! |\w['′]?-)|,(?=[^\s\d])(?!\w['′]?-)"),
    "|": re.compile(r"\|"),
}
_NUMBER = re.compile(r"[\W\d_]*")
_IDENTIFIER = re.compile(r"\S*\d\S*")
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
    schema = _SCHEMA.choosing({_PHRASE: names.phrase, SENTENCE: names.sentence})
    is_workbook = suffix in WORKBOOK_SUFFIXES
    records = workbook_rows(path, names.sheet) if is_workbook else stream_lines(path, encoding)
    opening, rest = look_ahead(records)
    is_table = suffix in _TABLE_SUFFIXES or bool(schema.chosen)
    if opening and opening[-1].is_latest and _may_be_header(opening[-1], is_table):
        more, rest = look_ahead(rest)  # a header gets no answer, so nobody is kept waiting
        opening += more
    if is_json(opening):
        keys = dict.fromkeys(key for row in json_rows(iter(opening), schema) for key in row.values)
        return list(keys), map(_listed, json_rows(chain(opening, rest), schema))
    if not filled_records(opening) or not (layout := _layout(opening, schema, is_table)):
        return ["phrase"], map(_listed_line, chain(opening, rest))
    records = chain(opening[layout.start :], rest)
    return layout.headings, map(_listed, table_rows(records, layout, schema, True))


def _listed(row: Row) -> ListedPhrase:
    text = " ".join(row[column] for column in WORDS).strip() or row[_PHRASE]
    sentence = None if spreadsheet_error(row[SENTENCE]) else row[SENTENCE] or None
    return ListedPhrase(text, sentence, row.values, row.place, row.is_filler, row.is_latest)


def _listed_line(record: Record) -> ListedPhrase:
    line = text = record.content if isinstance(record.content, str) else ""
    if "\t" in line:  # a count or a number beside a phrase is no word of it
        text = "\t".join(cell for cell in line.split("\t") if not _NUMBER.fullmatch(cell)) or line
    return ListedPhrase(text, None, {"phrase": line}, record.place, False, record.is_latest)


def _separators(record: Record, is_table: bool) -> str:
    """Return the separators at which a line may be split, going by the line and its file's name."""
    if is_table or not isinstance(line := record.content, str):
        return SEPARATORS
    is_spaced_header = re.search(r"(?i)(^|[,;] )phrase([,;]|$)", line)
    return "".join(
        separator
        for separator, in_use in _SEPARATOR_IN_USE.items()
        if in_use.search(line) or (is_spaced_header and separator in line)
    )


def _may_be_header(record: Record, is_table: bool) -> bool:
    cells = (record.cells(separator) for separator in _separators(record, is_table))
    return any(len(row) > 1 and "text" in map(plain_name, row) for row in cells)


def _layout(opening: list[Record], schema: Schema, is_table: bool) -> Layout | None:
    """Tell how to read a table. There is no layout if the lines are plain phrases."""
    sample = filled_records(opening)

    def header_separators(record: Record) -> str:
        allowed = [s for s in _separators(record, is_table) if len(record.cells(s)) > 1]
        is_alone = not set(allowed) - {" "}
        return "".join(allowed) + "\t" * (is_alone and _may_head_one_column(record))

    def _may_head_one_column(record: Record) -> bool:
        if schema.chosen:
            return True
        if not is_table:
            return record is sample[0] and len(sample) > 1 and len(record.cells(" ")) == 1
        is_below_title = record in sample[:4] and opening[record.place.line - 2].is_blank
        return record is sample[0] or (is_below_title and "phrase" in str(record.content).lower())

    separator = _usual_separator(sample, is_table)
    if separator and not schema.chosen and (layout := _words_layout(opening, separator)):
        return layout if is_table or separator != "\t" or layout.width == 3 else None
    if layout := find_header(opening, schema, header_separators):
        return layout
    start, rows = opening.index(sample[0]), [record.cells(separator or "\t") for record in sample]
    width = max(map(len, rows))
    if schema.chosen:
        positions = schema.numbered
        if len(positions) < len(schema.chosen) or _PHRASE not in positions:
            raise unknown_columns(sample, separator or "\t", schema)
        if max(positions.values()) >= width:
            raise unknown_columns(sample, separator or "\t", schema)
        return Layout(separator or "\t", positions, None, width, start)
    if not separator:
        _warn_of_possible_header(sample, is_table)
        return Layout("\t", {_PHRASE: 0}, None, 1, start) if is_table else None
    if (position := _only_phrase_column(rows)) is not None:
        return Layout(separator, {_PHRASE: position}, None, width, start)
    if len(sample) == 1 and not is_table and " " in str(sample[0].content):
        return None  # one line is too little to show that its comma parts columns
    raise unknown_columns(sample, separator, schema)


def _usual_separator(sample: Sequence[Record], is_table: bool) -> str | None:
    """Return the separator that most lines have, if there is one."""
    counts = {
        separator: sum(
            separator in _separators(record, is_table) and len(record.cells(separator)) > 1
            for record in sample
        )
        for separator in _SEPARATOR_IN_USE
    }
    commonest = max(counts, key=counts.__getitem__)
    return commonest if 2 * counts[commonest] > len(sample) else None


def _words_layout(opening: list[Record], separator: str) -> Layout | None:
    """Read three columns that hold nothing but single words as the words of phrases."""
    sample = filled_records(opening)
    rows = [record.cells(separator) for record in sample]
    if not all(
        len(row) == 3 and all(re.fullmatch(r"[^\W\d][^\s\d]*", c) for c in row) for row in rows
    ):
        return None
    if len(rows) == 1 or {"phrase", "text"} & set(map(plain_name, rows[0])):
        return None
    log.warning(
        "%s: no column is named phrase, so %s are read as the three words of one. Otherwise: %s",
        *(sample[0].place, list_columns(rows[0]), _HOW_TO_CHOOSE),
    )
    return Layout(separator, {c: n for n, c in enumerate(WORDS)}, None, 3, opening.index(sample[0]))


def _only_phrase_column(rows: Sequence[Sequence[str]]) -> int | None:
    """Find the column of phrases, if the others hold only numbers, identifiers or labels."""

    def is_no_phrase(cell: str) -> bool:
        return bool(_NUMBER.fullmatch(cell) or _IDENTIFIER.fullmatch(cell) or LABEL.fits(cell))

    columns = list(zip_longest(*rows, fillvalue=""))
    texts = [n for n, cells in enumerate(columns) if not all(map(is_no_phrase, cells))]
    # The first row must be a phrase too, and no header such as `keyword,2024`.
    return texts[0] if len(texts) == 1 and " " in columns[texts[0]][0] else None


def _warn_of_possible_header(sample: Sequence[Record], is_table: bool) -> None:
    cells = [clean(record.cells("\t")[0]) for record in sample]
    named = [n for n, cell in enumerate(cells[:5]) if plain_name(cell) in PHRASE.names]
    is_first_unlike = " " not in cells[0] and len(cells) > 1 and all(" " in c for c in cells[1:])
    if is_table and (named or is_first_unlike):
        n = named[0] if named else 0
        log.warning(
            "%s: %r is read as a phrase. If it is the header, name it with --column.",
            *(sample[n].place, cells[n]),
        )
