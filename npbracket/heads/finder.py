"""The `combined` head finder: a weighted sum of signals that are measured on plain text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from npbracket import assets
from npbracket.common.artifacts import (
    TIGHTLY,
    Arrays,
    nest,
    pack_strings,
    read_artifact,
    replacing,
    unnest,
    unpack_strings,
    write_artifact,
)
from npbracket.common.cache import fingerprint
from npbracket.common.tensors import CPU, chunks, resolve_device
from npbracket.corpus.corpus import Corpus
from npbracket.errors import NpbracketError
from npbracket.heads.classes import WordClasses, induce_classes, measure_signals
from npbracket.heads.induction import ArcWeights, induce, ordered_pairs
from npbracket.heads.lexical import LexicalEvidence, gather_evidence
from npbracket.heads.settings import (
    CONTENT,
    CONTENT_FACTORS,
    FUNCTION,
    SIGNAL_WEIGHTS,
    TIMES,
    HeadSettings,
)
from npbracket.heads.text import FormStream

KIND = "heads"
_EVIDENCE = "lexical"


@dataclass(frozen=True, eq=False, repr=False)
class SignalFinder:
    """Finds the head of a word pair, and the tree of a sentence, with no tags and no grammar."""

    classes: WordClasses
    signals: Tensor
    """The class signals, as (clusterings, signals, first word's class, second word's class)."""
    weights: np.ndarray
    """One for each of `signal_names`."""
    arc_weights: ArcWeights
    lexical: LexicalEvidence | None = None
    """Only a finder of content heads has this."""
    signal_names: Sequence[str] = tuple(SIGNAL_WEIGHTS)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.convention} heads, {len(self.classes.forms):,} words)"

    @property
    def convention(self) -> str:
        """`function` if prepositions and auxiliaries are heads, or else `content`."""
        return CONTENT if self.lexical else FUNCTION

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        extra_text: Sequence[Sequence[str]],
        settings: HeadSettings,
        device: torch.device = CPU,
        seed: int = 0,
    ) -> Self:
        """Learn from the words of `corpus` and of the sentences in `extra_text`."""
        text = FormStream(corpus, extra_text, settings.vocabulary)
        key = fingerprint(text.key, settings.classes, settings.clusterings, seed)

        def build_classes(folder: Path) -> None:
            classes = induce_classes(text, settings.classes, settings.clusterings, device, seed)
            signals = measure_signals(text, classes.table, settings.classes)
            arrays = nest("classes", classes.to_arrays()) | {"signals": signals}
            write_artifact(folder, KIND, {}, arrays)

        def build_evidence(folder: Path) -> None:
            classes = WordClasses.from_arrays(unnest("classes", arrays))
            evidence = gather_evidence(text, classes, device, seed)
            write_artifact(folder, _EVIDENCE, {}, evidence.to_arrays())

        with read_artifact(corpus.cache.stage(KIND, key, build_classes), KIND) as (_, arrays):
            arrays["weights"] = np.array([*settings.signal_weights.values()], float)
            arrays["arc_weights"] = np.array(settings.arc_weights, float)
        if settings.convention == CONTENT:
            folder = corpus.cache.stage(_EVIDENCE, key, build_evidence)
            with read_artifact(folder, _EVIDENCE) as (_, evidence):
                arrays |= nest(_EVIDENCE, evidence)
            arrays["signal_names"] = pack_strings([*settings.signal_weights])
        return cls.from_arrays(arrays, device)

    def score_pairs(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """Score pairs of words in sentence order. Above zero, the first word is the head."""
        return self.score_signals(firsts, seconds) @ self.weights

    def score_signals(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """Give the unweighted value of each of `signal_names` for each pair: (pairs, signals)."""
        if len(firsts) != len(seconds):
            raise NpbracketError(
                f"There are {len(firsts)} first words and {len(seconds)} second words. "
                "Give one of each for every pair."
            )
        factors = dict(zip(SIGNAL_WEIGHTS, self._class_signals(firsts, seconds).T, strict=True))
        if self.lexical:
            factors["constant"] = np.ones(len(firsts))
            factors |= self.lexical.of_pairs(*map(self.classes.forms.ids, (firsts, seconds)))
            for side, words in (("first", firsts), ("second", seconds)):
                traits = self.lexical.of_words(self.classes, words)
                factors |= {f"{side}_{name}": values for name, values in traits.items()}
        return np.column_stack(
            [math.prod(factors[part] for part in name.split(TIMES)) for name in self.signal_names]
        )

    def _class_signals(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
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
        """Give the position of each word's head, counted from 0, and -1 for the root."""
        return self.parse_all([words], projective)[0]

    def parse_all(
        self, sentences: Sequence[Sequence[str]], projective: bool = True
    ) -> list[list[int]]:
        """Find each sentence's best tree under the pair scores, as `parse` gives one."""
        scores = self.score_pairs(*ordered_pairs(sentences))
        priors = self.word_priors(sentences)
        return induce([*map(len, sentences)], scores, self.arc_weights, projective, priors)

    def word_priors(self, sentences: Sequence[Sequence[str]]) -> np.ndarray | None:
        """Give the `priors` that `induce` takes. Only a finder of content heads has any."""
        return self.lexical.priors(self.classes, sentences) if self.lexical else None

    def to_arrays(self) -> Arrays:
        arrays = nest("classes", self.classes.to_arrays()) | {
            "signals": self.signals.cpu().numpy(),
            "weights": self.weights,
            "arc_weights": np.array(self.arc_weights),
        }
        if self.lexical:
            arrays |= nest(_EVIDENCE, self.lexical.to_arrays())
            arrays["signal_names"] = pack_strings(self.signal_names)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: torch.device = CPU) -> Self:
        classes = WordClasses.from_arrays(unnest("classes", arrays))
        lexical, names = None, list(SIGNAL_WEIGHTS)
        if evidence := unnest(_EVIDENCE, arrays):
            lexical = LexicalEvidence.from_arrays(evidence, device)
            names = unpack_strings(arrays["signal_names"])
        signals = torch.tensor(arrays["signals"], device=device)
        size = signals.shape[-1]
        if (
            signals.shape != (len(classes.table), len(SIGNAL_WEIGHTS), size, size)
            or classes.table.max() >= size
            or arrays["weights"].shape != (len(names),)
            or not {*TIMES.join(names).split(TIMES)} <= {*CONTENT_FACTORS}
            or (lexical and lexical.traits.shape[1] != classes.table.shape[1])
        ):
            raise ValueError("the word classes, signals and weights do not fit together")
        arc_weights = ArcWeights(*arrays["arc_weights"].tolist())
        return cls(classes, signals, arrays["weights"], arc_weights, lexical, names)

    def save(self, path: Path | str, compact: bool = False) -> None:
        """Save as a folder that can be moved. `compact` compresses it, and loses nothing."""
        with replacing(Path(path).expanduser(), KIND) as folder:
            write_artifact(folder, KIND, {}, self.to_arrays(), TIGHTLY if compact else 0)

    @classmethod
    def load(cls, path: Path | str | None = None, device: torch.device | str = CPU) -> Self:
        """Open a saved finder, or by default the bundled finder of content heads."""
        folder = Path(path).expanduser() if path else assets.HEAD_FINDER
        with read_artifact(folder, KIND) as (_, arrays):
            return cls.from_arrays(arrays, resolve_device(device))
