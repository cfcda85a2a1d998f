"""Answers against gold trees. Every bracketing accuracy that is reported comes from here."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.datasets.folds import DEVELOPMENT
from npbracket.errors import NpbracketError
from npbracket.evaluation.metrics import Accuracy, Metrics
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import bootstrap_interval, calibration_error, mcnemar
from npbracket.language.english import ALL_PREPOSITIONS
from npbracket.language.phrase import BASE, KINDS, Phrase
from npbracket.language.tagger import ADJECTIVE, tag_of, term_of
from npbracket.language.tree import (
    BRACKETING_NAMES,
    Tree,
    is_binary,
    show_tree,
    spans,
    tree_of_spans,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    """Answers beside the gold. A tree is right if it has every gold span and no hedge.

    A refusal is wrong, and so is an answer over other words than the phrase's own.
    """

    phrases: Sequence[Phrase]
    answers: Sequence[Bracketing]
    _: KW_ONLY
    folds: np.ndarray | None = None
    """In a cross-validation, each phrase's fold. The development fold is not scored."""
    learnt: Sequence[Phrase] | None = None
    """The further phrases that were left out, because the model had learnt from them."""

    @classmethod
    def of(cls, bracketer: Bracketer, phrases: Sequence[Phrase]) -> "Scores":
        """Score a model on those of the phrases that it did not learn from."""
        if bracketer.learnt is None:
            log.warning("This model keeps no record of its training phrases. These may be some.")
            return cls(phrases, ask(bracketer, phrases))
        new, learnt = set_learnt_aside(phrases, bracketer.learnt)
        if learnt:
            log.warning(
                "Left out %d of %d phrases, which the model has learnt.", len(learnt), len(phrases)
            )
        return cls(new, ask(bracketer, new), learnt=learnt)

    @cached_property
    def trees(self) -> list["Tree | None"]:
        """Each answer's tree over its phrase's words, or None if it has none."""
        return [
            answer.whole_structure() if _has_the_words(answer, phrase) else None
            for phrase, answer in zip(self.phrases, self.answers, strict=True)
        ]

    @cached_property
    def is_correct(self) -> np.ndarray:
        """Whether each answer is right."""
        return np.array(list(map(_is_right, self.phrases, self.trees)))

    @cached_property
    def is_refused(self) -> np.ndarray:
        """Whether each phrase got no tree."""
        return np.array([tree is None for tree in self.trees])

    @cached_property
    def is_scored(self) -> np.ndarray:
        """Whether each phrase counts towards the scores."""
        return np.ones(len(self.phrases), bool) if self.folds is None else self.folds != DEVELOPMENT

    def accuracy(self, among: np.ndarray | bool = True) -> float | None:
        """Return the share of the scored phrases that are right, or None if there are none."""
        chosen = self.is_correct[self.is_scored & among]
        return float(chosen.mean()) if len(chosen) else None

    def row(self, name: str) -> Accuracy:
        """Return a row of results: the accuracy, its interval, and that of ANN and NNN phrases."""
        row, tags = self._row(name, True), np.array(self._tags)
        row["ANN"], row["NNN"] = self.accuracy(tags == "ANN"), self.accuracy(tags == "NNN")
        return row

    def control_row(self, name: str, control: "Scores") -> Accuracy:
        """Return the row of a control on the same phrases, with McNemar's p value against it."""
        row = control.row(name)
        row["p"] = mcnemar(self.is_correct[self.is_scored], control.is_correct[self.is_scored])
        return row

    def baseline(self, trees: Iterable[Tree]) -> "Scores":
        """Return the scores of other trees for the same phrases."""
        return replace(self, answers=list(map(answer_with, self.phrases, trees)))

    def always(self, side: str) -> "Scores":
        """Return the baseline that branches to the `left` or to the `right` throughout."""
        return self.baseline(_one_sided(len(phrase.words), side) for phrase in self.phrases)

    def report(self, name: str) -> Report:
        """Return the overall scores, the tables that apply, and a row for each phrase."""
        if refused := list(compress(self.phrases, self.is_refused & self.is_scored)):
            example = refused[0].text
            log.warning("Phrases with no tree count as wrong: %d, like %r.", len(refused), example)
        right = self.always("right")
        results: list[Row] = [{**self.row(name)}, {**right.row("right")}]
        if self.learnt:
            results[0]["learnt_and_left_out"] = len(self.learnt)
        kinds = [
            {
                **self._row(kind, among),
                "always_right": right.accuracy(among),
                "refused": float(self.is_refused[self.is_scored & among].mean()),
            }
            for kind, among in self._kinds.items()
        ]
        tables = {"kinds": kinds, "heads": self._head_rows(name), "long_phrases": self._long_rows()}
        return Report(results, self.metrics(), self.predictions(), tables)

    def metrics(self) -> Metrics:
        """Return the figures of metrics.json."""
        row, answers = self.row(""), self.answers
        metrics = Metrics(
            accuracy=row["accuracy"],
            interval=[row["low"], row["high"]],
            accuracy_ann=row["ANN"],
            accuracy_nnn=row["NNN"],
            phrases=len(self._test_set),
            test_set=_fingerprint(self._test_set),
            phrases_scored=row["phrases"],
            phrases_with_unknown_words=sum(bool(answer.unknown) for answer in answers),
            refused=int((self.is_refused & self.is_scored).sum()),
        )
        if self.learnt is not None:
            metrics["phrases_learnt_from"] = len(self.learnt)
        if self._kinds:
            metrics["by_kind"] = {kind: self._row(kind, own) for kind, own in self._kinds.items()}
        if heads := self._head_rows(""):
            metrics["head_accuracy"] = heads[0]["head_accuracy"]
        stated = np.array([answer.probability for answer in answers], float)
        if (has_one := self.is_scored & ~self.is_refused & ~np.isnan(stated)).any():
            error = calibration_error(self.is_correct[has_one], stated[has_one])
            metrics["calibration_error"] = error
        return metrics

    def predictions(self) -> list[Row]:
        """Return a row for each phrase, with its gold and predicted bracketing."""
        phrases = self.phrases
        columns = {
            "phrase": [phrase.text for phrase in phrases],
            "pos": self._tags,
            "gold": [self._written(phrase.tree, phrase) for phrase in phrases],
            "predicted": list(map(self._written, self.trees, phrases)),
            "probability": [answer.probability for answer in self.answers],
            "correct": self.is_correct.astype(int).tolist(),
        }
        if self.folds is not None:
            columns["fold"] = (self.folds + 1).tolist()
        if self._kinds:
            columns["kinds"] = [", ".join(_in_order(phrase.kinds)) for phrase in phrases]
        if any(phrase.arcs for phrase in phrases):
            columns["gold_head"] = [None if p.head is None else p.words[p.head] for p in phrases]
            columns["head"] = [answer.head for answer in self.answers]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _row(self, name: str, among: np.ndarray | bool) -> Accuracy:
        chosen = self.is_correct[self.is_scored & among]
        low, high = bootstrap_interval(chosen)
        accuracy = float(chosen.mean())
        return Accuracy(name=name, phrases=len(chosen), accuracy=accuracy, low=low, high=high)

    @cached_property
    def _tags(self) -> list[str]:
        return [phrase.tags or _tagger_tags(phrase) for phrase in self.phrases]

    @cached_property
    def _kinds(self) -> dict[str, np.ndarray]:
        """Which phrases are of each kind."""
        found = {kind for p in compress(self.phrases, self.is_scored) for kind in p.kinds}
        return {k: np.array([k in p.kinds for p in self.phrases]) for k in _in_order(found)}

    @property
    def _test_set(self) -> list[Phrase]:
        return [*self.phrases, *(self.learnt or ())]

    @cached_property
    def _is_fully_bracketed(self) -> bool:
        return all(is_binary(phrase.tree) for phrase in self._test_set)

    def _written(self, tree: "Tree | None", phrase: Phrase) -> str:
        if tree is None:
            return "refused"
        if self._is_fully_bracketed and tree in BRACKETING_NAMES:
            return BRACKETING_NAMES[tree]
        return show_tree(tree, phrase.words)

    def _head_rows(self, name: str) -> list[Row]:
        pairs = compress(zip(self.phrases, self.answers, strict=True), self.is_scored)
        known = [(phrase, answer) for phrase, answer in pairs if phrase.head is not None]
        if not any(answer.arcs for _, answer in known):
            return []
        rivals = {
            name: [a.head_position == (p.head or 0) - len(a.determiners) for p, a in known],
            "last word before a preposition": [
                last_word_before_a_preposition(p.words) == p.head for p, _ in known
            ],
        }
        return [
            {"name": rival, "phrases": len(known), "head_accuracy": float(np.mean(is_right))}
            for rival, is_right in rivals.items()
        ]

    def _long_rows(self) -> list[Row]:
        """Score the brackets of phrases of four or more words, if the gold leaves none open."""
        is_long = self.is_scored & np.array([len(phrase.words) > 3 for phrase in self.phrases])
        if not (is_long.any() and self._is_fully_bracketed):
            return []
        rivals = {"model": self, "left": self.always("left"), "right": self.always("right")}
        return [
            {
                "name": name,
                "phrases_of_4_or_more": int(is_long.sum()),
                "accuracy": rival.accuracy(is_long),
                "bracket_f1": rival._bracket_f1(is_long),
            }
            for name, rival in rivals.items()
        ]

    def _bracket_f1(self, among: np.ndarray) -> float:
        found = total = 0
        for phrase, tree in compress(zip(self.phrases, self.trees, strict=True), among):
            predicted = spans(tree or 0) - {(0, len(phrase.words))}
            found += len(phrase.spans & predicted)
            total += len(phrase.spans) + len(predicted)
        return 2 * found / total


