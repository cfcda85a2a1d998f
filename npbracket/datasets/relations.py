"""Noun compounds labelled with the relation between their words, such as those of Tratz (2011)."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from npbracket.common.reading import UTF8
from npbracket.datasets.columns import Column, ColumnNames, Schema
from npbracket.datasets.source import read_files
from npbracket.datasets.table import Row, read_table
from npbracket.errors import NpbracketError, Place, quoted

_TRAINING, _VALIDATION, _TEST = "training", "validation", "test"
_PARTS = {
    **dict.fromkeys(["train", "training"], _TRAINING),
    **dict.fromkeys(["val", "valid", "validation", "dev", "development"], _VALIDATION),
    **dict.fromkeys(["test", "testing"], _TEST),
}
_HELD_OUT_SHARES = {_TEST: 0.2, _VALIDATION: 0.1}

# With one pattern for all, a table without a header is read in the order of a layout.
_TEXT = r"[\W\d]*[^\W\d].*"
_MODIFIER = Column(["modifier", "word1", "w1", "first", "noun1", "n1"], _TEXT)
_HEAD = Column(["head", "word2", "w2", "second", "noun2", "n2"], _TEXT)
_COMPOUND = Column(["compound", "phrase", "nounphrase", "term", "words", "text"], _TEXT)
_RELATION = Column(["relation", "label", "class", "category"], _TEXT)
_PART = Column(["split", "part", "set", "partition"], f"(?i){'|'.join(_PARTS)}")
_SCHEMA = Schema(
    [[_MODIFIER, _HEAD, _RELATION], [_COMPOUND, _RELATION]],
    [_PART],
    "Name them modifier, head and relation, or compound and relation; or choose them with "
    "dataset.columns.first, .second, .phrase and .label.",
)


@dataclass(frozen=True)
class Compound:
    """A compound and its relation, in lower case. Either half may have several words."""

    modifier: tuple[str, ...]
    head: tuple[str, ...]
    relation: str
    part: str | None = None
    """The part of the split that its file or its row names."""
    place: Place | None = field(default=None, compare=False)

    @property
    def words(self) -> tuple[str, ...]:
        """The words of the modifier, and then those of the head."""
        return self.modifier + self.head


@dataclass(frozen=True)
class RelationSplit:
    """The compounds to learn from, to choose the strength on, and to score."""

    name: str
    training: Sequence[Compound]
    validation: Sequence[Compound]
    test: Sequence[Compound]


def read_relations(
    paths: Sequence[Path], encoding: str = UTF8, columns: ColumnNames | None = None, seed: int = 0
) -> list[RelationSplit]:
    """Read a split from each folder of files named train, val and test, and one from the rest.

    Other tables may name each row's part in a column `split`. A test or validation part that is
    not given is drawn from the training compounds by the `seed`.
    """
    names = columns or ColumnNames()
    chosen = {_MODIFIER: names.first, _HEAD: names.second, _COMPOUND: names.phrase}
    schema = _SCHEMA.choosing(chosen | {_RELATION: names.label}, names.sheet)
    by_origin: dict[Path, list[Compound]] = {}
    for source in (source for path in paths for source in read_files(path, encoding)):
        part = _PARTS.get(source.path.name.partition(".")[0].lower())
        compounds = [_compound(row, part) for row in read_table(source, schema)]
        if not compounds:
            raise NpbracketError(
                f"{source.path} holds no compounds. Check that it is the right file."
            )
        origin = source.path.absolute().parent if part else paths[0].absolute()
        by_origin.setdefault(origin, []).extend(compounds)
    counts = Counter(origin.stem for origin in by_origin)
    return [
        _split(origin.stem if counts[origin.stem] == 1 else str(origin), compounds, seed)
        for origin, compounds in by_origin.items()
    ]


def _compound(row: Row, part_of_file: str | None) -> Compound:
    if _COMPOUND in row.cells:
        words = tuple(row[_COMPOUND].lower().split())
        modifier, head = words[:-1], words[-1:]
    else:
        modifier, head = (tuple(row[column].lower().split()) for column in (_MODIFIER, _HEAD))
    if not (modifier and head and row[_RELATION]):
        raise row.place.error("expected two words and a relation. Fill in or remove the row.")
    part = _PARTS.get(row[_PART].lower()) if _PART in row.cells else part_of_file
    if _PART in row.cells and not part:
        raise row.place.error(f"{quoted(row[_PART])} is no part. Write train, val or test.")
    relation = unicodedata.normalize("NFKC", row[_RELATION]).lower().removesuffix(".")
    return Compound(modifier, head, relation, part, row.place)


def _split(name: str, listed: Sequence[Compound], seed: int) -> RelationSplit:
    compounds = _distinct(listed)
    relations = Counter(compound.relation for compound in compounds)
    if not 2 <= len(relations) <= len(compounds) / 2:
        raise NpbracketError(
            f"{name} has {len(compounds)} compounds and {len(relations)} relations, such as "
            f"{quoted(compounds[0].relation)}. There must be at least two relations, and several "
            "compounds for each. If the wrong column was read, head the right one relation."
        )
    for compound in compounds:
        # A header of unknown names is read as a first row, whose relation occurs nowhere else.
        if compound.place and compound.place.line == 1 and relations[compound.relation] == 1:
            raise compound.place.error(f"this looks like a header. {_SCHEMA.advice}")
    parts: dict[str, list[Compound]] = {_TRAINING: [], _VALIDATION: [], _TEST: []}
    # They are sorted, so that the order of the rows sways nothing.
    for compound in sorted(compounds, key=lambda compound: compound.words):
        parts[compound.part or _TRAINING].append(compound)
    if not (pool := parts[_TRAINING]):
        raise NpbracketError(
            f"{name} has no compounds to learn from. Give the folder that has train, val and test."
        )
    pool = [pool[n] for n in np.random.default_rng(seed).permutation(len(pool))]
    for part, share in _HELD_OUT_SHARES.items():
        if not parts[part]:
            count = max(1, round(share * len(parts[_TRAINING])))
            parts[part], pool = pool[:count], pool[count:]
    if not pool:
        raise NpbracketError(f"{name} has too few training compounds to hold any out. Add some.")
    return RelationSplit(name, pool, parts[_VALIDATION], parts[_TEST])


def _distinct(compounds: Sequence[Compound]) -> list[Compound]:
    """Keep each compound once. One with two relations, or in two parts, is an error."""
    firsts: dict[tuple[str, ...], Compound] = {}
    for compound in compounds:
        first = firsts.setdefault(compound.words, compound)
        for here, there in [(compound.relation, first.relation), (compound.part, first.part)]:
            if here != there:
                raise NpbracketError(
                    f"{compound.place}: {quoted(' '.join(compound.words))} is under "
                    f"{here or 'no part'} here, and under {there or 'no part'} at {first.place}. "
                    "Keep one of the two."
                )
    return list(firsts.values())
