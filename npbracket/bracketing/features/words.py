"""Features of the three parts on their own."""

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, crossed
from npbracket.bracketing.features.triples import Triples


class Shape(FeatureSet):
    """Which parts are adjectives, plurals, or longer than a word."""

    columns = (
        *crossed("ab", ["is_adjective"]),
        *crossed("ab", ["is_plural"]),
        *crossed("abc", ["is_long"]),
    )

    def __call__(self, triples: Triples) -> list[Tensor]:
        words, is_long = triples.words, np.diff(triples.bounds) > 1
        return [triples.tensor(words.is_adjective[:, :2], words.is_plural[:, :2], is_long)]


class Vectors(FeatureSet):
    """The vectors of a, b and c."""

    def column_names(self, count: int) -> tuple[str, ...]:
        return crossed("abc", [str(dimension) for dimension in range(count // 3)])

    def __call__(self, triples: Triples) -> list[Tensor]:
        # Roots even out the few large values of a sparse vector.
        joined = torch.cat([part.vectors for part in triples.parts], 1)
        return [joined.sign() * joined.abs().sqrt()]
