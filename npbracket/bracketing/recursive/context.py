"""The BiLSTM that reads a phrase's words, in both the network and the detector."""

from typing import Any

import torch
from torch import Tensor, nn

_FEWEST_FOR_ONEDNN = 16  # it lays the weights out afresh in each call, which a small batch feels


class ContextLayer(nn.LSTM):
    """Maps vectors of (words, phrases, 2 × width) to the same shape, reading both ways."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, bidirectional=True)

    def read(self, words: Tensor) -> Tensor:
        onednn: Any = torch.backends.mkldnn
        if not (words.is_cpu and words.shape[1] < _FEWEST_FOR_ONEDNN and onednn.enabled):
            return self(words)[0]
        try:
            onednn.enabled = False
            return self(words)[0]
        finally:
            onednn.enabled = True
