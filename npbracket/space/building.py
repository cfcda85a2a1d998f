"""The vectors of a corpus's words and phrases, of any kind, from which a `Space` is assembled."""

import logging
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import fingerprint
from npbracket.corpus.corpus import Corpus
from npbracket.space.counted import CountedRows, count_rows, reduce_counts
from npbracket.space.encoded import encoder_vectors
from npbracket.space.rows import Rows, choose_rows
from npbracket.space.settings import COUNTS, ENCODER, SGNS, SpaceSettings
from npbracket.space.skipgram import skipgram_vectors

log = logging.getLogger(__name__)

_KIND = "space"
_ARRAY_NAMES = ("vectors.values", "targets", "phrases", "phrase_vectors.values")


class Built(NamedTuple):
    """The fields of a `Space` that are not the corpus's own. Its words are the commonest terms."""

    vectors: Tensor
    targets: Tensor
    phrases: Tensor
    phrase_vectors: Tensor


def build_vectors(corpus: Corpus, settings: SpaceSettings, device: torch.device) -> Built:
    """Give a corpus's words and phrases their vectors, or reuse the cache's."""
    if settings.kind == ENCODER:
        rows = choose_rows(corpus, settings)
        keys = corpus.vocabulary.terms[: rows.word_count]
        return _split(rows, encoder_vectors(keys, rows.phrases, settings, corpus.cache, device))

    def build(folder: Path) -> None:
        rows = (count_rows if settings.kind == COUNTS else choose_rows)(corpus, settings)
        log.info("Fitting a space to %d words and %d phrases.", rows.word_count, len(rows.phrases))
        if isinstance(rows, CountedRows):
            vectors = reduce_counts(rows, settings, device)
        else:
            vectors = torch.from_numpy(skipgram_vectors(corpus, rows, settings, folder))
        arrays = (tensor.cpu().numpy() for tensor in _split(rows, vectors))
        write_artifact(folder, _KIND, {}, dict(zip(_ARRAY_NAMES, arrays, strict=True)))

    # A GPU rounds otherwise than a CPU does. gensim uses none.
    rounding = [] if device.type == "cpu" or settings.kind == SGNS else [device.type]
    key = fingerprint(corpus.key, settings.in_use(), *rounding)
    with read_artifact(corpus.cache.stage(_KIND, key, build), _KIND) as (_, arrays):
        return Built(*(torch.as_tensor(arrays[name], device=device) for name in _ARRAY_NAMES))


def _split(rows: Rows, vectors: Tensor) -> Built:
    return Built(
        vectors=vectors[: rows.word_count].float(),
        targets=torch.as_tensor(rows.targets, device=vectors.device),
        phrases=torch.as_tensor(rows.phrases, device=vectors.device),
        phrase_vectors=vectors[rows.word_count :].float(),
    )
