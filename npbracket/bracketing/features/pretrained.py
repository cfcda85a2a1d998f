"""A Hugging Face encoder, read word by word."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor

from npbracket.common.encoder import encoder_config as encoder_config
from npbracket.common.encoder import encoder_fingerprint, load_encoder

_CONTEXT_CHARACTERS = 120  # on each side of the phrase


class PretrainedEncoder:
    """A frozen encoder that gives the attention between a phrase's words, and their states."""

    def __init__(
        self, source: str, device: torch.device, depth: float = 1, half_precision: bool = False
    ) -> None:
        """Load the share `depth` of the layers of `source`, a model's name or its folder."""
        self._tokeniser, model = load_encoder(source, depth, attn_implementation="eager")
        self.model = model.to(device, torch.bfloat16 if half_precision else torch.float32).eval()
        self.model.requires_grad_(False)
        self.device = device

    @cached_property
    def fingerprint(self) -> str:
        """A cache key that changes with the weights, the configuration or the vocabulary."""
        return encoder_fingerprint(self._tokeniser, self.model)

    def token_counts(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]
    ) -> list[int]:
        """Count the tokens that each phrase takes with its context."""
        texts = [text for text, _ in map(_in_context, phrases, sentences)]
        return [len(ids) for ids in self._tokeniser(texts)["input_ids"]]

    def __call__(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]
    ) -> tuple[Tensor, Tensor]:
        """Encode phrases of one length, each in its sentence if it has one.

        The results are the attention, of shape (phrases, from word, to word, heads of all layers),
        and the last layer's states, of shape (phrases, words, width).
        """
        texts, spans = zip(*map(_in_context, phrases, sentences), strict=True)
        inputs = self._tokeniser(
            list(texts),
            padding=True,
            truncation=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        ).to(self.device)
        offsets = inputs.pop("offset_mapping")[:, None]
        words = torch.tensor(spans, device=self.device)[:, :, None]
        pieces = ((offsets[..., 1] > words[..., 0]) & (offsets[..., 0] < words[..., 1])).float()
        means = pieces / pieces.sum(2, keepdim=True).clamp(min=1)
        outputs = self.model(**inputs, output_attentions=True)
        attention = [
            means[:, None] @ layer.float() @ pieces.mT[:, None] for layer in outputs.attentions
        ]
        states = means @ outputs.last_hidden_state.float()
        return torch.cat(attention, 1).permute(0, 2, 3, 1), states

    def write(self, folder: Path) -> None:
        """Save the layers in use and the tokeniser, so that `folder` can serve as a source."""
        self.model.save_pretrained(folder)
        self._tokeniser.save_pretrained(folder)


def _in_context(words: Sequence[str], sentence: str | None) -> tuple[str, list[tuple[int, int]]]:
    """Put a phrase in its sentence, or else in "the ... .", and find each word's span there."""
    before, after = "the ", " ."
    pattern = r"\s+".join(map(re.escape, words))
    if sentence and (found := re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE)):
        before = sentence[: found.start()][-_CONTEXT_CHARACTERS:]
        after = sentence[found.end() :][:_CONTEXT_CHARACTERS]
    starts = accumulate((len(word) + 1 for word in words), initial=len(before))
    spans = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    return f"{before}{' '.join(words)}{after}", spans
