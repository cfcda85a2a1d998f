"""A small network that tells noun phrases from sentences and other text, by their words alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.bracketing.recursive.inputs import Words, number_words, unshouted
from npbracket.bracketing.recursive.spelling import SpellingLayer
from npbracket.common.progress import progress
from npbracket.language.phrase import by_length

_FORM_DIMENSIONS, _WIDTH = 48, 32
_BATCH, _LEARNING_RATE = 128, 0.005
_SHARE_OF_WORDS_HIDDEN = 0.1


class Screen(nn.Module):
    """Gives the probability that some words, without their determiners, are one noun phrase."""

    def __init__(self) -> None:
        super().__init__()
        self.spelling = SpellingLayer(2 * _WIDTH, _FORM_DIMENSIONS)
        self.context = nn.LSTM(2 * _WIDTH, _WIDTH, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.2)
        self.verdict = nn.Linear(2 * _WIDTH, 1)

    def forward(self, ids: Tensor, traits: Tensor) -> Tensor:
        """Return the log odds for a batch of texts of one length."""
        is_kept = torch.ones(ids.shape[:2], dtype=torch.bool, device=ids.device)
        if self.training:
            is_kept = torch.rand(is_kept.shape, device=ids.device) > _SHARE_OF_WORDS_HIDDEN
        words = self.dropout(self.spelling(ids, traits, is_kept).relu())
        return self.verdict(self.dropout(self.context(words)[0].amax(1)))[:, 0]

    @torch.no_grad()
    def probabilities(self, texts: Sequence[Words]) -> np.ndarray:
        """Judge texts of any lengths. A single word always passes."""
        chances = np.ones(len(texts))
        for length, positions in by_length(texts).items():
            if length > 1:
                parts = (t.split(4 * _BATCH) for t in self._describe([texts[n] for n in positions]))
                logits = torch.cat([self(*part) for part in zip(*parts, strict=True)])
                chances[positions] = logits.sigmoid().cpu().numpy()
        return chances

    def fit(self, texts: Sequence[Words], is_noun_phrase: Sequence[bool], epochs: int) -> "Screen":
        """Learn from texts of two or more words. The caller seeds torch."""
        labels = torch.tensor(is_noun_phrase, device=self.verdict.weight.device).float()
        groups = [
            (*self._describe([texts[n] for n in positions]), labels[positions])
            for positions in by_length(texts).values()
        ]
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        self.train()
        for epoch in progress(range(epochs), "Training the screen"):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - epoch / epochs)
            batches = [
                (g, rows) for g in groups for rows in torch.randperm(len(g[0])).split(_BATCH)
            ]
            for number in torch.randperm(len(batches)).tolist():
                group, rows = batches[number]
                ids, traits, wanted = (tensor[rows] for tensor in group)
                optimiser.zero_grad()
                nn.functional.binary_cross_entropy_with_logits(self(ids, traits), wanted).backward()
                optimiser.step()
        return self.eval()

    def _describe(self, texts: Sequence[Words]) -> list[Tensor]:
        words, places = number_words([unshouted(text) for text in texts])
        device = self.verdict.weight.device
        return [torch.as_tensor(a[places], device=device) for a in self.spelling.describe(words)]
