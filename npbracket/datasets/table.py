"""Tables as people save them: delimited text with or without a header, or JSON lines."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from npbracket.datasets.source import Place, Source
from npbracket.storage.writing import without_formula_guard

_SEPARATORS = "\t;,| "
_SAMPLE_LINES = 100
_COMMENT = re.compile(r"(#+|//)(\s|$)")  # a hashtag is a word
_JSON_START = re.compile(r"""\s*\[?\s*\{\s*(["']|$)|\s*\[\s*$""")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S\t ]")


@dataclass(frozen=True, eq=False)
class Column:
    names: Sequence[str]
    """What a header may call it, best first, without case, spaces or punctuation."""
    pattern: str | None = None
    """What its values look like, to find it without a header."""

    def fits(self, cell: str) -> bool:
        return bool(self.pattern and re.fullmatch(self.pattern, cell))


@dataclass(frozen=True)
class Schema:
    layouts: Sequence[Sequence[Column]]
    """Each set of columns that is enough to read a row."""
    optional: Sequence[Column]
    advice: str
    """Which header to write, for a file whose columns cannot be told."""


@dataclass(frozen=True)
class Row:
    place: Place
    cells: dict[Column, str]

    def __getitem__(self, column: Column) -> str:
        return self.cells.get(column, "")


_Positions = dict[Column, int]
_Lines = Sequence[tuple[Place, str]]


def read_table(source: Source, schema: Schema) -> Iterator[Row]:
    """The rows that are not empty, with their cells trimmed and evenly spaced."""
    lines = [(place, _ODD_SPACE.sub(" ", line).strip(" ")) for place, line in source.numbered()]
    sample = [(place, line) for place, line in lines if line.strip(_SEPARATORS)][:_SAMPLE_LINES]
    if not sample:
        return iter(())
    uncommented = [(place, line) for place, line in sample if not _COMMENT.match(line)] or sample
    body = lines[uncommented[0][0].line - 1 :]
    if _JSON_START.match(body[0][1]):
        return _json_rows(body, schema)
    for index, (place, line) in enumerate(sample):
        for separator in _SEPARATORS:
            header = _split(line, separator)
            below = (_split(text, separator) for _, text in sample[index + 1 :])
            if positions := _header_positions(header, below, separator, schema, place):
                _refuse_rows_above_header(sample[:index], separator, positions)
                return _delimited_rows(lines[place.line - 1 :], separator, positions, header)
    separator, positions = _unnamed_layout(uncommented, schema)
    return _delimited_rows(body, separator, positions, header=None)


def plain_name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _clean(cell: str) -> str:
    cell = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    return without_formula_guard(cell)


def _split(line: str, separator: str) -> list[str]:
    """A trial split, for which a wrong separator is no error."""
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [_clean(cell) for cell in cells]


def _header_positions(
    cells: list[str], below: Iterable[list[str]], separator: str, schema: Schema, place: Place
) -> _Positions:
    # A word of a phrase can be a column's name: "family,tree,maker,left", "long,term,debt".
    # Such a line is a header only if the rows below it hold what it names: "id,phrase,note".
    values = [[cell] for cell in cells]
    if any(_fitting_positions(values, layout, ()) for layout in schema.layouts if len(layout) > 1):
        named = _named_positions(dict.fromkeys(cells), schema, place)
        rows = [_pick(row, named) for row in below] if named else []
        if not rows or not all(_mostly(c.fits(row[c]) for row in rows) for c in named if c.pattern):
            return {}
    positions = _named_positions(cells, schema, place)
    return {} if separator == " " and len(positions) < 2 else positions


def _named_positions(header: Iterable[str], schema: Schema, place: Place) -> _Positions:
    """Where each column is, or nothing if these names make up no layout."""
    names = [plain_name(name) for name in header]
    positions = {
        column: names.index(name)
        for layout in (*schema.layouts, schema.optional)
        for column in layout
        if (name := next((name for name in column.names if name in names), None))
    }
    if not any(positions.keys() >= set(layout) for layout in schema.layouts):
        return {}
    for index in positions.values():
        if names.count(names[index]) > 1:
            raise place.error(f"two columns are named {names[index]!r}. Rename one.")
    return positions


def _refuse_rows_above_header(lines: _Lines, separator: str, positions: _Positions) -> None:
    for place, line in lines:
        cells = _pick(_split(line, separator), positions)
        fitting = [column.fits(cell) for column, cell in cells.items() if column.pattern]
        if len(fitting) > 1 and all(fitting):
            raise place.error("this row is above the header. Move the header to the top.")


def _unnamed_layout(sample: _Lines, schema: Schema) -> tuple[str, _Positions]:
    """Tell the separator and the columns from the values."""
    splits = {sep: [_split(line, sep) for _, line in sample] for sep in _SEPARATORS}
    used = [sep for sep, rows in splits.items() if _mostly(len(row) > 1 for row in rows)]
    # Spaces are also inside cells, and a table of one column has no separator at all.
    for separator in [sep for sep in used if sep != " "] or [" ", "\t"]:
        values = list(zip_longest(*splits[separator], fillvalue=""))
        for layout in schema.layouts:
            positions = _fitting_positions(values, layout, schema.optional)
            # Columns that all look alike, with spaces between, are the words of one cell.
            if positions and (separator != " " or len({c.pattern for c in layout}) > 1):
                return separator, positions
    raise sample[0][0].error(f"cannot tell the columns of this file. {schema.advice}")


def _mostly(answers: Iterable[bool]) -> bool:
    # A few bad rows should get their own errors, not hide the layout.
    counted = list(answers)
    return 2 * sum(counted) >= len(counted)


def _fitting_positions(
    values: Sequence[Sequence[str]], layout: Sequence[Column], optional: Sequence[Column]
) -> _Positions:
    """Where each column is, or nothing if a needed one is missing or has a rival."""
    positions: _Positions = {}
    # Layouts end with their most distinctive column, which must be claimed first.
    for column in (*optional, *reversed(layout)):
        if column in positions:
            continue
        alike = [other for other in layout if other.pattern == column.pattern] or [column]
        fitting = [
            index
            for index, cells in enumerate(values)
            if index not in positions.values() and _mostly(map(column.fits, cells))
        ]
        if len(fitting) > len(alike):
            fitting = [index for index in fitting if all(map(column.fits, values[index]))]
        if len(fitting) == len(alike):
            positions.update(zip(alike, fitting, strict=True))
        elif column in layout:
            return {}
    return positions


def _pick(cells: Sequence[str], positions: _Positions) -> dict[Column, str]:
    return {column: cells[i] if i < len(cells) else "" for column, i in positions.items()}


def _delimited_rows(
    lines: _Lines, separator: str, positions: _Positions, header: list[str] | None
) -> Iterator[Row]:
    texts = (f"{line}\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    width = len(header) if header else None
    while reader.line_num < len(lines):
        place = lines[reader.line_num][0]
        try:
            cells = [_clean(cell) for cell in next(reader)]
        except csv.Error as error:
            raise place.error(f"cannot read this row ({error}). Check its quotes.") from None
        if not any(cells) or cells == header:  # joined files repeat their header
            continue
        width = width or len(cells)
        if any(cells[width:]):
            raise place.error(
                f"this row has {len(cells)} cells, and the table has {width}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        yield Row(place, _pick(cells, positions))


def _json_rows(lines: _Lines, schema: Schema) -> Iterator[Row]:
    for place, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            cells = [_json_cell(value) for value in record.values()]
        except (ValueError, AttributeError, RecursionError):
            raise place.error("this is not a JSON object. Write one whole object a line.") from None
        if not (positions := _named_positions(record, schema, place)):
            raise place.error(f"the keys {list(record)} are not enough. {schema.advice}")
        yield Row(place, _pick(cells, positions))


def _json_cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    return "" if value is None else _clean(str(value))
