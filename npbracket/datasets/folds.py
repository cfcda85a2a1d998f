"""Stratified folds. Fold 0 is the development fold."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import lemmas
from npbracket.language.tree import is_binary, tree_decisions

DEVELOPMENT = 0


@dataclass
class FoldSettings:
    """How labelled phrases are divided for cross-validation."""

    count: int = 10
    grouped: bool = False
    """Keep phrases that share a pair of neighbouring words in one fold."""
    seed: int = 0
    """The seed of the shuffle. It is apart from the run's, so that runs can be paired."""

    def __post_init__(self) -> None:
        if self.count < 3:
            raise NpbracketError("folds.count must be at least 3.")


def assign_folds(phrases: Sequence[Phrase], settings: FoldSettings) -> np.ndarray:
    """Return each phrase's fold. Left- and right-branching phrases are spread evenly.

    A phrase, its sub-phrases and its inflections always share a fold, since one gives away
    another's answer.
    """
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # slow to import

    strata = branches_right(phrases)
    left, right = np.bincount(strata, minlength=2)
    if min(left, right) < settings.count:
        raise NpbracketError(
            f"{settings.count} folds need at least {settings.count} phrases of each bracketing, "
            f"and there are {left} left and {right} right. Add phrases, or lower folds.count."
        )
    groups = _groups(phrases, _pairs_and_triples if settings.grouped else _triples)
    if groups.max() + 1 < settings.count:
        raise _too_connected(settings)
    splitter = StratifiedGroupKFold if settings.grouped else StratifiedKFold
    splits = splitter(settings.count, shuffle=True, random_state=settings.seed).split(
        strata, strata, groups if settings.grouped else None
    )
    folds = np.zeros(len(phrases), int)
    for fold, (_, members) in enumerate(splits):
        folds[members] = fold
    # Relatives join the first of their group, and all other phrases stay where they were drawn.
    folds = folds[np.unique(groups, return_index=True)[1]][groups]
    for fold in range(settings.count):
        if not (folds == fold).any() or len(set(strata[folds != fold].tolist())) < 2:
            raise _too_connected(settings)
    return folds


def branches_right(phrases: Sequence[Phrase]) -> np.ndarray:
    """Return 1 for each phrase whose first word is on its own at the top of its tree, else 0."""
    return np.array([isinstance(p.tree, int) or p.tree[0] == 0 for p in phrases], int)


def sample_labels(phrases: Sequence[Phrase], limit: int | None, seed: int) -> np.ndarray:
    """Return which phrases keep their labels when only `limit` may.

    The sample has left- and right-branching phrases in the proportions of the whole, and it lies
    within any larger sample from the same seed.
    """
    strata, places = branches_right(phrases), np.zeros(len(phrases))
    random = np.random.default_rng(seed)
    for members in (np.flatnonzero(strata == side) for side in (0, 1)):
        places[members] = (random.permutation(len(members)) + 0.5) / max(1, len(members))
    is_kept = np.zeros(len(phrases), bool)
    is_kept[np.argsort(places, kind="stable")[:limit]] = True
    return is_kept


def _too_connected(settings: FoldSettings) -> NpbracketError:
    folds = f"{settings.count} {'grouped ' if settings.grouped else ''}folds"
    return NpbracketError(
        f"Too many phrases share words for {folds}. Add others, or lower folds.count."
    )


def _triples(phrase: Phrase) -> list[Hashable]:
    """Return the lemmas of every three neighbouring words, and of each decision's three heads."""
    words = lemmas(phrase.words)
    decisions = tree_decisions(phrase.tree) if is_binary(phrase.tree) else {}
    heads = [tuple(words[end - 1] for end in bounds[1:]) for bounds in decisions]
    return [words, *(words[n : n + 3] for n in range(len(words) - 2)), *heads]


def _pairs_and_triples(phrase: Phrase) -> list[Hashable]:
    return [*pairwise(lemmas(phrase.words)), *_triples(phrase)]


def _groups(
    phrases: Sequence[Phrase], parts_of: Callable[[Phrase], Iterable[Hashable]]
) -> np.ndarray:
    """Number the groups of phrases that are linked, directly or not, by a shared part."""
    first_with: dict[Hashable, int] = {}
    links = [
        (position, first_with.setdefault(part, position))
        for position, phrase in enumerate(phrases)
        for part in parts_of(phrase)
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(phrases),) * 2)
    return connected_components(graph, directed=False)[1]
