"""Heads for any English text: by the bracketer for a noun phrase, and else from pair scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.special import logit

from npbracket.bracketing.bracketer import Bracketer, Bracketing, as_texts
from npbracket.common.tensors import CPU
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError
from npbracket.heads.finder import SignalFinder
from npbracket.heads.induction import check_length
from npbracket.heads.output import Heads, split_words

BRACKETER = "bracketer"
_DOUBT_WEIGHT = 0.5  # chosen on EWT's verb-object and modifier-noun pairs


@dataclass(frozen=True, eq=False, repr=False)
class HeadFinder(SignalFinder):
    """Finds the head of a phrase or sentence, and the word on which each other word depends.

    `HeadFinder.load()` needs no training. The bundled bracketer answers for noun phrases, and a
    finder of content heads for all other text. Only that finder gives `score_pairs`.

    >>> finder = HeadFinder.load()
    >>> [(found.head, found.source) for found in finder.find(["olive oil", "eat the fish"])]
    [('oil', 'bracketer'), ('eat', 'content finder')]
    >>> finder.parse(["a", "cup", "of", "tea"])
    [1, -1, 3, 1]
    """

    bracketer: Bracketer | None = None
    """It answers for noun phrases. A finder that was trained or saved has none."""

    @classmethod
    def load(cls, path: Path | str | None = None, device: torch.device | str = CPU) -> Self:
        """Open a saved head finder, which then answers alone, or by default the bundled models.

        The folder of a saved bracketer takes the bundled bracketer's place.
        """
        if path and not Path(path, "model.json").expanduser().is_file():
            return super().load(path, device)
        return replace(super().load(None, device), bracketer=Bracketer.load(path, str(device)))

    def find(self, texts: Iterable[str] | str, projective: bool = True) -> list[Heads]:
        """Return the heads of each text, in order. One with no answer gets a `problem`.

        Unless `projective`, the arcs of text that is no noun phrase may cross.
        """
        given = as_texts(texts)
        answers, sentences = self._noun_phrases(given), {}
        for number, text in enumerate(given):
            if number not in answers:
                try:
                    check_length(words := split_words(text))
                    sentences[number] = words
                except NpbracketError as error:
                    answers[number] = Heads(text, problem=str(error))
        trees = super().parse_all([*sentences.values()], projective)
        for (number, words), arcs in zip(sentences.items(), trees, strict=True):
            answers[number] = Heads(given[number], words, arcs, f"{self.convention} finder")
        return [answers[number] for number in range(len(given))]

    def parse_all(
        self, sentences: Sequence[Sequence[str]], projective: bool = True
    ) -> list[list[int]]:
        """Give each word's head in each list of words, as `parse` does for one."""
        trees = super().parse_all(sentences, projective)
        for number, answer in self._noun_phrases([*map(" ".join, sentences)]).items():
            if len(answer.words) == len(sentences[number]):
                trees[number] = answer.arcs
        return trees

    def _noun_phrases(self, texts: list[str]) -> dict[int, Heads]:
        """Return the bracketer's answers for those texts that it takes for noun phrases."""
        if not self.bracketer:
            return {}
        odds = logit(self.bracketer.noun_phrase_probabilities(texts))
        numbers = np.flatnonzero(odds >= _DOUBT_WEIGHT * self._doubts(texts)).tolist()
        answers = self.bracketer.bracket([texts[n] for n in numbers])
        return {n: _heads(a) for n, a in zip(numbers, answers, strict=True) if a.arcs}

    def _doubts(self, texts: list[str]) -> np.ndarray:
        """Give the evidence that a text of two words is headed by its first, as "cut costs" is."""
        pairs = {n: words for n, text in enumerate(texts) if len(words := text.split()) == 2}
        doubts = np.zeros(len(texts))
        doubts[[*pairs]] = self.score_pairs(*([w[side] for w in pairs.values()] for side in (0, 1)))
        return doubts.clip(min=0)


def _heads(answer: Bracketing) -> Heads:
    """Put the determiners, which stand outside the bracketer's arcs, under the head."""
    determiners = answer.determiners
    arcs = [answer.arcs.index(ROOT)] * len(determiners) + [*answer.arcs]
    return Heads(
        answer.phrase,
        [word.rstrip(",;") or word for word in (*determiners, *answer.words)],
        [arc if arc == ROOT else arc + len(determiners) for arc in arcs],
        BRACKETER,
    )
