"""Tables as people save them: delimited text, JSON lines, Excel workbooks and Parquet."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from npbracket.datasets.columns import (
    Column,
    Positions,
    Schema,
    fitting_positions,
    mostly,
    named_positions,
    plain_name,
    refuse_vague_names,
    rival_positions,
)
from npbracket.datasets.records import (
    SEPARATORS,
    Record,
    clean,
    header_cells,
    look_ahead,
    split_rows,
)
from npbracket.datasets.source import WORKBOOK_SUFFIXES, Place, Source
from npbracket.datasets.workbooks import workbook_rows
from npbracket.errors import NpbracketError
from npbracket.storage.reading import format_suffix

__all__ = ["Column", "Row", "Schema", "plain_name", "read_table"]

_JSON_START = re.compile(r"""\s*\[?\s*\{\s*(["']|$)|\s*\[\s*("|$)""")
_ERROR_CELL = re.compile(
    r"(?<!\S)(#(N/A|NAME\?|(DIV/0|REF|VALUE|NULL|NUM|SPILL|CALC|ERROR)!)|Err:5\d\d)(?!\S)|^N/A$",
    re.IGNORECASE,
)
_RULE = re.compile(r"(:?-{3,}:?)?")  # under the header of a Markdown table


@dataclass(frozen=True)
class Row:
    """One row of a table. `row[column]` is its cell there, which is empty if it has none."""

    place: Place
    cells: dict[Column, str]
    values: dict[str, Any] = field(default_factory=dict)
    """Every cell as it was written, under its heading."""
    is_filler: bool = False
    """The row is empty, or repeats the header as joined files do."""
    is_latest: bool = False

    def __getitem__(self, column: Column) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Layout:
    """How to read a table's rows, the first of which is the record at `start`."""

    separator: str
    positions: Positions
    header: list[str] | None
    width: int
    start: int

    @property
    def headings(self) -> list[str]:
        """A distinct name for each column."""
        names: list[str] = []
        for n, name in enumerate(self.header or [""] * self.width, 1):
            names.append(f"{name or 'column'}{n}" if not name or name in names else name)
        return names


def read_table(source: Source, schema: Schema) -> Iterator[Row]:
    """Yield the rows that are not empty, with their cells trimmed and evenly spaced."""
    if format_suffix(source.path) in WORKBOOK_SUFFIXES:
        opening, rest = look_ahead(workbook_rows(source.path, schema.sheet))
    else:
        opening, rest = look_ahead(Record(*line) for line in source.numbered())
    if all(record.is_blank for record in opening):
        return
    if is_json(opening):
        rows = json_rows(chain(opening, rest), schema)
    else:
        layout = find_header(opening, schema) or _layout_by_values(opening, schema)
        rows = table_rows(chain(opening[layout.start :], rest), layout, schema)
    for row in rows:
        for column, cell in row.cells.items():
            if column not in schema.optional and (error := spreadsheet_error(cell)):
                raise row.place.error(f"{error} is a spreadsheet's error. Fill in the cell.")
        if not row.is_filler:
            yield row


def spreadsheet_error(cell: str) -> str | None:
    """Return the `#N/A`, `#REF!` or the like that a cell holds in place of a value."""
    return found[0] if (found := _ERROR_CELL.search(cell)) else None


def filled_records(opening: Sequence[Record]) -> list[Record]:
    """Return the records that are neither blank nor, unless all are, comments."""
    filled = [record for record in opening if not record.is_blank]
    return [record for record in filled if not record.is_comment] or filled


def find_header(
    opening: Sequence[Record], schema: Schema, separators: Callable[[Record], str] | None = None
) -> Layout | None:
    """Find the first record that names the columns. What stands above it is a title."""
    for index, record in enumerate(opening):
        allowed = separators(record) if separators else SEPARATORS
        # A line without the separator is a header of one column, which is the last resort.
        for separator in sorted(allowed, key=lambda s: len(record.cells(s)) == 1):
            header, height = header_cells(opening[index:], separator)
            positions = named_positions(header, schema, record.place)
            if len(positions) - len(schema.numbered) < (2 if separator == " " else 1):
                continue
            # A word of a phrase can be a column's name: "family,tree,maker,left".
            wide = [layout for layout in schema.layouts if len({c.pattern for c in layout}) > 1]
            if not schema.chosen and any(fitting_positions([header], w, schema) for w in wide):
                continue
            layout = Layout(separator, positions, header, len(header), index + height)
            _refuse_rows_above(opening[:index], layout, schema)
            below = [r.cells(separator) for r in filled_records(opening[layout.start :])]
            refuse_vague_names(header, below, positions, schema, record.place)
            return layout
    return None


def _refuse_rows_above(title: Sequence[Record], layout: Layout, schema: Schema) -> None:
    patterned = {column: n for column, n in layout.positions.items() if column.pattern}
    is_set_apart = bool(title) and title[-1].is_blank
    for record in (record for record in title if not record.is_comment):
        cells = record.cells(layout.separator)
        if len(patterned) > 1:
            is_row = all(column.fits(cell) for column, cell in _pick(cells, patterned).items())
        elif layout.width > 1:
            is_row = sum(map(bool, cells)) >= layout.width and not is_set_apart
        else:
            is_row = any(column.fits(cells[0]) for column in patterned) and not is_set_apart
        if is_row:
            problem = f"this row is above the header, if line {layout.start} is the header"
            raise schema.doubt(record.place, f"{problem}. Move the header to the top", cells)


def _layout_by_values(opening: Sequence[Record], schema: Schema) -> Layout:
    """Read a table without a header, if its values leave only one way to read it."""
    sample = filled_records(opening)
    splits = {separator: [r.cells(separator) for r in sample] for separator in SEPARATORS}
    used = [s for s, rows in splits.items() if s != " " and _are_columns(rows)]
    # Spaces are also inside cells, and a table of one column has no separator at all.
    for separator in (used or [" ", "\t"]) if len(schema.numbered) == len(schema.chosen) else []:
        rows = splits[separator]
        layouts = [layout for layout in schema.layouts if separator != " " or len(layout) > 1]
        found = [p for layout in layouts if (p := fitting_positions(rows, layout, schema))]
        if not found or any(set(p.values()) - set(found[0].values()) for p in found):
            continue
        # A first row that is unlike the rest is a header of unknown names, or a title.
        if all(c.fits(cell) for c, cell in _pick(rows[0], found[0]).items() if c.pattern):
            return Layout(separator, found[0], None, len(rows[0]), opening.index(sample[0]))
    raise unknown_columns(sample, (used or ["\t"])[0], schema)


def _are_columns(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether a trial split divides most rows, and seldom inside brackets."""
    cut = [any(cell.count("(") != cell.count(")") for cell in row) for row in rows]
    return mostly(len(row) > 1 and not is_cut for row, is_cut in zip(rows, cut, strict=True))


def unknown_columns(sample: Sequence[Record], separator: str, schema: Schema) -> NpbracketError:
    """Make the error for a table in which the wanted columns were not found."""
    # The header, or else the first row, is the first record that is fuller than a title.
    filled = [sum(map(bool, record.cells(separator))) for record in sample]
    first = next((r for r, n in zip(sample, filled, strict=True) if 2 * n > max(filled)), sample[0])
    cells = first.cells(separator)
    known = {*map(plain_name, cells), *map(str, range(1, len(cells) + 1))}
    missing = [name for name in schema.chosen.values() if plain_name(name) not in known]
    problem = f"there is no column {missing[0]!r}" if missing else "cannot tell the columns"
    return schema.doubt(first.place, problem, cells)


def table_rows(
    records: Iterator[Record], layout: Layout, schema: Schema, allow_stray_quotes: bool = False
) -> Iterator[Row]:
    """Yield one row for each row of the table, empty ones included."""
    header, width, headings = layout.header, layout.width, layout.headings
    rivals = rival_positions(header or [], layout.positions, schema)
    needed = [n for column, n in layout.positions.items() if column not in schema.optional]
    for record in split_rows(records, layout.separator, width, needed, allow_stray_quotes):
        cells = record.cells(layout.separator)
        if any(cells[width:]):
            raise record.place.error(
                f"this row has {len(cells)} cells, and the table has {width}. Name every "
                f"column, and put quotes around any cell that holds {layout.separator!r}."
            )
        is_filler = all(map(_RULE.fullmatch, cells)) or (cells == header and width > 1)
        _refuse_disagreement(record.place, header or [], cells, layout.positions, rivals, schema)
        values = dict(zip(headings, chain(record.content, [""] * width), strict=False))
        picked = {} if is_filler else _pick(cells, layout.positions)
        yield Row(record.place, picked, values, is_filler, record.is_latest)


def is_json(opening: Sequence[Record]) -> bool:
    first = next(iter(filled_records(opening)), None)
    return bool(first and isinstance(first.content, str) and _JSON_START.match(first.content))


def json_rows(records: Iterator[Record], schema: Schema) -> Iterator[Row]:
    """Yield a row for each line, whose keys are its own header."""
    known: dict[tuple[str, ...], tuple[Positions, list[tuple[Column, int]]]] = {}
    for record in records:
        place = record.place
        if record.is_blank or record.is_comment:
            yield Row(place, {}, {}, True, record.is_latest)
            continue
        try:
            values = json.loads(str(record.content))
            keys, cells = tuple(values), [clean(value) for value in values.values()]
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise place.error("this is not a JSON object. Write one whole object a line.") from None
        if keys not in known:
            positions = named_positions(keys, schema, place)
            if not positions or max(positions.values()) >= len(keys):
                raise schema.doubt(place, "these keys do not name the columns to read", keys)
            refuse_vague_names(keys, [cells], positions, schema, place)
            known[keys] = positions, rival_positions(keys, positions, schema)
        _refuse_disagreement(place, keys, cells, *known[keys], schema)
        yield Row(place, _pick(cells, known[keys][0]), values, False, record.is_latest)


def _refuse_disagreement(
    place: Place,
    header: Sequence[str],
    cells: Sequence[str],
    positions: Positions,
    rivals: Sequence[tuple[Column, int]],
    schema: Schema,
) -> None:
    for column, n in rivals:
        own, other = (_pick(cells, {column: at})[column] for at in (positions[column], n))
        if column.fits(other) and column.meaning(own) != column.meaning(other) and cells != header:
            problem = (
                f"two columns could be the {column.names[0]}, and they disagree: "
                f"{header[positions[column]]} is {own!r} and {header[n]} is {other!r}"
            )
            raise schema.doubt(place, problem, header)


def _pick(cells: Sequence[str], positions: Positions) -> dict[Column, str]:
    return {column: cells[n] if n < len(cells) else "" for column, n in positions.items()}
