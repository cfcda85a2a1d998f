"""The bracketer that answers with a recursive network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import Ranking
from npbracket.bracketing.recursive import saving
from npbracket.bracketing.recursive.answers import arcs_of, split, tree_of
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.detector import Screen
from npbracket.bracketing.recursive.inputs import Inputs, describe
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.predicting import predict_scores
from npbracket.bracketing.recursive.spelling import spell
from npbracket.common.artifacts import Arrays, nest, unnest
from npbracket.common.tensors import module_arrays
from npbracket.composition.composer import Composer
from npbracket.language.phrase import Phrase, by_length
from npbracket.language.tree import OUTSIDE
from npbracket.space.space import Space

_LEAST_LIKE_A_NOUN_PHRASE = 0.003  # the screen's probability, below which there is no tree
_NO_NOUN_PHRASE = "not a noun phrase: it reads as a sentence or as part of one"
_PHRASES_AT_ONCE = 1 << 13

Ranked = list[tuple[int, float]]
"""The codes of a phrase's best trees, with their probabilities."""


@dataclass(frozen=True, repr=False)
class RecursiveModel:
    """Brackets noun phrases of every kind, with a composition that was learnt end to end."""

    family: ClassVar[str] = "recursive"
    phrases: ClassVar[str] = "all"

    space: Space
    composer: Composer
    network: Network
    screen: Screen | None = None
    learnt: LearntPhrases | None = None

    def __str__(self) -> str:
        return f"recursive, {self.network.composition_name}"

    @property
    def design(self) -> dict[str, Any]:
        return {
            "composition": self.network.composition_spec | {"name": self.network.composition_name}
        }

    def split(self, text: str, sentence: str | None = None) -> Phrase:
        return split(text, sentence)

    def noun_phrase_probabilities(self, phrases: Sequence[Phrase]) -> np.ndarray:
        return self._screened([phrase.words for phrase in phrases])

    def compose(self, phrases: Sequence[Phrase]) -> np.ndarray:
        raise NotImplementedError

    def _screened(self, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        return self.screen.probabilities(phrases) if self.screen else np.ones(len(phrases))

    def rank(
        self, phrases: Sequence[Phrase], count: int, are_noun_phrases: bool = False
    ) -> list[Ranking]:
        chances = (
            [1.0] * len(phrases)
            if are_noun_phrases
            else self.noun_phrase_probabilities(phrases).tolist()
        )
        words = [
            p.words if c >= _LEAST_LIKE_A_NOUN_PHRASE else ()
            for p, c in zip(phrases, chances, strict=True)
        ]
        rankings = [Ranking(problem=_NO_NOUN_PHRASE)] * len(phrases)
        for length, positions in by_length(words).items():
            if not length:
                continue
            own = [words[n] for n in positions], [phrases[n].sentence for n in positions]
            inputs = describe(self.space, self.network.spelling, *own)
            readings = zip(
                self._best_trees(inputs, count),
                inputs.is_conjunction.tolist(),
                self._are_unknown(inputs),
                strict=True,
            )
            for n, ((ranked, arcs), conjunctions, flags) in zip(positions, readings, strict=True):
                unknown = [spell(word).bare for word in compress(words[n], flags)]
                trust = min(1, 2 * chances[n])
                if 2 * len(unknown) > length > 1:
                    trust *= (length - len(unknown) + 0.5) / (length + 0.5)
                trees = [(tree_of(code, (*conjunctions,))[0], trust * p) for code, p in ranked]
                rankings[n] = Ranking(trees, arcs, unknown)
        return rankings

    def _best_trees(self, inputs: Inputs, count: int) -> Iterator[tuple[Ranked, tuple[int, ...]]]:
        """Yield each phrase's best trees, and the head arcs of the very best."""
        if inputs.length == 1:
            yield from [([(0, 1.0)], (OUTSIDE,))] * len(inputs)
            return
        chart = chart_of(inputs.length, self.space.device)
        scores = predict_scores(self.network, self.space, inputs)
        size = max(1, _PHRASES_AT_ONCE // (count * inputs.length))
        for splits, heads in zip(*(part.split(size, 1) for part in scores), strict=True):
            codes, chances = (values.tolist() for values in chart.best(splits, count))
            for own, own_chances, is_left in zip(
                codes, chances, (heads.T > 0).tolist(), strict=True
            ):
                ranked = [tree for tree in zip(own, own_chances, strict=True) if tree[1] != 0]
                sides = tuple([is_left[number] for number in chart.split_numbers(own[0])])
                yield ranked, arcs_of(own[0], sides)

    def _are_unknown(self, inputs: Inputs) -> list[list[bool]]:
        """Which words are in neither the space nor the table of forms. Numbers count as known."""
        is_known = (inputs.measures[..., 0] > 0) | self.network.spelling.knows(inputs.spelling_ids)
        return (~is_known).tolist()

    def write(self, folder: Path, compact: bool = False) -> tuple[dict[str, Any], Arrays]:
        """Write the networks and the composer into `folder`. The caller saves the space.

        `compact` rounds the weights to half precision.
        """
        network_settings, arrays = saving.write_network(self.network, folder)
        arrays = nest("network", arrays)
        arrays |= nest("screen", module_arrays(self.screen)) if self.screen else {}
        if compact:
            arrays = {k: a.astype(np.float16) if a.dtype == "f4" else a for k, a in arrays.items()}
        arrays |= nest("composer", module_arrays(self.composer))
        arrays |= nest("learnt", self.learnt.to_arrays()) if self.learnt else {}
        settings = {"composition": self.composer.spec, "network": network_settings}
        return settings, arrays

    @classmethod
    def read(cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space) -> Self:
        """Make the model from what `write` saved. `Bracketer.load` calls this."""
        composer = Composer(settings["composition"], space.dimensions)
        screen = unnest("screen", arrays)
        return cls(
            space,
            saving.restored(composer, unnest("composer", arrays), space.device),
            network=saving.read_network(
                folder, settings["network"], unnest("network", arrays), space
            ),
            screen=saving.restored(Screen(), screen, space.device) if screen else None,
            learnt=LearntPhrases.from_arrays(unnest("learnt", arrays)),
        )