def ask(bracketer: Bracketer, phrases: Sequence[Phrase]) -> list[Bracketing]:
    """Ask a model about each phrase as a user would, by its text and its sentence."""
    return bracketer.bracket([p.text for p in phrases], [p.sentence for p in phrases])


def answer_with(phrase: Phrase, tree: Tree, probability: float | None = None) -> Bracketing:
    """Return the answer that gives a phrase this tree."""
    return Bracketing(phrase.text, words=[*phrase.words], structure=tree, probability=probability)


def set_learnt_aside(
    phrases: Sequence[Phrase], learnt: LearntPhrases
) -> tuple[list[Phrase], list[Phrase]]:
    """Return the phrases that are new to a model, of which there must be some, and the others."""
    is_learnt = learnt.contains(phrase.words for phrase in phrases)
    if is_learnt.all():
        raise NpbracketError(
            f"The model has learnt from all {len(phrases):,} of the phrases that it was to be "
            "scored on, so none is left to test it. Give other phrases in dataset.path, or train "
            "a model from scratch with train.py."
        )
    return list(compress(phrases, ~is_learnt)), list(compress(phrases, is_learnt))


def last_word_before_a_preposition(words: Sequence[str]) -> int:
    """Return the position of the head by the baseline rule, which without one is the last word."""
    prepositions = {*ALL_PREPOSITIONS}
    before = (n for n, word in enumerate(words[1:]) if word.lower() in prepositions)
    return next(before, len(words) - 1)


