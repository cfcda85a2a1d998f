"""Word vectors, observed phrase vectors and corpus counts."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from npbracket import assets
from npbracket.corpus.patterns import PatternCounts
from npbracket.corpus.tagger import ADJECTIVE, is_term, tag_of, term_of
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.limits import MAX_VECTOR_DIMENSIONS
from npbracket.space.words import WordFinder
from npbracket.storage.artifacts import (
    Arrays,
    nest,
    pack_strings,
    read_artifact,
    replacing,
    unnest,
    unpack_strings,
    write_artifact,
)
from npbracket.tensors import chunks, resolve_device, unit

_KIND = "space"


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    keys: list[str]
    """The name of each row of `vectors`: a term such as `oil-n`, or an imported word."""
    vectors: Tensor
    targets: Tensor
    """The rows that the basis was fitted on, among which neighbours are sought."""
    phrases: Tensor
    """(modifier row, head row) of each row of `phrase_vectors`."""
    phrase_vectors: Tensor
    vocabulary: Vocabulary
    patterns: dict[str, PatternCounts]

    def __repr__(self) -> str:
        sizes = len(self.keys), len(self.phrases), self.dimensions
        return "Space({:,} words, {:,} phrases, {} dimensions)".format(*sizes)

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1]

    @property
    def device(self) -> torch.device:
        return self.vectors.device

    @cached_property
    def finder(self) -> WordFinder:
        return WordFinder(self.keys, self.vocabulary)

    @cached_property
    def is_adjective(self) -> Tensor:
        tags = [tag_of(key if is_term(key) else term_of(key)) for key in self.keys]
        return torch.tensor([tag == ADJECTIVE for tag in tags], device=self.device)

    @cached_property
    def table(self) -> Tensor:
        """Unit vectors for `Words.rows`: every word, then the mean noun and the mean adjective."""
        words = unit(self.vectors)
        kinds = torch.stack([~self.is_adjective, self.is_adjective]).to(words)
        return torch.cat([words, unit(kinds @ words)])

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{self.vocabulary.token_count} {self.keys}".encode())
        for tensor in (self.vectors, self.targets, self.phrases, self.phrase_vectors):
            digest.update(tensor.cpu().contiguous().numpy().data)
        return digest.hexdigest()

    def nearest(self, vectors: Tensor, count: int = 10) -> tuple[Tensor, Tensor]:
        """The cosines and rows of the target words nearest to each unit vector."""
        candidates = self._target_vectors
        found = [
            (vectors[chunk] @ candidates.T).topk(min(count, len(candidates)))
            for chunk in chunks(len(vectors), len(candidates), self.device)
        ]
        cosines, places = (torch.cat(parts) for parts in zip(*found, strict=True))
        return cosines, self.targets[places]

    @cached_property
    def _target_vectors(self) -> Tensor:
        return self.table[self.targets]

    def shuffled(self, seed: int) -> "Space":
        """A control: adjectives swap vectors among themselves, and so do the other words."""
        order, is_adjective = np.arange(len(self.keys)), self.is_adjective.cpu().numpy()
        random = np.random.default_rng(seed)
        for kind in (is_adjective, ~is_adjective):
            order[kind] = random.permutation(order[kind])
        return replace(self, vectors=self.vectors[torch.as_tensor(order, device=self.device)])

    def without_phrases(self) -> "Space":
        return replace(self, phrases=self.phrases[:0], phrase_vectors=self.phrase_vectors[:0])

    def save(self, path: Path | str, compact: bool = False) -> None:
        """Save as a folder. `compact` rounds vectors to a byte a value, and compresses."""
        with replacing(Path(path).expanduser(), _KIND) as folder:
            self.write(folder, compact)

    def write(self, folder: Path, compact: bool = False) -> None:
        arrays = {
            "keys": pack_strings(self.keys),
            "targets": self.targets.cpu().numpy(),
            "phrases": self.phrases.cpu().numpy(),
            **nest("vectors", _vector_arrays(self.vectors, compact)),
            **nest("phrase_vectors", _vector_arrays(self.phrase_vectors, compact)),
            **nest("vocabulary", self.vocabulary.to_arrays()),
        }
        for name, counts in self.patterns.items():
            arrays |= nest(f"patterns.{name}", counts.to_arrays())
        write_artifact(folder, _KIND, {"patterns": list(self.patterns)}, arrays, compress=compact)

    @classmethod
    def load(cls, path: Path | str | None = None, device: str | torch.device = "cpu") -> "Space":
        """A saved space, a saved model's space, or by default the bundled one."""
        folder = Path(path).expanduser() if path else assets.SPACE
        if (folder / "model.json").is_file():
            folder /= _KIND
        device = resolve_device(device)
        with read_artifact(folder, _KIND) as (settings, arrays):
            space = cls(
                unpack_strings(arrays["keys"]),
                _vectors(unnest("vectors", arrays), device),
                torch.tensor(arrays["targets"], device=device),
                torch.tensor(arrays["phrases"], device=device),
                _vectors(unnest("phrase_vectors", arrays), device),
                Vocabulary.from_arrays(unnest("vocabulary", arrays)),
                {
                    name: PatternCounts.from_arrays(unnest(f"patterns.{name}", arrays))
                    for name in settings["patterns"]
                },
            )
            _check_parts_fit(space)
            return space


def _check_parts_fit(space: Space) -> None:
    words, phrases, dimensions = len(space.keys), len(space.phrases), space.dimensions
    shapes = [tuple(part.shape) for part in (space.vectors, space.phrases, space.phrase_vectors)]
    if shapes != [(words, dimensions), (phrases, 2), (phrases, dimensions)]:
        raise ValueError(f"{words} keys for vectors, phrases and phrase vectors of {shapes}")
    if not words or not 0 < dimensions <= MAX_VECTOR_DIMENSIONS:
        raise ValueError(f"it declares {words} words of {dimensions:,} dimensions")
    rows = torch.cat([space.targets, space.phrases.flatten()])
    if not len(space.targets) or rows.min() < 0 or rows.max() >= words:
        raise ValueError("its targets or phrases are not among its words")


def _vector_arrays(vectors: Tensor, compact: bool) -> Arrays:
    if not compact:
        return {"values": vectors.cpu().numpy()}
    steps = vectors.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
    levels = (vectors / steps).round().to(torch.int8)
    return {"values": levels.cpu().numpy(), "steps": steps.cpu().numpy()}


def _vectors(arrays: Arrays, device: torch.device) -> Tensor:
    values = arrays["values"]
    steps = arrays["steps"].reshape(len(values), 1) if "steps" in arrays else np.float32(1)
    return torch.as_tensor(values.reshape(len(values), values.shape[1]) * steps, device=device)
