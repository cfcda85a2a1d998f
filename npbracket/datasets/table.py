"""Tables as people save them: delimited text, JSON, Excel workbooks and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from npbracket.common.reading import format_suffix
from npbracket.datasets.columns import Schema
from npbracket.datasets.layout import Layout, Row, find_header, layout_by_values
from npbracket.datasets.records import Record, filled_records, look_ahead, split_rows
from npbracket.datasets.source import WORKBOOK_SUFFIXES, Source
from npbracket.datasets.workbooks import workbook_rows
from npbracket.errors import Place

_JSON_START = re.compile(r"""\s*+\[?\s*+\{\s*+(["']|$)|\s*+\[\s*+("|\]?$)""")
_ERROR_CELL = re.compile(
    r"(?<!\S)(#(N/A|NAME\?|(DIV/0|REF|VALUE|NULL|NUM|SPILL|CALC|ERROR)!)|Err:5\d\d)(?!\S)|^N/A$",
    re.IGNORECASE,
)


def read_table(source: Source, schema: Schema) -> Iterator[Row]:
    """Yield the rows that are not empty, with their cells trimmed and evenly spaced."""
    if format_suffix(source.path) in WORKBOOK_SUFFIXES:
        opening, rest = look_ahead(workbook_rows(source.path, schema.sheet))
    else:
        opening, rest = look_ahead(Record(*line) for line in source.numbered())
    if not filled_records(opening):
        return
    if is_json(opening):
        _, rows = json_rows(opening, rest, schema)
    else:
        layout = find_header(opening, schema, lambda line: [*line.separators(True), " ", "\t"])
        rows = table_rows(chain(opening, rest), layout or layout_by_values(opening, schema))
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
    records: Iterator[Record], layout: Layout, allow_stray_quotes: bool = False
) -> Iterator[Row]:
    """Yield one row for each row below the header, empty ones included."""
    below = islice(records, layout.start, None)
    return map(
        layout.row, split_rows(below, layout.separator, len(layout.header), allow_stray_quotes)
    )


def is_json(opening: Sequence[Record]) -> bool:
    first = next(iter(filled_records(opening)), None)
    return bool(first and isinstance(first.content, str) and _JSON_START.match(first.content))


def json_rows(
    opening: list[Record], rest: Iterator[Record], schema: Schema
) -> tuple[list[str], Iterator[Row]]:
    """Return the keys and the rows of a JSON array, or of lines that each hold an object."""
    first = filled_records(opening)[0]
    known: Sequence[tuple[Record, dict[str, Any]]]
    if str(first.content).lstrip().startswith("["):
        known = _json_array(first.place, chain(opening[opening.index(first) :], rest))
        rest = iter([])
    else:
        known = [(line, _json_object(line)) for line in opening]
    layouts: dict[tuple[str, ...], Layout] = {}

    def layout_of(record: Record, values: dict[str, Any]) -> Layout:
        if (keys := tuple(values)) not in layouts:
            layouts[keys] = Layout(schema, schema.named_positions(keys, record.place), list(keys))
        return layouts[keys]

    def row(record: Record, values: dict[str, Any]) -> Row:
        layout, cells = layout_of(record, values), list(values.values())
        for column, n in layout.positions.items():
            is_nested = isinstance(cells[n], list | dict) and column not in schema.optional
            if is_nested and not all(isinstance(w, str) and " " not in w for w in cells[n]):
                raise record.place.error(f"one {column.names[0]} holds several. Write an array.")
        return layout.row(record._replace(content=cells))

    keys = list(dict.fromkeys(key for _, values in known for key in values))
    if keys and not any(layout_of(*pair).positions for pair in known):
        raise schema.doubt(first.place, "these keys do not name the columns to read", keys)
    return keys, (row(*pair) for pair in chain(known, ((r, _json_object(r)) for r in rest)))


def _json_object(line: Record) -> dict[str, Any]:
    try:
        values = {} if line.is_blank or line.is_comment else json.loads(str(line.content))
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise line.place.error("this is not a JSON object. Write one a line, or an array of them.")
    return values


def _json_array(start: Place, lines: Iterable[Record]) -> list[tuple[Record, dict[str, Any]]]:
    try:
        items = json.loads(
            "\n".join("" if line.is_comment else str(line.content) for line in lines)
        )
    except (ValueError, RecursionError) as error:
        place = Place(start.path, start.line + getattr(error, "lineno", 1) - 1)
        raise place.error(
            "this is not one whole JSON array. Check its commas and quotes."
        ) from None
    return [
        (
            Record(Place(start.path, n, "record"), ""),
            item if isinstance(item, dict) else {"phrase": item},
        )
        for n, item in enumerate(items, 1)
    ]
