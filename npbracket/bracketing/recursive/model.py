"""The bracketer that answers with a recursive network."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from npbracket.bracketing.bracketer import Bracketer, Bracketing, read_request
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.paper.chart import decisions
from npbracket.bracketing.paper.training import by_length
from npbracket.bracketing.recursive import saving
from npbracket.bracketing.recursive.answers import Question, arcs_of, read_question, tree_of
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.detector import Screen
from npbracket.bracketing.recursive.inputs import Inputs, describe
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.predicting import predict_scores
from npbracket.bracketing.recursive.spelling import spell
from npbracket.common.artifacts import Arrays, nest, unnest, write_artifact
from npbracket.common.tensors import module_arrays
from npbracket.composition.composer import Composer
from npbracket.language.phrase import OUTSIDE
from npbracket.language.tree import BRACKETING_NAMES
from npbracket.space.space import Space

_LEAST_LIKE_A_NOUN_PHRASE = 0.003  # the screen's probability, below which there is no tree
_NO_NOUN_PHRASE = "not a noun phrase: it reads as a sentence or as part of one"
_PHRASES_AT_ONCE = 1 << 13

Ranked = list[tuple[int, float]]
"""The codes of a phrase's best trees, with their probabilities."""


@dataclass(frozen=True, repr=False)
class RecursiveBracketer(Bracketer):
    """A bracketer for noun phrases of every kind, which has learnt composition end to end.

    The bundled model is one. `composer` is the paper's weighted addition over `space`, which
    explanations use. The composition model that was learnt is `network.composition`.
    """

    features: Any = field(default_factory=dict, init=False)
    classifier: Any = field(default=None, init=False)
    coordinator: Any = field(default=None, init=False)
    network: Network = field(kw_only=True)
    screen: Screen | None = field(default=None, kw_only=True)
    """What keeps sentences and other text from getting a confident tree."""

    def __repr__(self) -> str:
        name = self.network.composition_name
        return f"RecursiveBracketer({name}{', encoder' * bool(self.network.encoder)})"

    @staticmethod
    def train(phrases: Any, space: Any = None, **settings: Any) -> "RecursiveBracketer":
        """Return a model that has learnt from a treebank or labelled list, or from a list of them.

        `space` is a `Space` or its folder, and by default the bundled one. The `settings` are named
        as in docs/recursive.md: `composition`, `init`, `limit`, `seed`, `device`, `cache_dir`, and
        dictionaries for `recursive`, `training`, `folds` and `encoder`. One part in `folds.count`
        is set aside to stop training and to calibrate the probabilities.
        """
        from npbracket.bracketing.recursive.trainer import RecursiveTrainer  # it imports this

        trainer = RecursiveTrainer(space, **settings)
        return trainer.train(trainer.split(phrases, has_test=False))[0]

    def bracket(
        self,
        phrases: Iterable[str] | str,
        sentences: Iterable[str | None] | None = None,
        k_best: int = 1,
    ) -> list[Bracketing]:
        """Return one answer for each phrase, in order, with up to `k_best` - 1 alternatives.

        A phrase that cannot be bracketed gets a `problem` and raises no error. A model with an
        encoder reads each phrase in its sentence, if `sentences` has one for it.
        """
        texts, contexts = read_request(phrases, sentences, k_best)
        parts = (slice(n, n + _PHRASES_AT_ONCE) for n in range(0, len(texts), _PHRASES_AT_ONCE))
        return [a for part in parts for a in self._answer(texts[part], contexts[part], k_best)]

    def noun_phrase_probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """Return how likely each text is to be one noun phrase, and not a sentence or the like."""
        questions = [read_question(text) for text in texts]
        words = [[] if question.problem else question.words for question in questions]
        return self._screened(words) * [not question.problem for question in questions]

    def log_odds(
        self,
        phrases: Sequence[Sequence[str]],
        tags: Sequence[str | None] = (),
        sentences: Sequence[str | None] = (),
    ) -> np.ndarray:
        """Return the log odds of (X Y) Z against X (Y Z), for phrases of one length given as words.

        There is a row for each phrase, and a column for every three neighbouring spans. Three
        words make one column. This model needs no `tags`.
        """
        if (length := len(phrases[0])) < 3:
            return np.zeros((len(phrases), 0))
        inputs = describe(self.space, self.network.spelling, phrases, sentences)
        scores = predict_scores(self.network, self.space, inputs).splits.cpu().numpy()
        numbers = chart_of(length, self.space.device).numbers
        rivals = [[(x, y, z), (x, z, e), (y, z, e), (x, y, e)] for x, y, z, e in decisions(length)]
        own = scores[np.array([[numbers[split] for split in splits] for splits in rivals])]
        return (own[:, :2].sum(1) - own[:, 2:].sum(1)).T

    def _screened(self, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        return self.screen.probabilities(phrases) if self.screen else np.ones(len(phrases))

    def _answer(
        self, texts: list[str], sentences: list[str | None], count: int
    ) -> list[Bracketing]:
        questions = [read_question(text) for text in texts]
        words = [[] if question.problem else question.words for question in questions]
        chances = self._screened(words).tolist()
        words = [
            w if p >= _LEAST_LIKE_A_NOUN_PHRASE else [] for w, p in zip(words, chances, strict=True)
        ]
        answers: dict[int, Bracketing] = {}
        for length, positions in by_length(words).items():
            if not length:
                for n in positions:
                    problem = questions[n].problem or _NO_NOUN_PHRASE
                    answers[n] = Bracketing(texts[n], problem=problem)
                continue
            own = [words[n] for n in positions], [sentences[n] for n in positions]
            inputs = describe(self.space, self.network.spelling, *own)
            readings = zip(
                self._best_trees(inputs, count),
                inputs.is_conjunction.tolist(),
                self._are_unknown(inputs),
                strict=True,
            )
            for n, ((ranked, arcs), conjunctions, unknown) in zip(positions, readings, strict=True):
                answers[n] = _bracketing(
                    texts[n], questions[n], ranked, arcs, (*conjunctions,), unknown, chances[n]
                )
        return [answers[position] for position in range(len(texts))]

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

    def write(self, folder: Path, compact: bool = False) -> None:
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
        write_artifact(folder, "model", settings, arrays)

    @classmethod
    def read(
        cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space
    ) -> "RecursiveBracketer":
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


def _bracketing(
    text: str,
    question: Question,
    ranked: Ranked,
    arcs: tuple[int, ...],
    conjunctions: tuple[bool, ...],
    are_unknown: list[bool],
    noun_phrase_chance: float,
) -> Bracketing:
    determiners, words, _ = question
    unknown = [spell(word).bare for word in compress(words, are_unknown)]
    # The chart's probabilities assume a noun phrase of words that the model knows.
    trust = min(1, 2 * noun_phrase_chance)
    if 2 * len(unknown) > len(words) > 1:
        trust *= (len(words) - len(unknown) + 0.5) / (len(words) + 0.5)
    opening, closing = "".join([f"({word} " for word in determiners]), ")" * len(determiners)
    (shown, probability), *alternatives = [
        (opening + tree_of(code, conjunctions)[1].format(*words) + closing, trust * chance)
        for code, chance in ranked
    ]
    structure, head = tree_of(ranked[0][0], conjunctions)[0], arcs.index(OUTSIDE)
    side = BRACKETING_NAMES.get(structure)
    return Bracketing(
        *(text, shown, probability, unknown, side, None, alternatives, words, structure),
        head=words[head].rstrip(",;") or words[head],
        arcs=arcs,
    )
