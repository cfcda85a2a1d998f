"""Running a trained network over many phrases, in batches that suit their length."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.inputs import Inputs
from npbracket.bracketing.recursive.network import Network, Scores
from npbracket.common.progress import progress
from npbracket.space.space import Space

_SPLITS_AT_ONCE = {"cpu": 1 << 14, "cuda": 1 << 20}
_MOST_PHRASES_AT_ONCE = {"cpu": 512, "cuda": 1 << 14}
_ENCODED_AT_ONCE = {"cpu": 48, "cuda": 512}


@torch.no_grad()
def predict_scores(network: Network, space: Space, inputs: Inputs) -> Scores:
    """Return the calibrated scores of any number of phrases of one length, two words or more."""
    order = np.arange(len(inputs))
    if network.encoder:  # like lengths together, so that little is padding
        order = np.argsort([sum(map(len, words)) for words in inputs.phrases], kind="stable")
    parts = [network(batch, space.table) for batch in _batches(network, inputs, order)]
    places = torch.as_tensor(order.argsort(), device=space.device)
    splits, head_is_left = (torch.cat(own, 1)[:, places] for own in zip(*parts, strict=True))
    return Scores(splits / network.temperature, head_is_left)


def _batches(network: Network, inputs: Inputs, order: np.ndarray) -> Iterator[Inputs]:
    device = inputs.rows.device
    most = (_ENCODED_AT_ONCE if network.encoder else _MOST_PHRASES_AT_ONCE)[device.type]
    size = min(most, _SPLITS_AT_ONCE[device.type] // len(chart_of(inputs.length, device).splits))
    index = torch.as_tensor(order, device=device)
    starts: Sequence[int] = range(0, len(order), size)
    for start in progress(starts, "Bracketing") if len(starts) > 8 else starts:
        yield inputs.take(order[start : start + size].tolist(), index[start : start + size])
