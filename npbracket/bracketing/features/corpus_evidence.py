"""Features from corpus counts, beyond the paper's PMI."""

import numpy as np
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, crossed
from npbracket.bracketing.features.triples import Triples
from npbracket.space.associations import associations_of

# ab and bc are the adjacency model's rivals, and ab and ac the dependency model's (Lauer 1995).
_FIRSTS, _SECONDS = [0, 1, 0], [1, 2, 2]
_PAIRS = ("ab", "bc", "ac")


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


class Association(FeatureSet):
    """Counts and PMI of ab, bc and ac as bigrams, and each word's frequency and usual role."""

    columns = (
        *crossed(_PAIRS, ("log_count", "pmi", "smoothed_pmi")),
        *crossed("abc", ("log_frequency", "before_noun", "after_word")),
    )

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        measures = counts.measures(terms[:, _FIRSTS], terms[:, _SECONDS])
        return [triples.tensor(_flat(measures)), triples.tensor(_flat(counts.roles(terms)))]


class Smoothed(FeatureSet):
    """The PMI of ab, bc and ac with either word replaced by its neighbours in the space."""

    columns = crossed(("first_replaced", "second_replaced"), _PAIRS)

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms[..., None]
        neighbours = counts.neighbours(triples.words.rows)
        like_first = counts.positive_pmi(neighbours[:, _FIRSTS], terms[:, _SECONDS])
        like_second = counts.positive_pmi(terms[:, _FIRSTS], neighbours[:, _SECONDS])
        return [triples.tensor(like_first.mean(2), like_second.mean(2))]


class Cues(FeatureSet):
    """How ab, bc and ac are written and paraphrased elsewhere (Nakov and Hearst 2005)."""

    patterns = ("gapped", "whole", "capitalised", "hyphenated", "paraphrased")
    columns = crossed(patterns, _PAIRS)

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        pairs = terms[:, _FIRSTS], terms[:, _SECONDS]
        return [triples.tensor(np.log1p(counts.count(*pairs, pattern=n))) for n in self.patterns]
