"""A Hugging Face encoder, read word by word."""

import logging
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor

from npbracket.errors import NpbracketError, needs_extra
from npbracket.limits import MAX_ENCODER_LAYERS
from npbracket.storage.cache import fingerprint

_CONTEXT_CHARACTERS = 120  # on each side of the phrase


def _fetch(loader: str, source: str, **options: Any) -> Any:
    """Through one of transformers' Auto classes, and without running code from the source."""
    with needs_extra("encoder"):
        import transformers
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for client in ("httpx", "httpx2"):  # the hub's client, by version; it logs every request
        logging.getLogger(client).setLevel(logging.WARNING)
    source = str(Path(source).expanduser()) if source.startswith("~") else source
    try:
        return getattr(transformers, loader).from_pretrained(
            source, trust_remote_code=False, **options
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise NpbracketError(
            f"Cannot load the encoder {source}: {str(error).splitlines()[0]} "
            "encoder.models takes Hugging Face names, or folders with safetensors weights."
        ) from None


def encoder_config(source: str) -> Any:
    config = _fetch("AutoConfig", source)
    if not 0 < getattr(config, "num_hidden_layers", 0) <= MAX_ENCODER_LAYERS:
        raise NpbracketError(f"{source} is no encoder of 1 to {MAX_ENCODER_LAYERS} layers.")
    return config


class PretrainedEncoder:
    def __init__(
        self, source: str, device: torch.device, depth: float = 1, half_precision: bool = False
    ) -> None:
        """Only the share `depth` of the layers is loaded."""
        config = encoder_config(source)
        config.num_hidden_layers = max(1, round(config.num_hidden_layers * depth))
        model = _fetch(
            "AutoModel", source, config=config, use_safetensors=True, attn_implementation="eager"
        )
        self._tokeniser = _fetch("AutoTokenizer", source)
        self._tokeniser.pad_token = self._tokeniser.pad_token or self._tokeniser.eos_token
        self.model = model.to(device, torch.bfloat16 if half_precision else torch.float32).eval()
        self.model.requires_grad_(False)
        self.device = device

    @cached_property
    def fingerprint(self) -> str:
        # A checkpoint without a pooler gets a random one, which is never used.
        used = (w for name, w in self.model.named_parameters() if not name.startswith("pooler"))
        sums = [weights.flatten()[::97].double().cpu().numpy().sum() for weights in used]
        return fingerprint(sums, str(self.model.dtype))

    def token_counts(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]
    ) -> list[int]:
        texts = [text for text, _ in map(_in_context, phrases, sentences)]
        return [len(ids) for ids in self._tokeniser(texts)["input_ids"]]

    def __call__(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]
    ) -> tuple[Tensor, Tensor]:
        """Attention (phrases, from word, to word, heads) and states (phrases, words, width)."""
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
        return torch.cat(attention, 1).permute(
            0, 2, 3, 1
        ), means @ outputs.last_hidden_state.float()

    def write(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokeniser.save_pretrained(folder)


def _in_context(words: Sequence[str], sentence: str | None) -> tuple[str, list[tuple[int, int]]]:
    """The phrase in its sentence, or else in "the ... .", with each word's character span."""
    before, after = "the ", " ."
    pattern = r"\s+".join(map(re.escape, words))
    if sentence and (found := re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE)):
        before = sentence[: found.start()][-_CONTEXT_CHARACTERS:]
        after = sentence[found.end() :][:_CONTEXT_CHARACTERS]
    starts = accumulate((len(word) + 1 for word in words), initial=len(before))
    spans = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    return f"{before}{' '.join(words)}{after}", spans
