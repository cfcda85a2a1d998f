"""Stratified folds. Fold 0 is the development fold."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from npbracket.corpus.tagger import term_of
from npbracket.datasets.phrase import LabelledPhrase
from npbracket.errors import NpbracketError

DEVELOPMENT = 0
_TOO_CONNECTED = "Too many phrases share words for grouped folds. Add others."


@dataclass
class FoldSettings:
    count: int = 10
    grouped: bool = False
    """Keep phrases that share a pair of neighbouring words in one fold."""
    seed: int = 0
    """Apart from the run's seed, so that runs with different seeds can be paired."""

    def __post_init__(self) -> None:
        if self.count < 3:
            raise NpbracketError("folds.count must be at least 3.")


def assign_folds(phrases: Sequence[LabelledPhrase], settings: FoldSettings) -> np.ndarray:
    """Strata are whether the first word is on its own at the top of the tree."""
    strata = np.array([_first_branch(phrase) == 0 for phrase in phrases], int)
    left, right = np.bincount(strata, minlength=2)
    if min(left, right) < settings.count:
        raise NpbracketError(
            f"{settings.count} folds need at least {settings.count} phrases of each bracketing, "
            f"and there are {left} left and {right} right. Add phrases, or lower folds.count."
        )
    groups = _groups(phrases) if settings.grouped else None
    if groups is not None and groups.max() + 1 < settings.count:
        raise NpbracketError(_TOO_CONNECTED)
    splitter = StratifiedGroupKFold if settings.grouped else StratifiedKFold
    splits = splitter(settings.count, shuffle=True, random_state=settings.seed)
    folds = np.zeros(len(phrases), int)
    for fold, (_, members) in enumerate(splits.split(strata, strata, groups)):
        if not len(members) or np.ptp(np.delete(strata, members)) == 0:
            raise NpbracketError(_TOO_CONNECTED)
        folds[members] = fold
    return folds


def _first_branch(phrase: LabelledPhrase) -> object:
    return phrase.tree if isinstance(phrase.tree, int) else phrase.tree[0]


def _groups(phrases: Sequence[LabelledPhrase]) -> np.ndarray:
    first_with: dict[Hashable, int] = {}
    links = [
        (position, first_with.setdefault(pair, position))
        for position, phrase in enumerate(phrases)
        for pair in pairwise(term_of(word) or word for word in phrase.words)
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(phrases),) * 2)
    return connected_components(graph, directed=False)[1]
