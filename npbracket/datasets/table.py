"""Tables as people save them: delimited text, JSON lines, Excel workbooks and Parquet."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from npbracket.common.reading import format_suffix
from npbracket.datasets.columns import (
    Column,
    Positions,
    Schema,
    named_positions,
    plain_name,
    refuse_vague_names,
    rival_positions,
)
from npbracket.datasets.layout import Layout, filled_records, find_header, layout_by_values, pick
from npbracket.datasets.records import (
    Record,
    clean,
    look_ahead,
    split_rows,
)
from npbracket.datasets.source import WORKBOOK_SUFFIXES, Place, Source
from npbracket.datasets.workbooks import workbook_rows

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
        layout = find_header(opening, schema) or layout_by_values(opening, schema)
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
        picked = {} if is_filler else pick(cells, layout.positions)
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
        yield Row(place, pick(cells, known[keys][0]), values, False, record.is_latest)


def _refuse_disagreement(
    place: Place,
    header: Sequence[str],
    cells: Sequence[str],
    positions: Positions,
    rivals: Sequence[tuple[Column, int]],
    schema: Schema,
) -> None:
    for column, n in rivals:
        own, other = (pick(cells, {column: at})[column] for at in (positions[column], n))
        if column.fits(other) and column.meaning(own) != column.meaning(other) and cells != header:
            problem = (
                f"two columns could be the {column.names[0]}, and they disagree: "
                f"{header[positions[column]]} is {own!r} and {header[n]} is {other!r}"
            )
            raise schema.doubt(place, problem, header)
