"""A Hugging Face encoder beneath the recursive network, fine-tuned with it."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn

from npbracket.common.encoder import load_encoder

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_SHARE_WITHOUT_SENTENCES = 0.65  # of training batches, as users often give the phrase alone


class WordEncoder(nn.Module):
    """Gives each word of a phrase a state, and each pair of its words their mutual attention."""

    def __init__(self, source: str, depth: float, context_words: int) -> None:
        super().__init__()
        self.tokeniser, self.model = load_encoder(source, depth, attn_implementation="eager")
        self.model.float()
        self.context_words = context_words
        config = self.model.config
        self.layer_count: int = config.num_hidden_layers
        self.state_size: int = config.hidden_size
        self.attention_size: int = 2 * config.num_attention_heads * self.layer_count

    def freeze(self, share: float) -> None:
        """Fine-tune only the layers above the lowest `share`. The embeddings always stay fixed."""
        for name, weights in self.model.named_parameters():
            layer = _LAYER_NUMBER.search(f".{name}")
            weights.requires_grad_(bool(layer and int(layer[1]) >= round(share * self.layer_count)))

    def forward(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]
    ) -> tuple[Tensor, Tensor]:
        """Return states (phrases, words, size) and attention (phrases, pairs, size)."""
        if self.training and torch.rand((), device="cpu") < _SHARE_WITHOUT_SENTENCES:
            sentences = [None] * len(phrases)
        texts, spans = zip(*map(self._in_context, phrases, sentences), strict=True)
        tokens = self.tokeniser(
            list(texts),
            padding=True,
            truncation=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets, words = tokens.pop("offset_mapping")[:, None], torch.tensor(spans)[:, :, None]
        pieces = (offsets[..., 1] > words[..., 0]) & (offsets[..., 0] < words[..., 1])
        pieces = pieces.float().to(self.model.device, non_blocking=True)
        tokens = {name: ids.to(pieces.device, non_blocking=True) for name, ids in tokens.items()}
        outputs = self.model(**tokens, output_attentions=True)

        means = pieces / pieces.sum(2, keepdim=True).clamp(min=1)
        attention = means[:, None] @ torch.cat(outputs.attentions, 1) @ pieces.mT[:, None]
        length = len(phrases[0])
        later, earlier = torch.tril_indices(length, length, -1, device=pieces.device)
        both_ways = torch.cat([attention[..., later, earlier], attention[..., earlier, later]], 1)
        return means @ outputs.last_hidden_state, (both_ways.mT + 1e-3).sqrt()

    def _in_context(
        self, words: Sequence[str], sentence: str | None
    ) -> tuple[str, list[tuple[int, int]]]:
        """Return the phrase among its sentence's nearest words, and each word's characters."""
        before, after, phrase = " ", "", " ".join(words)
        spaced = " ".join((sentence or "").split())
        if self.context_words and (start := _find(phrase, spaced)) >= 0:
            reach = self.context_words + 1
            before += " ".join(spaced[:start].split(" ")[-reach:])
            after = " ".join(spaced[start + len(phrase) :].split(" ")[:reach])
        starts = accumulate((len(word) + 1 for word in words), initial=len(before))
        spans = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
        return f"{before}{phrase}{after}", spans

    def write(self, folder: Path) -> None:
        """Save the layers in use and the tokeniser, as a folder that can be given as `source`."""
        self.model.save_pretrained(folder)
        self.tokeniser.save_pretrained(folder)


def _find(phrase: str, sentence: str) -> int:
    found = re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", sentence, re.I) if sentence else None
    return found.start() if found else -1
