"""Building a space of any kind, from a corpus or from the words and phrases of a saved one."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from npbracket.common.cache import Cache, fingerprint
from npbracket.common.tensors import CPU
from npbracket.corpus.corpus import Corpus
from npbracket.errors import NpbracketError
from npbracket.space.counted import CountedRows, count_rows, reduce_counts, weighted_targets
from npbracket.space.encoded import encoder_vectors
from npbracket.space.rows import Rows, choose_rows
from npbracket.space.settings import COUNTS, ENCODER, SGNS, VECTOR_SETTINGS, SpaceSettings
from npbracket.space.skipgram import skipgram_vectors
from npbracket.space.space import Space

__all__ = [
    "CountedRows",
    "SpaceSettings",
    "build_space",
    "count_rows",
    "load_space",
    "weighted_targets",
]

log = logging.getLogger(__name__)


def build_space(
    corpus: Corpus,
    settings: SpaceSettings,
    device: torch.device = CPU,
    patterns: Iterable[str] = (),
) -> Space:
    """Build a corpus's space, or reuse the cache's.

    Whatever its kind, it has the counts of adjacent pairs and of any further `patterns`.
    """
    make = _encoded_space if settings.kind == ENCODER else _fitted_space
    return replace(make(corpus, settings, device), patterns=corpus.patterns(patterns))


def load_space(
    path: Path | str | None, settings: SpaceSettings, cache: Cache, device: torch.device = CPU
) -> Space:
    """Load a saved space, or the bundled one. An encoder in `settings` gives it new vectors."""
    usable = ("kind", *VECTOR_SETTINGS[ENCODER]) if settings.kind == ENCODER else ()
    if needless := settings.changed(apart_from=usable):
        raise NpbracketError(
            f"space.{needless[0]}={getattr(settings, needless[0])} says how to build a space from "
            "text. Set corpus.path too."
        )
    space = Space.load(path, device)
    if settings.kind != ENCODER:
        return space
    vectors = encoder_vectors(space.keys, space.phrases.cpu().numpy(), settings, cache, device)
    words, phrases = vectors.split([len(space.keys), len(space.phrases)])
    return replace(space, vectors=words, phrase_vectors=phrases)


def _encoded_space(corpus: Corpus, settings: SpaceSettings, device: torch.device) -> Space:
    rows = choose_rows(corpus, settings)
    keys = corpus.vocabulary.terms[: rows.word_count]
    vectors = encoder_vectors(keys, rows.phrases, settings, corpus.cache, device)
    return _assemble(corpus, rows, vectors)


def _fitted_space(corpus: Corpus, settings: SpaceSettings, device: torch.device) -> Space:
    def build(folder: Path) -> None:
        rows = (count_rows if settings.kind == COUNTS else choose_rows)(corpus, settings)
        log.info("Fitting a space to %d words and %d phrases.", rows.word_count, len(rows.phrases))
        if isinstance(rows, CountedRows):
            vectors = reduce_counts(rows, settings, device)
        else:
            vectors = torch.from_numpy(skipgram_vectors(corpus, rows, settings, folder))
        _assemble(corpus, rows, vectors).write(folder)

    # A GPU rounds otherwise than a CPU does. gensim uses none.
    rounding = [] if device.type == "cpu" or settings.kind == SGNS else [device.type]
    key = fingerprint(corpus.key, settings.in_use(), *rounding)
    return Space.load(corpus.cache.stage("space", key, build), device)


def _assemble(corpus: Corpus, rows: Rows, vectors: Tensor) -> Space:
    return Space(
        corpus.vocabulary.terms[: rows.word_count],
        vectors[: rows.word_count],
        torch.as_tensor(rows.targets, device=vectors.device),
        torch.as_tensor(rows.phrases, device=vectors.device),
        vectors[rows.word_count :],
        corpus.vocabulary,
        patterns={},
    )
