"""A model's answer to every item of a test of meaning, with bootstrap intervals and paired tests.

A score is a function of how often each item is counted, so many resamples are scored at once.
"""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse, stats

from npbracket.common.writing import without_formula_guard, write_table

ITEMS_FILE = "items.tsv"

_RESAMPLES, _RESAMPLES_AT_ONCE = 1000, 50
_ROUNDING = 1e-12
_ARRAYS = ("names", "groups", "gold", "predicted", "is_covered")
_MODELS_REMEMBERED = 256


@dataclass(frozen=True, eq=False)
class Items:
    """The items of one test, as arrays of one length."""

    statistic: Literal["spearman", "f1"]
    """Spearman's ρ leaves out the items that are not covered. Weighted F1 counts them as wrong."""
    names: np.ndarray
    groups: np.ndarray
    """Each group is scored apart, and the score is their mean."""
    gold: np.ndarray
    """People's ratings or labels."""
    predicted: np.ndarray
    is_covered: np.ndarray
    """Whether the model has a vector for the item. If not, its prediction means nothing."""

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, chosen: np.ndarray) -> "Items":
        return Items(self.statistic, **{name: getattr(self, name)[chosen] for name in _ARRAYS})

    def by_group(self) -> dict[str, "Items"]:
        """Return the items of each group, in the order in which the groups first occur."""
        return {group: self[self.groups == group] for group in dict.fromkeys(self.groups.tolist())}

    def score(self) -> float | None:
        """Return the statistic, or None where it is undefined."""
        [score] = _scores(self, np.ones((len(self), 1)))
        return None if np.isnan(score) else float(score)

    def interval(self) -> tuple[float, float] | None:
        """Return the 95% bootstrap interval of the score."""
        if self.score() is None:
            return None
        return _middle(np.concatenate([_scores(self, counts) for counts in _resamples(self)]))


def joined(parts: Sequence[Items]) -> Items:
    """Put the items of several groups together."""
    arrays = {name: np.concatenate([getattr(own, name) for own in parts]) for name in _ARRAYS}
    return Items(parts[0].statistic, **arrays)


class Difference(NamedTuple):
    """How much better one model scores than another, on the `items` that both cover."""

    gain: float
    low: float
    high: float
    p: float
    items: int


def paired_test(first: Items, second: Items) -> Difference | None:
    """Bootstrap the first model's gain over the second, on the items that both cover.

    There is no result if they took different tests, or if either score is undefined there. The
    two-sided p value comes from the bootstrap's standard error. A count of resamples could never
    be small enough to survive a correction for many comparisons.
    """
    first, second = _in_order(first), _in_order(second)
    questions = ("statistic", "names", "groups", "gold")
    if not all(np.array_equal(getattr(first, key), getattr(second, key)) for key in questions):
        return None
    is_shared = first.is_covered & second.is_covered
    ours, theirs = first[is_shared].score(), second[is_shared].score()
    if ours is None or theirs is None:
        return None
    gain = ours - theirs
    gains = _bootstrap(first, is_shared.tobytes()) - _bootstrap(second, is_shared.tobytes())
    error = np.nanstd(gains)
    # Without any spread, the models agree, or the items are too few to tell them apart.
    p = 2 * stats.norm.sf(abs(gain) / error) if error > _ROUNDING else 1.0
    return Difference(gain, *_middle(gains), float(p), int(is_shared.sum()))


# A report tests every pair of its models. These caches make it resample each model only once.
@lru_cache(_MODELS_REMEMBERED)
def _in_order(items: Items) -> Items:
    return items[np.lexsort((items.gold, items.names, items.groups))]


@lru_cache(_MODELS_REMEMBERED)
def _bootstrap(items: Items, is_chosen: bytes) -> np.ndarray:
    chosen = items[np.frombuffer(is_chosen, bool)]
    return np.concatenate([_scores(chosen, counts) for counts in _resamples(chosen)])


def write_items(folder: Path, tests: Mapping[str, Items]) -> None:
    """Write the items of each measure, such as "bird", into a run's folder."""
    rows = [
        {
            "measure": measure,
            "statistic": items.statistic,
            "group": items.groups[n].item(),
            "item": items.names[n].item(),
            "gold": items.gold[n].item(),
            "predicted": items.predicted[n].item() if items.is_covered[n] else None,
            "covered": int(items.is_covered[n]),
        }
        for measure, items in tests.items()
        for n in range(len(items))
    ]
    if rows:
        write_table(folder / ITEMS_FILE, rows)


