"""The `combined` head finder: a weighted sum of signals over induced word classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from npbracket.corpus.corpus import Corpus
from npbracket.errors import NpbracketError
from npbracket.heads.classes import WordClasses, induce_classes
from npbracket.heads.induction import ArcWeights, induce, ordered_pairs
from npbracket.heads.settings import SIGNAL_WEIGHTS, HeadSettings
from npbracket.heads.signals import measure_signals
from npbracket.heads.text import FormStream
from npbracket.storage.artifacts import (
    Arrays,
    nest,
    read_artifact,
    replacing,
    unnest,
    write_artifact,
)
from npbracket.storage.cache import fingerprint
from npbracket.tensors import CPU, chunks, resolve_device

KIND = "heads"


@dataclass(frozen=True, eq=False)
class HeadFinder:
    classes: WordClasses
    signals: Tensor
    """(clusterings, signals, first word's class, second word's class)"""
    weights: np.ndarray
    arc_weights: ArcWeights

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        extra_text: Sequence[Sequence[str]],
        settings: HeadSettings,
        device: torch.device = CPU,
        seed: int = 0,
    ) -> "HeadFinder":
        """Learn from the words of `corpus` and of the sentences in `extra_text`."""
        text = FormStream(corpus, extra_text, settings.vocabulary)

        def build(folder: Path) -> None:
            classes = induce_classes(text, settings.classes, settings.clusterings, device, seed)
            signals = measure_signals(text, classes.table, settings.classes)
            arrays = nest("classes", classes.to_arrays()) | {"signals": signals}
            write_artifact(folder, KIND, {}, arrays)

        key = fingerprint(text.key, settings.classes, settings.clusterings, seed)
        weights = {
            "weights": np.array([settings.weights.get(name, 0) for name in SIGNAL_WEIGHTS], float),
            "arc_weights": np.array([getattr(settings, n) for n in ArcWeights._fields], float),
        }
        with read_artifact(corpus.cache.stage(KIND, key, build), KIND) as (_, arrays):
            return cls.from_arrays(arrays | weights, device)

    def score_pairs(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """Positive where the first word is the head. The words are in sentence order."""
        return self.score_signals(firsts, seconds) @ self.weights

    def score_signals(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """(pairs, signals), before weighting."""
        if len(firsts) != len(seconds):
            raise NpbracketError(
                f"There are {len(firsts)} first words and {len(seconds)} second words. "
                "Give one of each for every pair."
            )
        tables = self.signals
        first, second = (
            torch.as_tensor(self.classes.of(list(words)), device=tables.device)
            for words in (firsts, seconds)
        )
        clustering = torch.arange(len(tables), device=tables.device)[:, None]
        values = [
            tables[clustering, :, first[:, part], second[:, part]].mean(0)
            for part in chunks(len(firsts), len(tables) * tables.shape[1], tables.device)
        ]
        return torch.cat(values).cpu().numpy()

    def parse(self, words: Sequence[str], projective: bool = True) -> list[int]:
        """The position of each word's head, from 0, and -1 for the root."""
        scores = self.score_pairs(*ordered_pairs([words]))
        return induce([len(words)], scores, self.arc_weights, projective)[0]

    def to_arrays(self) -> Arrays:
        return nest("classes", self.classes.to_arrays()) | {
            "signals": self.signals.cpu().numpy(),
            "weights": self.weights,
            "arc_weights": np.array(self.arc_weights),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: torch.device = CPU) -> "HeadFinder":
        classes = WordClasses.from_arrays(unnest("classes", arrays))
        signals = torch.tensor(arrays["signals"], device=device)
        size = signals.shape[-1]
        expected = (len(classes.table), len(arrays["weights"]), size, size)
        if signals.shape != expected or classes.table.max() >= size:
            raise ValueError("the word classes, signals and weights do not fit together")
        arc_weights = ArcWeights(*arrays["arc_weights"].tolist())
        return cls(classes, signals, arrays["weights"], arc_weights)

    def save(self, path: Path | str) -> None:
        with replacing(Path(path).expanduser(), KIND) as folder:
            write_artifact(folder, KIND, {}, self.to_arrays())

    @classmethod
    def load(cls, path: Path | str, device: torch.device | str = CPU) -> "HeadFinder":
        with read_artifact(Path(path).expanduser(), KIND) as (_, arrays):
            return cls.from_arrays(arrays, resolve_device(device))
