"""A model's answers on phrases from running text, against partial gold, kind by kind."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npbracket.bracketing.bracketer import Bracketer, Bracketing
from npbracket.evaluation.metrics import Accuracy, Metrics
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import bootstrap_interval, calibration_error
from npbracket.language.english import PREPOSITIONS, RARER_PREPOSITIONS
from npbracket.language.phrase import KINDS, Phrase
from npbracket.language.tree import last_word, spans

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verdicts:
    """A model's answers beside the gold. A tree is right if it has every gold span.

    A refusal is wrong, and so is an answer over other words than the phrase's own.
    """

    phrases: Sequence[Phrase]
    answers: Sequence[Bracketing]

    @classmethod
    def of(cls, model: Bracketer, phrases: Sequence[Phrase]) -> "Verdicts":
        """Ask the model about each phrase as a user would, by its text and its sentence."""
        return cls(phrases, model.bracket([p.text for p in phrases], [p.sentence for p in phrases]))

    @cached_property
    def is_correct(self) -> np.ndarray:
        return np.array(list(map(_is_right, self.phrases, self.answers)))

    @cached_property
    def is_answered(self) -> np.ndarray:
        return np.array([answer.tree is not None for answer in self.answers])

    @cached_property
    def _heads(self) -> np.ndarray:
        """The position of each answer's head among the phrase's words, or -1."""
        return np.array(
            [
                -1 if a.head_position is None else a.head_position + len(p.words) - len(a.words)
                for p, a in zip(self.phrases, self.answers, strict=True)
            ]
        )

    def row(self, name: str, among: np.ndarray | slice = slice(None)) -> Accuracy:
        """Return the accuracy on some or all of the phrases, with its 95% interval."""
        return _accuracy(name, self.is_correct[among])

    def report(self, name: str) -> Report:
        """Return the overall scores, a table by kind, and a row for each phrase."""
        is_right_branching = np.array(
            [all(end == len(p.words) for _, end in p.spans) for p in self.phrases]
        )
        overall, heads = self.row(name), self._head_rows(name)
        by_kind = {kind: self.row(kind, among) for kind, among in self._kinds.items()}
        probabilities = np.array([answer.probability or 0 for answer in self.answers])
        metrics = Metrics(
            accuracy=overall["accuracy"],
            interval=[overall["low"], overall["high"]],
            by_kind=by_kind,
            head_accuracy=heads[0]["head_accuracy"] if heads else None,
            refused=int((~self.is_answered).sum()),
            phrases=len(self.phrases),
            phrases_scored=len(self.phrases),
            phrases_with_unknown_words=sum(bool(answer.unknown) for answer in self.answers),
        )
        if self.is_answered.any():
            stated = self.is_correct[self.is_answered], probabilities[self.is_answered]
            metrics["calibration_error"] = calibration_error(*stated)
        kinds = [
            {**by_kind[kind], "always_right": float(is_right_branching[among].mean())}
            | {"refused": float(1 - self.is_answered[among].mean())}
            for kind, among in self._kinds.items()
        ]
        results = [{**overall}, {**_accuracy("right", is_right_branching)}]
        return Report(results, metrics, self._rows(), {"kinds": kinds, "heads": heads})

    @cached_property
    def _kinds(self) -> dict[str, np.ndarray]:
        members = {kind: np.array([kind in p.kinds for p in self.phrases]) for kind in KINDS}
        return {kind: among for kind, among in members.items() if among.any()}

    def _head_rows(self, name: str) -> list[Row]:
        known = [n for n, phrase in enumerate(self.phrases) if phrase.head is not None]
        gold = np.array([self.phrases[n].head for n in known])
        by_rule = [last_word_before_a_preposition(self.phrases[n].words) for n in known]
        rivals = {name: self._heads[known], "last word before a preposition": np.array(by_rule)}
        return [
            {"name": rival, "phrases": len(known), "head_accuracy": float(np.mean(heads == gold))}
            for rival, heads in rivals.items()
            if known
        ]

    def _rows(self) -> list[Row]:
        return [
            {
                "phrase": phrase.text,
                "kinds": ", ".join(kind for kind in KINDS if kind in phrase.kinds),
                "gold": phrase.gold,
                "predicted": answer.tree or "refused",
                "probability": answer.probability,
                "correct": int(is_correct),
                "gold_head": None if phrase.head is None else phrase.words[phrase.head],
                "head": answer.head,
            }
            for phrase, answer, is_correct in zip(
                self.phrases, self.answers, self.is_correct, strict=True
            )
        ]


def score_running_text(model: Bracketer, phrases: Sequence[Phrase], name: str = "model") -> Report:
    """Return a model's scores on the phrases, and say how many of them it learnt from."""
    verdicts = Verdicts.of(model, phrases)
    return with_learnt_count(verdicts.report(name), verdicts, model)


def with_learnt_count(report: Report, verdicts: Verdicts, model: Bracketer) -> Report:
    """Add how many of the phrases the model learnt from, and its score on the rest."""
    if model.learnt is None:
        log.warning("This model keeps no record of its training phrases. These may be among them.")
        return report
    is_learnt = model.learnt.contains(phrase.words for phrase in verdicts.phrases)
    report.metrics["phrases_learnt_from"] = learnt = int(is_learnt.sum())
    if learnt:
        log.warning(
            "WARNING: the model learnt from %d of these %d phrases.", learnt, len(is_learnt)
        )
        report.results[0]["learnt_from"] = f"{learnt} of {len(is_learnt)}"
    if 0 < learnt < len(is_learnt):
        report.results.insert(1, {**verdicts.row("on new phrases only", ~is_learnt)})
    return report


def last_word_before_a_preposition(words: Sequence[str]) -> int:
    """Return the position of the head by the baseline rule, which without one is the last word."""
    prepositions = {*PREPOSITIONS, *RARER_PREPOSITIONS}
    before = (n for n, word in enumerate(words[1:]) if word.lower() in prepositions)
    return next(before, len(words) - 1)


def _is_right(phrase: Phrase, answer: Bracketing) -> bool:
    if (tree := answer.whole_structure()) is None or last_word(tree) != len(phrase.words) - 1:
        return False
    return answer.words[-1] == phrase.words[-1] and phrase.spans <= spans(tree)


def _accuracy(name: str, is_correct: np.ndarray) -> Accuracy:
    low, high = bootstrap_interval(is_correct)
    return Accuracy(
        name=name, phrases=len(is_correct), accuracy=float(is_correct.mean()), low=low, high=high
    )
