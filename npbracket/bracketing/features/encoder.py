"""Features from frozen pretrained encoders: attention between the words, and their states."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, Resources
from npbracket.bracketing.features.triples import Triples
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import Cache
from npbracket.common.encoder import EncoderSettings
from npbracket.common.progress import progress
from npbracket.common.stages import learnt_stage
from npbracket.common.word_encoder import Context, WordEncoder, around, file_checksums
from npbracket.space.space import Space

DEFAULT_ENCODER = "google-bert/bert-base-uncased"

_KIND = "encoder"
_CONTEXT_CHARACTERS = 120  # on each side of the phrase
_FEWEST_CACHED = 32  # or a model in use would leave an entry for every question
_FROM, _TO = [0, 1, 1, 2, 0, 2], [1, 0, 2, 1, 2, 0]


def _checksums(folder: Path) -> dict[str, int]:
    encoders = (path for path in folder.iterdir() if path.is_dir())
    return {f"{e.name}/{name}": own for e in encoders for name, own in file_checksums(e).items()}


def _context(words: Sequence[str], sentence: str | None) -> Context:
    before, after = around(words, sentence) or ("the ", " .")
    return before[-_CONTEXT_CHARACTERS:], after[:_CONTEXT_CHARACTERS]


class EncoderFeatures(FeatureSet):
    """The attention between a, b and c, and their states, in each frozen encoder."""

    _cache: Cache | None = None

    def __call__(self, triples: Triples) -> list[Tensor]:
        return [block for encoder in self._encoders for block in self._cached(encoder, triples)]

    def prepare(self, resources: Resources) -> None:
        models, self._cache = resources.encoder.models or [DEFAULT_ENCODER], resources.cache
        self._settings = settings = dataclasses.replace(resources.encoder, models=models)
        encoders = [WordEncoder(source, settings.depth, settings.revision) for source in models]
        self._adopt(encoders, resources.space)

    def write(self, folder: Path) -> None:
        for number, encoder in enumerate(self._encoders):
            encoder.write(folder / str(number))
        settings = dataclasses.asdict(self._settings) | {"files": _checksums(folder)}
        write_artifact(folder, _KIND, settings, {})

    def read(self, folder: Path, space: Space) -> None:
        with read_artifact(folder, _KIND) as (settings, _):
            if settings.pop("files") != _checksums(folder):
                raise ValueError("an encoder's file is missing, cut short or altered")
            self._settings = EncoderSettings(**settings)
        numbers = range(len(self._settings.models or ()))
        self._adopt([WordEncoder(str(folder.absolute() / str(n))) for n in numbers], space)

    def _adopt(self, encoders: list[WordEncoder], space: Space) -> None:
        dtype = torch.bfloat16 if self._settings.half_precision else torch.float32
        self._encoders = [encoder.to(space.device, dtype) for encoder in encoders]

    def _cached(self, encoder: WordEncoder, triples: Triples) -> list[Tensor]:
        sentences = [s if self._settings.use_sentences else None for s in triples.sentences]
        if self._cache is None or len(triples.phrases) < _FEWEST_CACHED:
            return self._encode(encoder, triples, sentences)

        def build(folder: Path) -> None:
            attention, states = self._encode(encoder, triples, sentences)
            save_file({"attention": attention, "states": states}, folder / "features")

        code = [EncoderFeatures, WordEncoder]
        inputs, device = [encoder.fingerprint(), triples.phrases, sentences], triples.space.device
        with learnt_stage(
            self._cache, "encodings", build, code=code, inputs=inputs, device=device.type
        ) as folder:
            saved = load_file(folder / "features", str(device))
        return [saved["attention"], saved["states"]]

    def _encode(
        self, encoder: WordEncoder, triples: Triples, sentences: list[str | None]
    ) -> list[Tensor]:
        phrases, size = triples.phrases, self._settings.batch_size
        # Every phrase has the same decisions, so the first one's head positions serve for all.
        heads = torch.as_tensor(
            triples.head_positions[triples.owners == 0], device=triples.space.device
        )
        tokens = encoder.tokenise(phrases, map(_context, phrases, sentences))
        order = np.argsort(tokens.counts)  # so that little is padding
        attentions, states = [], []
        for batch in progress(np.split(order, range(size, len(order), size)), "Encoding"):
            own = tokens.take(batch, torch.as_tensor(batch, device=heads.device))
            state, attention = encoder(own, triples.length)
            attention = attention.permute(0, 2, 3, 1)
            attentions.append(attention[:, heads[:, _FROM], heads[:, _TO]].flatten(2).sqrt())
            states.append(state[:, heads].flatten(2))
        places = torch.as_tensor(np.argsort(order), device=triples.space.device)
        return [torch.cat(parts)[places].flatten(0, 1) for parts in (attentions, states)]
