"""Which column of a table holds what: by the user's choice, by its heading, or by its values."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, zip_longest

from npbracket.errors import NpbracketError, Place, quoted

VAGUE_NAMES = ("text", "words")  # these head descriptions as often as they head phrases
_SHOWN_COLUMNS = 30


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
        shown = [f"{n} {quoted(cell)}" for n, cell in enumerate(cells[:_SHOWN_COLUMNS], 1)]
        return place.error(f"{problem}. Its columns are {', '.join(shown)}. {self.advice}")

    def named_positions(self, header: Sequence[str], place: Place) -> Positions:
        """Return where each column is, or nothing if these headings make up no layout."""
        positions, twins = self.numbered, []
        for column in dict.fromkeys(chain(self.chosen, *self.layouts, self.optional)):
            if column in positions:
                continue
            chosen = self.chosen.get(column)
            names = [chosen] if chosen else sorted(column.names, key=VAGUE_NAMES.__contains__)
            free = {n: name for n, name in enumerate(header) if n not in positions.values()}
            found = [n for n, heading in free.items() if heading == chosen]
            for name in filter(None, map(plain_name, names)):
                found = found or [n for n, heading in free.items() if plain_name(heading) == name]
            if found:
                positions[column] = found[0]
                twins += found[1:]
        if not any(positions.keys() >= {*layout, *self.chosen} for layout in self.layouts):
            return {}
        if twins:
            raise place.error(f"two columns are named {quoted(header[twins[0]])}. Rename one.")
        return positions if max(positions.values()) < len(header) else {}

    def fitting_positions(
        self, rows: Sequence[Sequence[str]], layout: Sequence[Column]
    ) -> Positions:
        """Tell the columns by their values. Return nothing if one is missing or has a rival."""
        values = list(zip_longest(*rows, fillvalue=""))
        positions = self.numbered
        # Layouts end with their most distinctive column, which must be claimed first.
        for column in (*self.optional, *reversed(layout)):
            if column in positions:
                continue
            alike = [c for c in layout if c.pattern == column.pattern and c not in positions]
            alike = alike or [column]
            free = [n for n in range(len(values)) if n not in positions.values()]
            fitting = [n for n in free if mostly(map(column.fits, values[n]))]
            if len(fitting) > len(alike):
                fitting = [n for n in fitting if all(map(column.fits, values[n]))]
            if len(fitting) == len(alike):
                positions.update(zip(alike, fitting, strict=True))
            elif column in layout:
                return {}
        return positions if max(positions.values()) < len(values) else {}


@lru_cache(maxsize=1024)
def plain_name(heading: str) -> str:
    """Return a heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def mostly(answers: Iterable[bool]) -> bool:
    """Tell whether half are true. A few bad rows should get their own errors, not hide a layout."""
    counted = list(answers)
    return 2 * sum(counted) >= len(counted)
