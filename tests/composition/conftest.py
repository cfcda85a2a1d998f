import pytest
import torch

from npbracket.common.tensors import unit
from npbracket.composition import Constituent, Examples


@pytest.fixture
def examples_of():
    """Pairs of random unit words, observed as `rule(u, v, the modifier's row)` plus noise."""

    def make(rule, count=400, dimensions=4, modifiers=5, noise=0.0):
        generator = torch.Generator().manual_seed(0)
        table = unit(torch.randn(60, dimensions, generator=generator))
        left, right = (
            Constituent.of_words(table, torch.randint(most, (count,), generator=generator))
            for most in (modifiers, len(table))
        )
        observed = rule(left.vectors, right.vectors, left.head)
        errors = noise * torch.randn(observed.shape, generator=generator)
        return Examples(left, right, observed + errors)

    return make
