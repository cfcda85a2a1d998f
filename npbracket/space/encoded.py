"""Vectors of words and phrases from a pretrained encoder, which reads each as a text of its own."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from npbracket.common.cache import Cache, fingerprint
from npbracket.common.encoder import encoder_fingerprint, load_encoder
from npbracket.common.progress import progress
from npbracket.common.tensors import unit
from npbracket.language.tagger import word_of
from npbracket.space.settings import SpaceSettings

log = logging.getLogger(__name__)

_BATCH_SIZES = {"cpu": 256, "cuda": 2048}


def encoder_vectors(
    keys: Sequence[str],
    phrases: np.ndarray,
    settings: SpaceSettings,
    cache: Cache,
    device: torch.device,
) -> Tensor:
    """Encode every word and then every phrase (a pair of rows of `keys`), or reuse the cache's."""
    words = [word_of(key) for key in keys]
    texts = words + [f"{words[modifier]} {words[head]}" for modifier, head in phrases.tolist()]
    tokeniser, model = load_encoder(settings.model)

    def build(folder: Path) -> None:
        log.info("Encoding %d words and %d phrases.", len(words), len(phrases))
        vectors = mean_states(texts, tokeniser, model.to(device, torch.float32).eval(), device)
        save_file({"vectors": _narrowed(vectors, settings.dimensions)}, folder / "vectors")

    key = fingerprint(
        encoder_fingerprint(tokeniser, model), texts, settings.dimensions, device.type
    )
    return load_file(cache.stage("encoded", key, build) / "vectors")["vectors"].to(device)


@torch.no_grad()
def mean_states(texts: list[str], tokeniser: Any, model: Any, device: torch.device) -> Tensor:
    """Average the last layer over each text's tokens, as sentence-transformers does."""
    ids = tokeniser(texts, truncation=True)["input_ids"]
    lengths, size = np.array([len(tokens) for tokens in ids]), _BATCH_SIZES[device.type]
    # The texts of a batch have one length, so that nothing is padded.
    alike = (np.flatnonzero(lengths == length) for length in np.unique(lengths[lengths > 0]))
    batches = [batch for rows in alike for batch in np.split(rows, range(size, len(rows), size))]
    vectors = torch.zeros(len(texts), model.config.hidden_size, device=device)
    for batch in progress(batches, "Encoding"):
        tokens = torch.tensor([ids[row] for row in batch], device=device)
        states = model(input_ids=tokens, attention_mask=torch.ones_like(tokens)).last_hidden_state
        vectors[batch.tolist()] = unit(states.mean(1))
    return vectors


def _narrowed(vectors: Tensor, dimensions: int) -> Tensor:
    """Project onto the leading singular directions, which keep the most of every dot product."""
    if dimensions >= vectors.shape[1]:
        return vectors
    _, directions = torch.linalg.eigh((vectors.T @ vectors).double())
    return vectors @ directions[:, -dimensions:].flip(1).to(vectors)
