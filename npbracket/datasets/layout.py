"""Where a table's columns are, as its opening rows show, and how each row is read by that."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from npbracket.datasets.columns import VAGUE_NAMES, Column, Positions, Schema, plain_name
from npbracket.datasets.records import Record, filled_records, usual_separator, wrapped_row
from npbracket.datasets.workbooks import UNCALCULATED
from npbracket.errors import NpbracketError, Place, quoted

_RULE = re.compile(r"(:?-{3,}:?)?")  # under the header of a Markdown table


@dataclass(frozen=True)
class Row:
    """One row of a table. `row[column]` is its cell there, which is empty if it has none."""

    place: Place
    cells: dict[Column, str]
    values: dict[str, Any]
    """Every cell as it was written, under its heading."""
    is_filler: bool = False
    """The row is empty, or repeats the header as joined files do."""
    is_latest: bool = False

    def __getitem__(self, column: Column) -> str:
        return self.cells.get(column, "")


@dataclass
class Layout:
    """How to read a table's rows, the first of which is the record at `start`."""

    schema: Schema
    positions: Positions
    header: list[str]
    """A table without a header has an empty heading for each column."""
    separator: str = "\t"
    start: int = 0
    _rows_read: int = 0
    _phrases_seen: Counter[int] = field(default_factory=Counter)

    @cached_property
    def headings(self) -> list[str]:
        """A distinct name for each column."""
        names: dict[str, None] = {}
        for n, name in enumerate(self.header, 1):
            names[f"{name or 'column'}{n}" if not name or name in names else name] = None
        return list(names)

    def row(self, record: Record) -> Row:
        """Read a record that has been split into cells."""
        cells, width = record.cells(self.separator), len(self.header)
        if any(cells[width:]):
            raise record.place.error(
                f"this row has {len(cells)} cells, and the table has {width}. Name every "
                f"column, and put quotes around any cell that holds {self.separator!r}."
            )
        values = dict(zip(self.headings, chain(record.content, [""] * width), strict=False))
        if all(map(_RULE.fullmatch, cells)) or (cells == self.header and width > 1):
            return Row(record.place, {}, values, True, record.is_latest)
        if UNCALCULATED in (picked := pick(cells, self.positions)).values():
            raise record.place.error(
                "a formula was saved without its value. Open the workbook in a spreadsheet "
                "program and save it again."
            )
        self._refuse_rivals(record.place, cells, picked)
        return Row(record.place, picked, values, False, record.is_latest)

    @cached_property
    def _rivals(self) -> list[tuple[Column, int, bool]]:
        """The unread columns that could be a needed one, and whether its heading is only vague."""
        names = [plain_name(heading) for heading in self.header]
        return [
            (column, n, names[own] in VAGUE_NAMES)
            for column, own in self.positions.items()
            if column not in (*self.schema.chosen, *self.schema.optional)
            for n, name in enumerate(names)
            if n not in self.positions.values()
            and (names[own] in VAGUE_NAMES or name in {*column.names} - {*VAGUE_NAMES})
        ]

    def _refuse_rivals(self, place: Place, cells: list[str], picked: dict[Column, str]) -> None:
        """Stop if `gold` disagrees with `label`, or if most rows have phrases beside `text`."""
        self._rows_read += 1
        for column, n, is_vague in self._rivals:
            if n >= len(cells) or not column.fits(cells[n]):
                continue
            own, other = self.header[self.positions[column]], self.header[n]
            if is_vague and " " in cells[n]:
                self._phrases_seen[n] += 1
                if 2 * self._phrases_seen[n] >= self._rows_read:
                    problem = f"the phrases could be under {quoted(own)} or {quoted(other)}"
                    raise self.schema.doubt(place, problem, self.header)
            elif not is_vague and column.meaning(picked[column]) != column.meaning(cells[n]):
                problem = (
                    f"two columns could be the {column.names[0]}, and they disagree: "
                    f"{own} is {quoted(picked[column])} and {other} is {quoted(cells[n])}"
                )
                raise self.schema.doubt(place, problem, self.header)


def find_header(
    opening: Sequence[Record], schema: Schema, separators: Callable[[Record], list[str]]
) -> Layout | None:
    """Find the first record that names the columns. What stands above it is a title."""
    of_several_sorts = [one for one in schema.layouts if len({c.pattern for c in one}) > 1]
    for index, record in enumerate(opening):
        for separator in separators(record):
            header, start = record.cells(separator), index + 1
            if isinstance(record.content, str) and record.content.count('"') % 2:
                cells, taken = wrapped_row(record, iter(opening[start:]), separator, width=0)
                if cells:
                    header, start = Record(record.place, cells).cells(separator), start + len(taken)
            positions = schema.named_positions(header, record.place)
            if len(positions) - len(schema.numbered) < (2 if separator == " " else 1):
                continue
            # A word of a phrase can be a column's name: "family,tree,maker,left".
            is_row = any(schema.fitting_positions([header], one) for one in of_several_sorts)
            if schema.chosen or not is_row:
                layout = Layout(schema, positions, header, separator, start)
                _refuse_rows_above(opening[:index], layout)
                return layout
    return None


def _refuse_rows_above(title: Sequence[Record], layout: Layout) -> None:
    patterned = {column: n for column, n in layout.positions.items() if column.pattern}
    width = len(layout.header)
    for record in (record for record in title if not record.is_comment):
        cells = record.cells(layout.separator)
        is_row = all(column.fits(cell) for column, cell in pick(cells, patterned).items())
        if len(patterned) == 1:  # any title fits a column of phrases
            is_full = sum(map(bool, cells)) >= width if width > 1 else is_row
            is_row = is_full and not title[-1].is_blank
        if is_row:
            problem = f"this row is above the header, if line {layout.start} is the header"
            raise layout.schema.doubt(record.place, f"{problem}. Move the header to the top", cells)


def layout_by_values(opening: Sequence[Record], schema: Schema) -> Layout:
    """Read a table without a header, if its values leave only one way to read it."""
    sample = filled_records(opening)
    usual = usual_separator(sample, is_table=True)
    # Spaces are also inside cells, and a table of one column has no separator at all.
    for separator in (usual or " \t") if len(schema.numbered) == len(schema.chosen) else "":
        rows = [record.cells(separator) for record in sample]
        layouts = [layout for layout in schema.layouts if separator != " " or len(layout) > 1]
        found = [p for layout in layouts if (p := schema.fitting_positions(rows, layout))]
        if not found or any(set(p.values()) - set(found[0].values()) for p in found):
            continue
        # A first row that is unlike the rest is a header of unknown names, or a title.
        if all(c.fits(cell) for c, cell in pick(rows[0], found[0]).items() if c.pattern):
            return Layout(
                schema, found[0], [""] * len(rows[0]), separator, opening.index(sample[0])
            )
    raise unknown_columns(sample, usual or "\t", schema)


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


def pick(cells: Sequence[str], positions: Positions) -> dict[Column, str]:
    """Return a row's cell in each column. A row that ends early has empty ones."""
    return {column: cells[n] if n < len(cells) else "" for column, n in positions.items()}
