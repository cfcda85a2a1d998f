"""One split of labelled phrases, in which a phrase stays with its sub-phrases and inflections."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from npbracket.bracketing.recursive.spelling import spell
from npbracket.datasets.folds import FoldSettings
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import lemmas

log = logging.getLogger(__name__)

Sources = Sequence[Sequence[Phrase]]
"""The phrases of each treebank or list."""

_VALIDATION, _TEST = 0, 1


@dataclass(frozen=True)
class Split:
    """The phrases to learn from, to stop and calibrate on, and to score, source by source."""

    training: Sources
    validation: Sources
    test: Sources

    def sampled(self, limit: int, seed: int) -> "Split":
        """Keep `limit` labels for training and validation together, and the whole test part.

        A larger sample holds a smaller one.
        """
        if limit < 2:
            raise NpbracketError("The limit on labels must be at least 2, or null for all of them.")
        sizes = [sum(map(len, part)) for part in (self.training, self.validation)]
        if limit > sum(sizes):
            log.warning("The limit is %d labels, but there are only %d.", limit, sum(sizes))
        held = max(1, limit * sizes[1] // sum(sizes))
        training = _sample(self.training, limit - held, seed)
        return Split(training, _sample(self.validation, held, seed), self.test)


def _sample(sources: Sources, count: int, seed: int) -> Sources:
    is_kept = iter(np.random.default_rng(seed).permutation(sum(map(len, sources))) < count)
    return [[phrase for phrase in source if next(is_kept)] for source in sources]


def split_sources(sources: Sources, settings: FoldSettings, has_test: bool = True) -> Split:
    """Deal the phrases into `settings.count` parts: one for validation, and one for the test."""
    phrases = joined(sources)
    folds = _folds(phrases, settings)
    if len(set(folds)) < 3 or not {_VALIDATION, _TEST} <= set(folds):
        raise NpbracketError(
            f"{len(phrases)} phrases are too few, or too alike, to set a part in {settings.count} "
            "aside for validation. Add phrases, or lower folds.count."
        )
    by_source = np.split(folds, np.cumsum([len(source) for source in sources])[:-1])

    def part(*chosen: int) -> Sources:
        return [
            [phrase for phrase, fold in zip(source, own, strict=True) if fold in chosen]
            for source, own in zip(sources, by_source, strict=True)
        ]

    test = [_TEST] * has_test
    return Split(part(*range(1 + has_test, settings.count)), part(_VALIDATION), part(*test))


def _folds(phrases: Sequence[Phrase], settings: FoldSettings) -> list[int]:
    keys = [lemmas([spell(word).bare for word in phrase.words]) for phrase in phrases]
    firsts = {key: position for position, key in reversed(list(enumerate(keys)))}
    links = [
        (position, firsts[key[start:end]])
        for position, key in enumerate(keys)
        for start, end in combinations(range(len(key) + 1), 2)
        if end - start > 2 and key[start:end] in firsts
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(keys),) * 2)
    count, groups = connected_components(graph, directed=False)
    # Groups are ordered by a hash, so that adding a treebank moves few phrases of another.
    texts = (f"{settings.seed} {keys[n]}" for n in np.unique(groups, return_index=True)[1])
    hashes = np.array([hashlib.sha256(text.encode(errors="replace")).digest() for text in texts])
    order, sizes = hashes.argsort(kind="stable"), np.bincount(groups)
    phrases_before = np.empty(count, int)
    phrases_before[order] = sizes[order].cumsum() - sizes[order]
    return (phrases_before * settings.count // len(keys))[groups].tolist()


def joined(sources: Sources) -> list[Phrase]:
    """Return the phrases of all the sources in one list."""
    return [phrase for source in sources for phrase in source]
