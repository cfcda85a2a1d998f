"""A small network that tells noun phrases from sentences and other text, by their words alone."""

import torch
from torch import Tensor, nn

from npbracket.bracketing.recursive.context import ContextLayer
from npbracket.bracketing.recursive.inputs import WordInputs
from npbracket.bracketing.recursive.spelling import SpellingLayer

_FORM_DIMENSIONS, _WIDTH = 48, 32
_DROPOUT, _SHARE_OF_WORDS_HIDDEN = 0.2, 0.1


class NounPhraseDetector(nn.Module):
    """Gives the log odds that some words, without their determiners, are one noun phrase."""

    def __init__(self) -> None:
        super().__init__()
        self.spelling = SpellingLayer(2 * _WIDTH, _FORM_DIMENSIONS)
        self.context = ContextLayer(_WIDTH)
        self.verdict = nn.Linear(2 * _WIDTH, 1)

    def forward(self, inputs: WordInputs) -> Tensor:
        forms = inputs.detector_forms
        if self.training and inputs.length > 1:  # a lone word that is unknown is most often junk
            forms = forms * (torch.rand_like(forms, dtype=torch.float32) > _SHARE_OF_WORDS_HIDDEN)
        words = self._dropped(self.spelling(inputs.buckets, forms, inputs.traits).relu())
        return self.verdict(self._dropped(self.context.read(words.transpose(0, 1)).amax(0)))[:, 0]

    def _dropped(self, values: Tensor) -> Tensor:
        return nn.functional.dropout(values, _DROPOUT) if self.training else values
