"""Features from frozen pretrained encoders: attention between the words, and their states."""

import dataclasses
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from npbracket.bracketing.features.base import EncoderSettings, FeatureSet, Resources
from npbracket.bracketing.features.pretrained import PretrainedEncoder
from npbracket.bracketing.features.triples import Triples
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import Cache
from npbracket.common.progress import progress
from npbracket.common.stages import learnt_stage
from npbracket.common.writing import checksum
from npbracket.space.space import Space

_KIND = "encoder"
_FEWEST_CACHED = 32  # or a model in use would leave an entry for every question
_FROM, _TO = [0, 1, 1, 2, 0, 2], [1, 0, 2, 1, 2, 0]


def _checksums(folder: Path) -> dict[str, int]:
    return {f"{file.parent.name}/{file.name}": checksum(file) for file in folder.glob("*/[!.]*")}


class EncoderFeatures(FeatureSet):
    """The attention between a, b and c, and their states, in each frozen encoder."""

    _cache: Cache | None = None

    def __call__(self, triples: Triples) -> list[Tensor]:
        return [block for encoder in self._encoders for block in self._cached(encoder, triples)]

    def prepare(self, resources: Resources) -> None:
        self._settings, self._cache = resources.encoder, resources.cache
        self._open(self._settings.models, resources.space, self._settings.depth)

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
        sources = [str(folder.absolute() / str(n)) for n in range(len(self._settings.models))]
        self._open(sources, space, depth=1)  # only the layers in use were saved

    def _open(self, sources: list[str], space: Space, depth: float) -> None:
        self._encoders = [
            PretrainedEncoder(source, space.device, depth, self._settings.half_precision)
            for source in sources
        ]

    def _cached(self, encoder: PretrainedEncoder, triples: Triples) -> list[Tensor]:
        sentences = [s if self._settings.use_sentences else None for s in triples.sentences]
        if self._cache is None or len(triples.phrases) < _FEWEST_CACHED:
            return self._encode(encoder, triples, sentences)

        def build(folder: Path) -> None:
            attention, states = self._encode(encoder, triples, sentences)
            save_file({"attention": attention, "states": states}, folder / "features")

        code = [EncoderFeatures, PretrainedEncoder]
        inputs, device = [encoder.fingerprint, triples.phrases, sentences], triples.space.device
        with learnt_stage(
            self._cache, "encodings", build, code=code, inputs=inputs, device=device.type
        ) as folder:
            saved = load_file(folder / "features", str(device))
        return [saved["attention"], saved["states"]]

    def _encode(
        self, encoder: PretrainedEncoder, triples: Triples, sentences: list[str | None]
    ) -> list[Tensor]:
        phrases, size = triples.phrases, self._settings.batch_size
        # Every phrase has the same decisions, so the first one's head positions serve for all.
        heads = torch.as_tensor(triples.head_positions[triples.owners == 0], device=encoder.device)
        order = np.argsort(encoder.token_counts(phrases, sentences))  # so that little is padding
        attentions, states = [], []
        for batch in progress(np.split(order, range(size, len(order), size)), "Encoding"):
            attention, state = encoder([phrases[n] for n in batch], [sentences[n] for n in batch])
            attentions.append(attention[:, heads[:, _FROM], heads[:, _TO]].flatten(2).sqrt())
            states.append(state[:, heads].flatten(2))
        places = torch.as_tensor(np.argsort(order), device=encoder.device)
        return [torch.cat(parts)[places].flatten(0, 1) for parts in (attentions, states)]
