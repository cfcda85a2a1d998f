"""Features from corpus counts, beyond the paper's PMI."""

import numpy as np
from torch import Tensor

from npbracket.bracketing.associations import associations_of
from npbracket.bracketing.features.base import FeatureSet
from npbracket.bracketing.triples import Triples
from npbracket.corpus.tagger import NOUN, lemma_of

# ab and bc are the adjacency model's rivals, and ab and ac the dependency model's (Lauer 1995).
_FIRSTS, _SECONDS = [0, 1, 0], [1, 2, 2]


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


class Association(FeatureSet):
    """Counts and PMI of ab, bc and ac as bigrams, and each word's frequency and usual role."""

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        measures = counts.measures(terms[:, _FIRSTS], terms[:, _SECONDS])
        return [triples.tensor(_flat(measures)), triples.tensor(_flat(counts.roles(terms)))]


class Smoothed(FeatureSet):
    """The PMI of ab, bc and ac with either word replaced by its neighbours in the space."""

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms[..., None]
        neighbours = counts.neighbours(triples.words.rows)
        like_first = counts.positive_pmi(neighbours[:, _FIRSTS], terms[:, _SECONDS])
        like_second = counts.positive_pmi(terms[:, _FIRSTS], neighbours[:, _SECONDS])
        return [triples.tensor(like_first.mean(2), like_second.mean(2))]


class Cues(FeatureSet):
    """How ab, bc and ac are written and paraphrased elsewhere (Nakov and Hearst 2005)."""

    _PAIR_PATTERNS = (
        *("gapped", "whole", "modifying", "capitalised", "inflected", "abbreviated"),
        *("hyphenated", "possessive", "paraphrased"),
    )
    _TRIPLE_PATTERNS = ("left_paraphrase", "right_paraphrase")
    patterns = _PAIR_PATTERNS + _TRIPLE_PATTERNS

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        firsts, seconds = terms[:, _FIRSTS], terms[:, _SECONDS]
        found = [counts.count(firsts, seconds, pattern=name) for name in self._PAIR_PATTERNS]
        found += [counts.count(*terms.T, pattern=name) for name in self._TRIPLE_PATTERNS]
        found.append(self._closed_compounds(triples))
        return [triples.tensor(*map(np.log1p, found))]

    def _closed_compounds(self, triples: Triples) -> np.ndarray:
        vocabulary = triples.space.vocabulary
        ids = [
            vocabulary.ids.get(
                f"{lemma_of(vocabulary.terms[x])}{vocabulary.terms[y][:-1]}{NOUN}", -1
            )
            if min(x, y) >= 0
            else -1
            for a, b, c in triples.words.terms.tolist()
            for x, y in ((a, b), (b, c))
        ]
        return (associations_of(triples.space).frequency(np.array(ids)) - 1).reshape(-1, 2)
