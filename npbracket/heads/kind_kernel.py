"""How alike two two-word nouns are, as evidence that they are kinds of the same side.

The constants were chosen by marginal likelihood, on four fifths of the WordNet phrases.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from npbracket.space.observed import stored_phrases
from npbracket.space.space import Space

NOISE = 0.3
KIND_PATTERNS = ("adjacent", "capitalised", "hyphenated")
# How much a standard deviation of each of `measure_pairs`'s columns matters.
_RELEVANCE = np.array([0.09, 0.35, 0.07, 0.21, 0.07, 0.12, 0.13, 0.09, 0.1, 0.16, 0.15, 0.14])
_FIRST_SHARPNESS, _LAST_SHARPNESS = 1.8, 2.0
_ENDING_LETTERS = 2

Pairs = Sequence[Sequence[str]]


@dataclass(frozen=True)
class PhraseKernel:
    """Two-word phrases, in the form in which they are compared."""

    vectors: Tensor
    """(2, phrases, dimensions): the unit vector of each word, or zeros if it is unknown."""
    spellings: Tensor
    """(4, phrases): checksums of the first word, the last word, and their two endings."""
    measures: Tensor
    """(phrases, measures): `measure_pairs`, scaled by relevance."""

    def between(self, part: slice, other: "PhraseKernel") -> Tensor:
        """Give the likeness of each phrase in `part` of these to each of the `other` phrases."""
        first, last = (
            _closeness(self.vectors[side, part], other.vectors[side], sharpness)
            for side, sharpness in enumerate((_FIRST_SHARPNESS, _LAST_SHARPNESS))
        )
        centre = other.measures.mean(0)  # far from zero, cdist loses digits to rounding
        distances = torch.cdist(self.measures[part] - centre, other.measures - centre)
        counts = distances.square_().neg_().exp_()
        same_first, same_last, same_first_ending, same_last_ending = (
            self.spellings[:, part, None] == other.spellings[:, None]
        )
        return (
            0.26 * counts
            + same_last * (0.08 + 0.18 * first + 0.17 * counts + 0.065 * same_first_ending)
            + same_first * (0.012 + 0.014 * last + 0.016 * counts)
            + last * (0.023 + 0.05 * first + 0.045 * counts)
            + first * (0.011 + 0.017 * counts)
            + same_last_ending * (0.01 + 0.025 * same_first_ending)
        )


def _closeness(vectors: Tensor, others: Tensor, sharpness: float) -> Tensor:
    """Give exp(sharpness × (cosine − 1)), or zero where either word is unknown."""
    closeness = (vectors @ others.T).sub_(1).mul_(sharpness).exp_()
    return closeness.mul_(vectors.any(1)[:, None]).mul_(others.any(1))


def describe_pairs(space: Space, pairs: Pairs, scales: np.ndarray) -> PhraseKernel:
    """Look phrases up in `space`. `scales` has the spread of each measure in training."""
    words = space.finder.find(pairs)
    rows, is_known = (torch.tensor(a.T, device=space.device) for a in (words.rows, words.is_known))
    spellings = [
        [zlib.crc32(pair[side][start:].encode(errors="replace")) for pair in pairs]
        for start in (0, -_ENDING_LETTERS)
        for side in (0, 1)
    ]
    measures = measure_pairs(space, pairs) * _RELEVANCE / np.where(scales > 1e-6, scales, np.inf)
    return PhraseKernel(
        space.table[rows] * is_known[..., None],
        torch.tensor(spellings, device=space.device),
        torch.as_tensor(measures, device=space.device).float(),
    )


def measure_pairs(space: Space, pairs: Pairs) -> np.ndarray:
    """Give each phrase's counts, tags and cosines, as (phrases, measures)."""
    words = space.finder.find(pairs)
    first, last = space.table[torch.tensor(words.rows.T, device=space.device)]
    observed, is_observed = stored_phrases(space, words.rows)
    cosines = torch.stack([(first * last).sum(1), (observed * last).sum(1)]).cpu().numpy()
    counts = np.where(words.terms >= 0, space.vocabulary.counts[words.terms], 0)
    together = [
        space.patterns[name](*words.terms.T) if name in space.patterns else np.zeros(len(pairs))
        for name in KIND_PATTERNS
    ]
    columns = [np.log1p(counts), words.is_known[:, 1], words.is_adjective, words.is_plural[:, 1]]
    return np.column_stack([*columns, cosines[0], is_observed, cosines[1], *np.log1p(together)])
