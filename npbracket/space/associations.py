"""How strongly words go together in the corpus, from a space's counts."""

from functools import cached_property, lru_cache

import numpy as np
import torch

from npbracket.corpus.patterns import ADJACENT
from npbracket.language.tagger import NOUN, is_term
from npbracket.space.space import Space

_NEIGHBOURS = 10
_PAIRS_AT_ONCE = 1 << 17
PRIOR = 0.2  # added to seen and expected counts alike, so that no evidence gives zero


class Associations:
    """Answers questions about a space's counts, for whole arrays of term ids at once."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._frequencies = np.append(space.vocabulary.counts, 1).astype(float)
        self._neighbours = np.zeros((len(space.table), min(_NEIGHBOURS, len(space.targets))), int)
        self._has_neighbours = np.zeros(len(space.table), bool)

    def frequency(self, terms: np.ndarray) -> np.ndarray:
        """Return how often each term occurs. An unknown one counts once."""
        return self._frequencies[terms]

    def count(self, *terms: np.ndarray, pattern: str = ADJACENT) -> np.ndarray:
        """Return how often each pair of a first and a second term occurs in the pattern."""
        return self._space.patterns[pattern](*terms)

    def expected(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return how often each pair would occur side by side by chance."""
        return self.frequency(first) * self.frequency(second) / self._space.vocabulary.token_count

    def positive_pmi(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return each pair's pointwise mutual information, clipped at zero."""
        return np.log(np.maximum(1, self.count(first, second) / self.expected(first, second)))

    def measures(
        self, first: np.ndarray, second: np.ndarray, pattern: str = ADJACENT
    ) -> np.ndarray:
        """Return each pair's log count, its PMI clipped at zero, and its smoothed PMI."""
        seen, expected = self.count(first, second, pattern=pattern), self.expected(first, second)
        smoothed = np.log((seen + PRIOR) / (expected + PRIOR))
        return np.stack([np.log1p(seen), np.log(np.maximum(1, seen / expected)), smoothed], -1)

    def roles(self, terms: np.ndarray) -> np.ndarray:
        """Return each term's log frequency, and its shares of uses before nouns and after words."""
        return self._roles[terms]

    def neighbours(self, rows: np.ndarray) -> np.ndarray:
        """Return the term ids of the target words nearest to each row of the space."""
        missing = np.unique(rows[~self._has_neighbours[rows]])
        if len(missing):
            vectors = self._space.table[torch.as_tensor(missing, device=self._space.device)]
            nearest = self._space.nearest(vectors, _NEIGHBOURS)[1].cpu().numpy()
            self._neighbours[missing] = self._row_terms[nearest]
            self._has_neighbours[missing] = True
        return self._neighbours[rows]

    @cached_property
    def term_rows(self) -> np.ndarray:
        """The row in the space of each term, or -1 if it has none."""
        rows = np.full(len(self._frequencies), -1)
        rows[self._row_terms[::-1]] = np.arange(len(self._row_terms))[::-1]
        return rows

    @cached_property
    def _row_terms(self) -> np.ndarray:
        vocabulary = self._space.vocabulary
        terms = (key if is_term(key) else vocabulary.term_for(key) for key in self._space.keys)
        return np.array([vocabulary.ids.get(term, -1) for term in terms])

    @cached_property
    def _roles(self) -> np.ndarray:
        adjacent, size = self._space.patterns[ADJACENT], len(self._frequencies)
        is_noun, uses = self._space.vocabulary.tags == NOUN, np.zeros((2, size))
        for start in range(0, len(adjacent.keys), _PAIRS_AT_ONCE):
            part = adjacent.where(slice(start, start + _PAIRS_AT_ONCE))
            firsts, seconds = part.pairs()
            uses[0] += np.bincount(firsts, part.counts * is_noun[seconds], size)
            uses[1] += np.bincount(seconds, part.counts, size)
        shares = [(count + 1) / (self._frequencies + 4) for count in uses]
        return np.column_stack([np.log(self._frequencies), *shares])


@lru_cache(maxsize=2)
def associations_of(space: Space) -> Associations:
    """Return the associations that all users of this space share."""
    return Associations(space)