def _fingerprint(phrases: Iterable[Phrase]) -> str:
    gold = "\n".join(sorted(phrase.gold.lower() for phrase in phrases))
    return hashlib.sha256(gold.encode(errors="replace")).hexdigest()[:16]


def _is_right(phrase: Phrase, tree: "Tree | None") -> bool:
    return tree is not None and phrase.spans <= spans(tree) and not phrase.hedges & spans(tree)


def _has_the_words(answer: Bracketing, phrase: Phrase) -> bool:
    answered = [word.rstrip(",") for word in (*answer.determiners, *answer.words)]
    return answered == [word.rstrip(",") for word in phrase.words]


def _tagger_tags(phrase: Phrase) -> str:
    """Return tags such as ANN. Only a base phrase has them."""
    if phrase.kinds and BASE not in phrase.kinds:
        return ""
    modifiers = ("A" if tag_of(term_of(word)) == ADJECTIVE else "N" for word in phrase.words[:-1])
    return f"{''.join(modifiers)}N"


def _in_order(kinds: Iterable[str]) -> list[str]:
    """List the built-in kinds first, and then those that a labelled list names itself."""
    return [*(kind for kind in KINDS if kind in kinds), *sorted({*kinds} - {*KINDS})]


def _one_sided(length: int, side: str) -> Tree:
    inner = [(0, n) if side == "left" else (length - n, length) for n in range(2, length)]
    return tree_of_spans(inner, length)