def read_items(folder: Path) -> dict[str, Items]:
    """Read what `write_items` wrote, if anything. A damaged file raises ValueError."""
    if not (path := folder / ITEMS_FILE).is_file():
        return {}
    by_measure: dict[str, list[dict[str, Any]]] = {}
    try:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                by_measure.setdefault(row["measure"], []).append(row)
        return {measure: _from_rows(rows) for measure, rows in by_measure.items()}
    except (AttributeError, KeyError, TypeError, csv.Error):
        raise ValueError(f"{ITEMS_FILE} is cut short, or lacks a column") from None


def _from_rows(rows: list[dict[str, Any]]) -> Items:
    def texts(column: str) -> np.ndarray:
        return np.array([without_formula_guard(row[column]) for row in rows])

    def numbers(column: str) -> np.ndarray:
        return np.array([float(row[column] or "nan") for row in rows])

    statistic = rows[0]["statistic"]
    values = numbers if statistic == "spearman" else texts
    return Items(
        statistic,
        names=texts("item"),
        groups=texts("group"),
        gold=values("gold"),
        predicted=values("predicted"),
        is_covered=np.array([int(row["covered"]) for row in rows], bool),
    )


def _resamples(items: Items) -> Iterator[np.ndarray]:
    """Yield how often each item (a row) is drawn in each resample (a column).

    An item that is in several groups is drawn for all of them at once.
    """
    names, positions = np.unique(items.names, return_inverse=True)
    random, size = np.random.default_rng(0), len(names)
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(size, size=(_RESAMPLES_AT_ONCE, size))
        counts = np.stack([np.bincount(draw, minlength=size) for draw in draws], 1)
        yield counts[positions].astype(float)


def _middle(scores: np.ndarray) -> tuple[float, float]:
    low, high = np.nanquantile(scores, [0.025, 0.975])
    return float(low), float(high)


def _scores(items: Items, counts: np.ndarray) -> np.ndarray:
    """Return the score for each column of counts, or NaN where no group has one."""
    statistic = _spearman if items.statistic == "spearman" else _weighted_f1
    sums, defined = np.zeros((2, counts.shape[1]))
    with np.errstate(invalid="ignore", divide="ignore"):
        for group, own in items.by_group().items():
            scores = statistic(own, counts[items.groups == group])
            sums += np.nan_to_num(scores)
            defined += ~np.isnan(scores)
        return sums / defined


def _spearman(items: Items, counts: np.ndarray) -> np.ndarray:
    counts, covered = counts[items.is_covered], items[items.is_covered]
    ours, theirs = _centred_ranks(covered.predicted, counts), _centred_ranks(covered.gold, counts)
    spread = np.sqrt((counts * ours**2).sum(0) * (counts * theirs**2).sum(0))
    return (counts * ours * theirs).sum(0) / spread


def _centred_ranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rank the items within each resample. Ties share their mean rank."""
    distinct, codes = np.unique(values, return_inverse=True)
    ties = _totals(codes, len(distinct), counts)
    return (ties.cumsum(0) - ties / 2 - counts.sum(0) / 2)[codes]


def _weighted_f1(items: Items, counts: np.ndarray) -> np.ndarray:
    labels, codes = np.unique([items.gold, items.predicted], return_inverse=True)
    gold, predicted = codes.reshape(2, -1)
    is_right = items.is_covered & (gold == predicted)
    support = _totals(gold, len(labels), counts)
    chosen = _totals(predicted[items.is_covered], len(labels), counts[items.is_covered])
    right = _totals(gold[is_right], len(labels), counts[is_right])
    f1 = 2 * right / np.maximum(support + chosen, 1)
    return (f1 * support).sum(0) / support.sum(0)


def _totals(codes: np.ndarray, size: int, counts: np.ndarray) -> np.ndarray:
    """Add up the rows of `counts` that have each code."""
    places = codes, np.arange(len(codes))
    return sparse.csr_array((np.ones(len(codes)), places), shape=(size, len(codes))) @ counts
