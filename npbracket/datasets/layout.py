"""Telling from a table's opening rows its separator, its header and where its columns are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from npbracket.datasets.columns import (
    Column,
    Positions,
    Schema,
    fitting_positions,
    mostly,
    named_positions,
    plain_name,
    refuse_vague_names,
)
from npbracket.datasets.records import (
    SEPARATORS,
    Record,
    header_cells,
)
from npbracket.errors import NpbracketError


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
            is_row = all(column.fits(cell) for column, cell in pick(cells, patterned).items())
        elif layout.width > 1:
            is_row = sum(map(bool, cells)) >= layout.width and not is_set_apart
        else:
            is_row = any(column.fits(cells[0]) for column in patterned) and not is_set_apart
        if is_row:
            problem = f"this row is above the header, if line {layout.start} is the header"
            raise schema.doubt(record.place, f"{problem}. Move the header to the top", cells)


def layout_by_values(opening: Sequence[Record], schema: Schema) -> Layout:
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
        if all(c.fits(cell) for c, cell in pick(rows[0], found[0]).items() if c.pattern):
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


def pick(cells: Sequence[str], positions: Positions) -> dict[Column, str]:
    """Return a row's cell in each column. A row that ends early has empty ones."""
    return {column: cells[n] if n < len(cells) else "" for column, n in positions.items()}
