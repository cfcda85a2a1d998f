"""Heads for any English text: by the bracketer for a noun phrase, and else from pair scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Self

import torch
from scipy.special import logit

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.bracketer import Bracketer, as_texts
from npbracket.bracketing.model import model_folder
from npbracket.common.tensors import CPU
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError
from npbracket.heads.finder import SignalFinder
from npbracket.heads.induction import check_length
from npbracket.heads.text import split_words

BRACKETER = "bracketer"
_VERB_WEIGHT = 0.5  # chosen on EWT's verb-object and modifier-noun pairs


@dataclass(frozen=True)
class Heads:
    """The dependency tree of one phrase or sentence. Without one, `problem` says why."""

    text: str
    words: list[str] = field(default_factory=list)
    arcs: list[int] = field(default_factory=list)
    """For each of `words`, the position of the word that it depends on, and -1 for the head."""
    source: str | None = None
    """What answered: the `bracketer`, a `content finder` or a `function finder`."""
    problem: str | None = None

    @property
    def head(self) -> str | None:
        """The word that heads the whole text."""
        return self.words[self.arcs.index(ROOT)] if self.arcs else None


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

        "large", or the folder of a saved bracketer, takes the bundled bracketer's place.
        """
        if not (model_folder(path) / "model.json").is_file():
            return super().load(path, device)
        return replace(super().load(None, device), bracketer=Bracketer.load(path, str(device)))

    def find(
        self,
        texts: Iterable[str] | str,
        projective: bool = True,
        *,
        sentences: Iterable[str | None] | None = None,
        noun_phrases: bool = False,
    ) -> list[Heads]:
        """Return the heads of each text, in order. One with no answer gets a `problem`.

        Unless `projective`, the arcs of text that is no noun phrase may cross. `sentences` and
        `noun_phrases` are as in `Bracketer.bracket`.
        """
        given = as_texts(texts)
        answers, others = self._noun_phrases(given, sentences, noun_phrases), {}
        for number, text in enumerate(given):
            if number not in answers:
                try:
                    check_length(words := split_words(text))
                    others[number] = words
                except NpbracketError as error:
                    answers[number] = Heads(text, problem=str(error))
        trees = super().parse_all([*others.values()], projective)
        for (number, words), arcs in zip(others.items(), trees, strict=True):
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

    def _noun_phrases(
        self,
        texts: list[str],
        sentences: Iterable[str | None] | None = None,
        are_noun_phrases: bool = False,
    ) -> dict[int, Heads]:
        """Return the bracketer's answers for the noun phrases: the texts that it gives a tree."""
        if not self.bracketer:
            if are_noun_phrases:
                raise NpbracketError("A saved head finder treats all text alike. Give a bracketer.")
            return {}
        answers = self.bracketer.bracket(texts, sentences, noun_phrases=are_noun_phrases)
        if are_noun_phrases:
            return dict(enumerate(map(_heads, answers)))
        found = {number: answer for number, answer in enumerate(answers) if answer.arcs}
        for number in self._verb_phrases(self.bracketer, found):
            del found[number]
        return {number: _heads(answer) for number, answer in found.items()}

    def _verb_phrases(self, bracketer: Bracketer, answers: dict[int, Bracketing]) -> list[int]:
        """Return which answers are for a verb and its object, as in "cut costs".

        Two bare words tell the bracketer too little to refuse them, so the pair scores help.
        """
        pairs = {n: a.words for n, a in answers.items() if len(a.words) == 2 and not a.determiners}
        if not pairs:
            return []
        for_verb = self.score_pairs(*zip(*pairs.values(), strict=True))
        for_noun = logit(bracketer.noun_phrase_probabilities(map(" ".join, pairs.values())))
        is_verb_phrase = (for_verb > 0) & (_VERB_WEIGHT * for_verb > for_noun)
        return list(compress(pairs, is_verb_phrase))


def _heads(answer: Bracketing) -> Heads:
    if answer.problem:
        return Heads(answer.phrase, problem=answer.problem)
    words = [word.rstrip(",;") or word for word in answer.all_words]
    return Heads(answer.phrase, words, answer.whole_arcs(), BRACKETER)
