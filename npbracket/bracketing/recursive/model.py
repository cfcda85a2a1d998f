"""The recursive family's model: a network that ranks trees, and a detector of noun phrases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.charts import arcs_of, tree_of
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import Ranking
from npbracket.bracketing.recursive import saving
from npbracket.bracketing.recursive.chart import FORBIDDEN, chart_of
from npbracket.bracketing.recursive.detector import NounPhraseDetector
from npbracket.bracketing.recursive.inputs import Inputs, Reader, WordInputs
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.predicting import batch_positions, predict_scores
from npbracket.bracketing.recursive.text import split_text, without_marks
from npbracket.common.artifacts import Arrays, nest, unnest
from npbracket.common.progress import progress
from npbracket.common.tensors import module_arrays, unit
from npbracket.composition.composer import Composer
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree
from npbracket.space.space import Space

_LEAST_LIKE_A_NOUN_PHRASE = 0.003  # the detector's probability, below which there is no tree
_NO_NOUN_PHRASE = Ranking(problem="not a noun phrase: it reads as a sentence or as part of one")
_TRUST_IN_AN_UNKNOWN_WORD = 0.15
_MOST_WORDS_KEPT = 1 << 18


@dataclass(frozen=True, repr=False)
class RecursiveModel:
    """Brackets noun phrases of every kind, with a composition that was learnt end to end."""

    family: ClassVar[str] = "recursive"
    phrases: ClassVar[str] = "all"

    space: Space
    composer: Composer
    """The paper's weighted addition. The composition that was learnt is `network.composition`."""
    network: Network
    detector: NounPhraseDetector | None = None
    learnt: LearntPhrases | None = None
    judges_single_words: bool = True
    """Whether the detector has learnt from single words. If not, each of them passes."""
    reads_no: bool = False
    """Whether the network has learnt phrases like "no fly zone". If not, "no" is a determiner."""

    def __str__(self) -> str:
        encoder = ", encoder" if self.network.encoder else ""
        return f"recursive, {self.network.shape.composition['name']}{encoder}"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the words that were looked up out of a pickle."""
        return {name: value for name, value in vars(self).items() if name != "reader"}

    @property
    def design(self) -> dict[str, Any]:
        design: dict[str, Any] = {"composition": self.network.shape.composition}
        if (encoder := self.network.encoder) and encoder.design.revision:
            design["encoder"] = encoder.design.source
        return design

    @cached_property
    def reader(self) -> Reader:
        """What turns phrases into the inputs of both networks."""
        detector_spelling = self.detector.spelling if self.detector else None
        return Reader(self.space, self.network.spelling, detector_spelling, self.network.encoder)

    def split(self, text: str, sentence: str | None = None) -> Phrase:
        return split_text(text, sentence, self.reads_no)

    @torch.inference_mode()
    def rank(
        self, phrases: Sequence[Phrase], count: int, are_noun_phrases: bool = False
    ) -> list[Ranking]:
        rankings = [_NO_NOUN_PHRASE] * len(phrases)
        for positions in self._batches(phrases, count):
            inputs = self._read([phrases[n] for n in positions])
            chances = np.ones(len(inputs)) if are_noun_phrases else self._detect(inputs)
            if len(kept := np.flatnonzero(chances >= _LEAST_LIKE_A_NOUN_PHRASE)) < len(inputs):
                if not len(kept):
                    continue
                inputs = inputs.take(kept, torch.as_tensor(kept, device=self.space.device))
                positions, chances = [positions[n] for n in kept], chances[kept]
            own = self._rank([phrases[n] for n in positions], inputs, chances, count)
            for position, ranking in zip(positions, own, strict=True):
                rankings[position] = ranking
        return rankings

    @torch.inference_mode()
    def noun_phrase_probabilities(self, phrases: Sequence[Phrase]) -> np.ndarray:
        probabilities = np.ones(len(phrases))
        for positions in self._batches(phrases):
            words = self.reader.read_words([phrases[n].words for n in positions])
            probabilities[positions] = self._detect(words)
        return probabilities

    def compose(self, phrases: Sequence[Phrase]) -> np.ndarray:
        vectors = np.zeros((len(phrases), self.network.shape.width), np.float32)
        for positions in self._batches(phrases):
            own = [phrases[n] for n in positions]
            inputs, penalties = self._read(own), self._penalties(own)
            splits, _, wholes = predict_scores(self.network, self.space.table, inputs, penalties)
            assert wholes is not None
            if inputs.length > 2:  # the topmost splits come last
                marginals = chart_of(inputs.length, self.space.device).marginals(splits)
                wholes = wholes * marginals[-len(wholes) :, :, None]
            vectors[positions] = unit(wholes.sum(0)).cpu().numpy()
        return vectors

    def _batches(self, phrases: Sequence[Phrase], trees: int = 1) -> Iterable[list[int]]:
        if len(self.reader.records) > _MOST_WORDS_KEPT:
            self.reader.records = {}
        words = [phrase.words for phrase in phrases]
        batches = batch_positions(words, self.network, self.space.device, trees)
        # Making a bar takes as long as a phrase does.
        return progress(batches, "Bracketing") if len(phrases) > 100 else batches

    def _read(self, phrases: Sequence[Phrase]) -> Inputs:
        return self.reader.read([p.words for p in phrases], [p.sentence for p in phrases])

    def _detect(self, inputs: WordInputs) -> np.ndarray:
        if self.detector is None or (inputs.length == 1 and not self.judges_single_words):
            return np.ones(len(inputs))
        chances = self.detector(inputs).sigmoid()
        if inputs.length == 1:  # any letters look like a noun, if nothing stands beside them
            chances = chances.where(inputs.is_known[:, 0] > 0, chances * _TRUST_IN_AN_UNKNOWN_WORD)
        return chances.cpu().numpy()

    def _penalties(self, phrases: Sequence[Phrase]) -> Tensor | None:
        """Return the scores that rule out the trees which would cut a phrase's own spans."""
        if not any(spans := [phrase.spans for phrase in phrases]):
            return None
        return 2 * FORBIDDEN * chart_of(len(phrases[0].words), self.space.device).crossing(spans)

    def _rank(
        self, phrases: list[Phrase], inputs: Inputs, noun_phrase_chances: np.ndarray, count: int
    ) -> Iterator[Ranking]:
        chart, length = chart_of(inputs.length, self.space.device), inputs.length
        splits, head_is_left, _ = predict_scores(self.network, self.space.table, inputs)
        if (penalties := self._penalties(phrases)) is not None:
            splits = splits + penalties
        codes, chances = chart.best(splits / self.network.temperature, count)
        is_known = inputs.is_known.cpu().numpy()
        known = is_known.sum(1)
        # The chart's probabilities assume a noun phrase of words that the model knows.
        trust = np.minimum(1, 2 * noun_phrase_chances)
        if length > 1:
            trust = trust * np.where(2 * known < length, (known + 0.5) / (length + 0.5), 1)
        # Whole columns go through cached functions, as a loop would take longer than the network.
        bests = codes[:, 0].tolist()
        numbers = np.array([*map(chart.split_numbers, bests)], np.intp)
        are_left = np.take_along_axis((head_is_left.T > 0).cpu().numpy(), numbers, 1)
        conjunctions = _tuples(inputs.is_conjunction.bool().cpu().numpy())
        columns = [
            zip(map(tree_of, own_codes, conjunctions), own_chances, strict=True)
            for own_codes, own_chances in zip(
                codes.T.tolist(), (chances.T.cpu().numpy() * trust).tolist(), strict=True
            )
        ]
        trees: Iterable[Sequence[tuple[Tree, float]]] = zip(*columns, strict=True)
        if count > 1:
            trees = ([tree for tree in own if tree[1] != 0] for own in trees)
        unknown: list[Sequence[str]] = [()] * len(phrases)
        for n in np.flatnonzero(known < length).tolist():
            unknown[n] = [*map(without_marks, compress(phrases[n].words, is_known[n] == 0))]
        return map(Ranking, trees, map(arcs_of, bests, _tuples(are_left)), unknown)

    def write(self, folder: Path) -> tuple[dict[str, Any], Arrays]:
        settings, arrays = saving.write_network(self.network, folder)
        arrays = nest("network", arrays) | nest("composer", module_arrays(self.composer))
        if self.detector:
            arrays |= nest("detector", module_arrays(self.detector))
        if self.learnt:
            arrays |= nest("learnt", self.learnt.to_arrays())
        settings["composition"] = self.composer.spec
        settings["judges_single_words"] = self.judges_single_words
        settings["reads_no"] = self.reads_no
        return settings, arrays

    @classmethod
    def read(cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space) -> Self:
        composer = Composer(settings["composition"], space.dimensions)
        return cls(
            space,
            composer=saving.restored(composer, unnest("composer", arrays), space.device),
            network=saving.read_network(folder, settings, unnest("network", arrays), space),
            detector=read_detector(arrays, space.device),
            learnt=LearntPhrases.from_arrays(unnest("learnt", arrays)),
            judges_single_words=settings["judges_single_words"],
            reads_no=settings["reads_no"],
        )


def read_detector(arrays: Arrays, device: torch.device) -> NounPhraseDetector | None:
    """Return the detector among a saved model's arrays, if it has one."""
    own = unnest("detector", arrays)
    return saving.restored(NounPhraseDetector(), own, device) if own else None


def _tuples(rows: np.ndarray) -> list[tuple[bool, ...]]:
    return [*map(tuple, rows.tolist())]
