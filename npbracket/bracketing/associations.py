"""How strongly words go together in the corpus, from a space's counts."""

from functools import cached_property, lru_cache

import numpy as np
import torch

from npbracket.corpus.cues import ADJACENT
from npbracket.corpus.tagger import NOUN, is_term
from npbracket.space.space import Space

_NEIGHBOURS = 10
_PRIOR = 0.2  # added to seen and expected counts alike, so that no evidence gives zero


class Associations:
    """Arguments are arrays of term ids, unless they are called rows."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._frequencies = np.append(space.vocabulary.counts, 1).astype(float)
        self._neighbours = np.zeros((len(space.table), min(_NEIGHBOURS, len(space.targets))), int)
        self._has_neighbours = np.zeros(len(space.table), bool)

    def frequency(self, terms: np.ndarray) -> np.ndarray:
        return self._frequencies[terms]

    def count(self, *terms: np.ndarray, pattern: str = ADJACENT) -> np.ndarray:
        return self._space.patterns[pattern](*terms)

    def expected(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.frequency(first) * self.frequency(second) / self._space.vocabulary.token_count

    def positive_pmi(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(1, self.count(first, second) / self.expected(first, second)))

    def measures(
        self, first: np.ndarray, second: np.ndarray, pattern: str = ADJACENT
    ) -> np.ndarray:
        """Log count, PMI clipped at zero, and PMI smoothed towards zero."""
        seen, expected = self.count(first, second, pattern=pattern), self.expected(first, second)
        smoothed = np.log((seen + _PRIOR) / (expected + _PRIOR))
        return np.stack([np.log1p(seen), np.log(np.maximum(1, seen / expected)), smoothed], -1)

    def roles(self, terms: np.ndarray) -> np.ndarray:
        """Log frequency, and the shares of a word's uses just before a noun and after a word."""
        return self._roles[terms]

    def neighbours(self, rows: np.ndarray) -> np.ndarray:
        """The terms of the target words nearest to each row of the space."""
        missing = np.unique(rows[~self._has_neighbours[rows]])
        if len(missing):
            vectors = self._space.table[torch.as_tensor(missing, device=self._space.device)]
            nearest = self._space.nearest(vectors, _NEIGHBOURS)[1].cpu().numpy()
            self._neighbours[missing] = self._row_terms[nearest]
            self._has_neighbours[missing] = True
        return self._neighbours[rows]

    @cached_property
    def term_rows(self) -> np.ndarray:
        """Each term's row in the space, or -1."""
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
        firsts, seconds = adjacent.pairs()
        before_noun = adjacent.counts * (self._space.vocabulary.tags == NOUN)[seconds]
        uses = np.bincount(firsts, before_noun, size), np.bincount(seconds, adjacent.counts, size)
        shares = [(count + 1) / (self._frequencies + 4) for count in uses]
        return np.column_stack([np.log(self._frequencies), *shares])


@lru_cache(maxsize=2)
def associations_of(space: Space) -> Associations:
    return Associations(space)
