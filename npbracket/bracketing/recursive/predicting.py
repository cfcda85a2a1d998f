"""Running a trained network over many phrases, in batches that suit the device."""

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.recursive.inputs import Inputs, Words
from npbracket.bracketing.recursive.network import Network, Scores
from npbracket.common.precision import mixed_precision
from npbracket.common.tensors import chunks
from npbracket.language.phrase import by_length

_TOKENS_AT_ONCE = {"cpu": 1536, "cuda": 1 << 15}


def batch_positions(
    phrases: Sequence[Words], network: Network, device: torch.device, trees: int = 1
) -> list[list[int]]:
    """Group the positions of phrases of one length, as many as the device should take at once."""
    batches = []
    for length, positions in by_length(phrases).items():
        floats = 4 * network.shape.width * (comb(length + 1, 3) + 2 * length) * (1 + trees // 20)
        batches += [positions[part] for part in chunks(len(positions), floats, device)]
    return batches


@torch.no_grad()
def predict_scores(
    network: Network, space_table: Tensor, inputs: Inputs, penalties: Tensor | None = None
) -> Scores:
    """Return the scores of one batch before any temperature. An encoder takes it in parts."""
    if not (network.encoder and inputs.tokens):
        return network(inputs, space_table, penalties)
    device, parts = space_table.device, []
    order = inputs.tokens.counts.argsort(kind="stable")
    index = torch.as_tensor(order, device=device)
    with mixed_precision(device, network.encoder.design.mixed_precision):
        for part in _token_batches(inputs.tokens.counts[order], _TOKENS_AT_ONCE[device.type]):
            own = None if penalties is None else penalties[:, index[part]]
            parts.append(network(inputs.take(order[part], index[part]), space_table, own))
    return Scores(*(torch.cat(own, 1)[:, index.argsort()] for own in zip(*parts, strict=True)))


def _token_batches(counts: np.ndarray, budget: int) -> Iterator[slice]:
    """Cut ascending token counts into runs that stay within the budget, and are little padded."""
    start = 0
    while start < len(counts):
        rest = counts[start : start + budget]
        padded = rest * np.arange(1, len(rest) + 1)
        fits = (padded <= budget) & (padded - rest.cumsum() <= budget // 32)
        yield slice(start, start := start + max(1, int(fits.sum())))
