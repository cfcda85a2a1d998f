"""Which column of a table holds what: by the user's choice, by its heading, or by its values."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from npbracket.datasets.source import Place
from npbracket.errors import NpbracketError

_VAGUE_NAMES = ("text", "words")  # these head descriptions as often as they head phrases
_SHOWN_COLUMNS = 30
_SHOWN_CHARACTERS = 40


@dataclass
class ColumnNames:
    """The columns to read, each given by its heading, or by its number from 1 if it has none.

    Those that are left out are found by their usual names.
    """

    phrase: str | None = None
    label: str | None = None
    tree: str | None = None
    sentence: str | None = None
    first: str | None = None
    """The first word or phrase of a rated pair."""
    second: str | None = None
    score: str | None = None
    sheet: str | None = None
    """The sheet to read, in a workbook that has several."""


@dataclass(frozen=True, eq=False)
class Column:
    """One thing that a reader wants from each row."""

    names: Sequence[str]
    """What a header may call it, best first, without case, spaces or punctuation."""
    pattern: str | None = None
    """What its values look like, to find it without a header."""
    meaning: Callable[[str], str] = str.casefold
    """Two cells agree if this gives the same for both."""

    def fits(self, cell: str) -> bool:
        return bool(self.pattern and re.fullmatch(self.pattern, cell))


Positions = dict[Column, int]


@dataclass(frozen=True)
class Schema:
    """The columns that one kind of table has."""

    layouts: Sequence[Sequence[Column]]
    """Each set of columns that is enough to read a row."""
    optional: Sequence[Column]
    advice: str
    """How to name the columns, for a file in which they cannot be told."""
    chosen: Mapping[Column, str] = field(default_factory=dict)
    sheet: str | None = None

    def choosing(self, names: Mapping[Column, str | None], sheet: str | None = None) -> "Schema":
        """Return this schema with the user's own names, and only the layouts that use them."""
        chosen = {column: str(name) for column, name in names.items() if name is not None}
        needed = chosen.keys() - set(self.optional)
        layouts = [layout for layout in self.layouts if needed <= set(layout)]
        return replace(self, layouts=layouts or self.layouts, chosen=chosen, sheet=sheet)

    @property
    def numbered(self) -> Positions:
        """The columns that the user chose by number."""
        chosen = self.chosen.items()
        return {column: int(n) - 1 for column, n in chosen if re.fullmatch(r"[1-9]\d{0,5}", n)}

    def doubt(self, place: Place, problem: str, cells: Sequence[str]) -> NpbracketError:
        """Make the error that lists a table's columns and says how to choose among them."""
        return place.error(f"{problem}. Its columns are {list_columns(cells)}. {self.advice}")


def list_columns(cells: Sequence[str]) -> str:
    shown = [f"{n} {cell[:_SHOWN_CHARACTERS]!r}" for n, cell in enumerate(cells, 1)]
    return ", ".join(shown[:_SHOWN_COLUMNS] + ["…"] * (len(shown) > _SHOWN_COLUMNS))


def plain_name(heading: str) -> str:
    """Return a heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def mostly(answers: Iterable[bool]) -> bool:
    # A few bad rows should get their own errors, not hide the layout.
    counted = list(answers)
    return 2 * sum(counted) >= len(counted)


def named_positions(header: Sequence[str], schema: Schema, place: Place) -> Positions:
    """Return where each column is, or nothing if these headings make up no layout."""
    positions, names = schema.numbered, [plain_name(heading) for heading in header]
    wanted = dict.fromkeys([*schema.chosen, *(c for layout in schema.layouts for c in layout)])
    twins = []
    for column in (*wanted, *schema.optional):
        if column in positions:
            continue
        if chosen := schema.chosen.get(column):
            found = [n for n, heading in enumerate(header) if heading == chosen]
            found = found or [n for n, name in enumerate(names) if name == plain_name(chosen) != ""]
        else:
            free = {n: name for n, name in enumerate(names) if n not in positions.values()}
            ranked = sorted(column.names, key=_VAGUE_NAMES.__contains__)
            best = next((name for name in ranked if name in free.values()), None)
            found = [n for n, name in free.items() if name == best]
        if found:
            positions[column] = found[0]
            twins += found[1:]
    if not any(positions.keys() >= {*layout, *schema.chosen} for layout in schema.layouts):
        return {}
    if twins:
        raise place.error(f"two columns are named {header[twins[0]]!r}. Rename one.")
    return positions


def rival_positions(
    header: Sequence[str], positions: Positions, schema: Schema
) -> list[tuple[Column, int]]:
    """Return the unread columns that have another name of a needed one, as gold has of label."""
    return [
        (column, n)
        for column in positions
        if column not in schema.chosen and column not in schema.optional
        for n, name in enumerate(map(plain_name, header))
        if n not in positions.values() and name in column.names and name not in _VAGUE_NAMES
    ]


def refuse_vague_names(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    positions: Positions,
    schema: Schema,
    place: Place,
) -> None:
    """Refuse to trust a heading such as `text` while another column holds the like."""
    for column, position in positions.items():
        if column in schema.chosen or plain_name(header[position]) not in _VAGUE_NAMES:
            continue
        for n, cells in enumerate(list(zip_longest(*rows, fillvalue=""))[: len(header)]):
            looks_alike = mostly(column.fits(cell) and " " in cell for cell in cells)
            if looks_alike and n not in positions.values():
                problem = f"the phrases could be under {header[position]!r} or {header[n]!r}"
                raise schema.doubt(place, problem, header)


def fitting_positions(
    rows: Sequence[Sequence[str]], layout: Sequence[Column], schema: Schema
) -> Positions:
    """Tell the columns by their values. Return nothing if one is missing or has a rival."""
    values = list(zip_longest(*rows, fillvalue=""))
    positions = schema.numbered
    # Layouts end with their most distinctive column, which must be claimed first.
    for column in (*schema.optional, *reversed(layout)):
        if column in positions:
            continue
        alike = [c for c in layout if c.pattern == column.pattern and c not in positions]
        alike = alike or [column]
        fitting = [
            n
            for n, cells in enumerate(values)
            if n not in positions.values() and mostly(map(column.fits, cells))
        ]
        if len(fitting) > len(alike):
            fitting = [n for n in fitting if all(map(column.fits, values[n]))]
        if len(fitting) == len(alike):
            positions.update(zip(alike, fitting, strict=True))
        elif column in layout:
            return {}
    return positions if max(positions.values()) < len(values) else {}
