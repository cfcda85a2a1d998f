"""The paper's test: the head is the word that is more similar to the whole."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from npbracket.common.progress import progress
from npbracket.common.tensors import chunks, unit
from npbracket.composition import Constituent, Examples
from npbracket.composition.linear import FullAdd
from npbracket.heads.lsa import NO_BIGRAM, LsaSpace
from npbracket.heads.text import FIRST_WORD


class PairVectors:
    """Pairs of words in an LSA space, and several ways to make a whole of each."""

    def __init__(self, space: LsaSpace, firsts: Sequence[str], seconds: Sequence[str]) -> None:
        self._space, self._table = space, unit(space.word_vectors)
        ids = np.stack([space.forms.ids(firsts), space.forms.ids(seconds)])
        self.are_known: np.ndarray = ids.min(0) >= FIRST_WORD
        self.are_seen = space.bigram_rows(*ids) != NO_BIGRAM
        # Wholes have a row for each distinct pair, since finding neighbours is costly.
        self._ids, self._repeats = np.unique(ids, axis=1, return_inverse=True)
        self._first, self._second = _constituents(self._table, self._ids)

    def unordered(self) -> Tensor:
        """Make each whole by adding the two vectors at their own lengths."""
        vectors = self._space.word_vectors
        return vectors[self._first.head] + vectors[self._second.head]

    def unit_sum(self) -> Tensor:
        """Make each whole by adding the two vectors at unit length."""
        return self._first.vectors + self._second.vectors

    def ordered(self) -> Tensor:
        """Take the bigram's own vector as the whole, or the sum if the bigram was never seen."""
        rows = torch.as_tensor(self._space.bigram_rows(*self._ids), device=self._table.device)
        wholes, is_seen = self.unordered(), rows != NO_BIGRAM
        wholes[is_seen] = self._space.bigram_vectors[rows[is_seen]]
        return wholes

    @torch.no_grad()
    def composed(self) -> Tensor:
        """Make each whole by a composition that is learnt from the common bigrams."""
        return learn_composition(self._space)(self._first, self._second)

    def margins(self, wholes: Tensor, endocentric: bool) -> np.ndarray:
        """Subtract the second word's cosine with the whole from the first word's.

        Unless `endocentric`, the whole is replaced by its nearest word other than the two.
        """
        targets = unit(wholes) if endocentric else self._table[self._nearest_others(wholes)]
        first, second = ((targets * word.vectors).sum(1) for word in (self._first, self._second))
        return (first - second).cpu().numpy()[self._repeats.ravel()]

    def _nearest_others(self, wholes: Tensor) -> Tensor:
        own, nearest = torch.cat([self._first.words, self._second.words], 1), []
        for part in progress(chunks(len(own), len(self._table), own.device), "Finding neighbours"):
            similarities = wholes[part] @ self._table.T
            similarities[:, :FIRST_WORD] = -torch.inf
            nearest.append(similarities.scatter_(1, own[part], -torch.inf).argmax(1))
        return torch.cat(nearest)


def learn_composition(space: LsaSpace) -> FullAdd:
    """Fit W₁u + W₂v to the vectors of the space's common bigrams."""
    table = unit(space.word_vectors)
    ids = np.stack(np.divmod(space.bigram_keys[space.is_common], len(space.forms)))
    first, second = _constituents(table, ids)
    model = FullAdd(table.shape[1]).to(table.device).requires_grad_(False)
    model.fit_exact(Examples(first, second, unit(space.bigram_vectors[space.is_common])))
    return model


def _constituents(table: Tensor, ids: np.ndarray) -> list[Constituent]:
    return [Constituent.of_words(table, side) for side in torch.as_tensor(ids, device=table.device)]
