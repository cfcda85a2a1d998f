"""Choosing the temperature at which a tree's probability is its chance of being right."""

from collections.abc import Sequence

import numpy as np
import torch

from npbracket.bracketing.recursive.chart import chart_of, splits_of
from npbracket.bracketing.recursive.inputs import describe
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.predicting import predict_scores
from npbracket.language.phrase import Phrase, by_length
from npbracket.space.space import Space

_FACTORS = np.geomspace(0.5, 16, 41)
_FEWEST_PHRASES = 40  # with fewer, the choice would be noise


def calibrate(network: Network, space: Space, phrases: Sequence[Phrase]) -> None:
    """Set the network's temperature by the log loss of its best trees on held-out phrases.

    A temperature changes no tree's rank.
    """
    if len(phrases) < _FEWEST_PHRASES:
        return
    losses = np.zeros(len(_FACTORS))
    for length, positions in by_length(phrase.words for phrase in phrases).items():
        own, chart = [phrases[n] for n in positions], chart_of(length, space.device)
        inputs = describe(
            space, network.spelling, [p.words for p in own], [p.sentence for p in own]
        )
        scores = predict_scores(network, space, inputs).splits
        codes, chances = chart.best(torch.cat([scores / factor for factor in _FACTORS], 1), 1)
        is_right = [
            phrase.spans <= {(start, end) for start, _, end in splits_of(code, length)}
            for phrase, code in zip(own, codes[: len(own), 0].tolist(), strict=True)
        ]
        stated = chances.view(len(_FACTORS), -1).cpu().numpy()
        losses -= np.log(np.where(is_right, stated, 1 - stated).clip(1e-3)).sum(1)
    network.temperature *= _FACTORS[losses.argmin()]
