"""Predicted trees against gold ones."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.paper.training import fill_tags
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import bootstrap_interval, calibration_error
from npbracket.language.phrase import Phrase
from npbracket.language.tree import BRACKETING_NAMES, Tree, last_word, show_tree, spans
from npbracket.space.space import Space

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictions:
    """A model's answers to labelled phrases. A phrase that it refused counts as wrong."""

    phrases: Sequence[Phrase]
    best: Sequence[tuple["Tree | None", float]]
    """Each phrase's tree and its probability, or None and 0 if it was refused."""
    is_scored: np.ndarray
    """Which phrases count towards the accuracy. Those of the development fold do not."""

    @cached_property
    def is_correct(self) -> np.ndarray:
        """Whether each answer has every constituent of the gold tree."""
        return np.array(
            [
                tree is not None and spans(phrase.tree) <= spans(tree)
                for phrase, (tree, _) in zip(self.phrases, self.best, strict=True)
            ]
        )

    @cached_property
    def is_refused(self) -> np.ndarray:
        """Whether each phrase got no tree."""
        return np.array([tree is None for tree, _ in self.best])

    def accuracy(self, among: np.ndarray | bool = True) -> float | None:
        """Return the share of the scored phrases that are right, or None if there are none."""
        chosen = self.is_correct[self.is_scored & among]
        return float(chosen.mean()) if len(chosen) else None

    def bracket_f1(self, among: np.ndarray) -> float:
        """Return the F1 of the constituents, leaving out the whole phrase."""
        found = total = 0
        for n in np.flatnonzero(self.is_scored & among).tolist():
            whole = {(0, len(self.phrases[n].words))}
            gold, predicted = spans(self.phrases[n].tree), spans(self.best[n][0] or 0)
            found += len((gold & predicted) - whole)
            total += len(gold - whole) + len(predicted - whole)
        return 2 * found / max(1, total)

    def row(self, name: str) -> Row:
        """Return a row of results: the accuracy, its interval, and that of ANN and NNN phrases."""
        low, high = bootstrap_interval(self.is_correct[self.is_scored])
        tags = np.array([phrase.tags for phrase in self.phrases])
        within = {shape: self.accuracy(tags == shape) for shape in ("ANN", "NNN")}
        return {"name": name, "accuracy": self.accuracy(), "low": low, "high": high, **within}

    def metrics(self, space: Space) -> dict[str, Any]:
        """Return the figures of metrics.json. `refused` is among them if any phrase was."""
        is_answered = self.is_scored & ~self.is_refused
        refused = int((self.is_scored & self.is_refused).sum())
        row, probabilities = self.row(""), np.array([chance for _, chance in self.best])
        return {
            "accuracy": row["accuracy"],
            "interval": [row["low"], row["high"]],
            "accuracy_ann": row["ANN"],
            "accuracy_nnn": row["NNN"],
            "calibration_error": calibration_error(
                self.is_correct[is_answered], probabilities[is_answered]
            ),
            "phrases": len(self.phrases),
            "phrases_scored": int(self.is_scored.sum()),
            "phrases_with_unknown_words": sum(
                not space.finder.find([phrase.words]).is_known.all() for phrase in self.phrases
            ),
        } | ({"refused": refused} if refused else {})

    def rows(self) -> list[Row]:
        """Return a row for each phrase, with its gold and predicted bracketing."""
        return [
            {
                "phrase": phrase.text,
                "pos": phrase.tags,
                "gold": _name(phrase.tree, phrase.words),
                "predicted": _name(tree, phrase.words),
                "probability": probability,
                "correct": int(is_correct),
            }
            for phrase, (tree, probability), is_correct in zip(
                self.phrases, self.best, self.is_correct, strict=True
            )
        ]

    def always(self, side: str) -> "Predictions":
        """Return the baseline that branches to the `left` or to the `right` throughout."""
        best = [(_one_sided(len(phrase.words), side), 1.0) for phrase in self.phrases]
        return Predictions(self.phrases, best, self.is_scored)

    def long_phrase_rows(self) -> list[Row]:
        """Return the scores on phrases of four or more words, beside those of both baselines."""
        is_long = np.array([len(phrase.words) > 3 for phrase in self.phrases])
        rivals = {"model": self, "left": self.always("left"), "right": self.always("right")}
        return [
            {
                "name": name,
                "phrases_of_4_or_more": count,
                "accuracy": rival.accuracy(is_long),
                "bracket_f1": rival.bracket_f1(is_long),
            }
            for name, rival in rivals.items()
            if (count := int((is_long & self.is_scored).sum()))
        ]


def predict(model: Bracketer, phrases: Sequence[Phrase]) -> Predictions:
    """Ask the model about each phrase as a user would, by its text and its sentence.

    Every reported accuracy comes from here, so it is that of the answers which users get.
    """
    answers = model.bracket([p.text for p in phrases], [p.sentence for p in phrases])
    best: list[tuple[Tree | None, float]] = []
    for phrase, answer in zip(phrases, answers, strict=True):
        tree = answer.whole_structure()
        # A tree over other words than the gold one's, as when a mark is dropped, answers nothing.
        if tree is None or last_word(tree) != len(phrase.words) - 1:
            best.append((None, 0.0))
        else:
            best.append((tree, answer.probability or 0.0))
    return Predictions(fill_tags(phrases, model.space), best, np.ones(len(phrases), bool))


def score(model: Bracketer, phrases: Sequence[Phrase], name: str = "model") -> Report:
    """Return a model's scores on labelled phrases, and say how many of them it learnt from."""
    predictions = predict(model, phrases)
    warn_of_refusals(predictions)
    results, metrics = [predictions.row(name)], predictions.metrics(model.space)
    metrics["phrases_learnt_from"] = None
    if model.learnt is None:
        log.warning("This model keeps no record of its training phrases. These may be among them.")
    else:
        is_learnt = model.learnt.contains(phrase.words for phrase in phrases)
        metrics["phrases_learnt_from"] = learnt = int(is_learnt.sum())
        if learnt:
            log.warning(
                "WARNING: the model learnt from %d of these %d phrases, so its accuracy on them "
                "is no test. Score it on other phrases, or cross-validate with train.py.",
                *(learnt, len(phrases)),
            )
            results[0]["learnt_from"] = f"{learnt} of {len(phrases)}"
        if 0 < learnt < len(phrases):
            results.append(replace(predictions, is_scored=~is_learnt).row("on new phrases only"))
    results.append(predictions.always("right").row("right"))
    tables = {"long_phrases": predictions.long_phrase_rows()}
    return Report(results, metrics, predictions.rows(), tables)


def warn_of_refusals(predictions: Predictions) -> None:
    """Say how many of the scored phrases got no answer, and show one."""
    if refused := np.flatnonzero(predictions.is_refused & predictions.is_scored).tolist():
        example = predictions.phrases[refused[0]].text
        log.warning("Phrases with no tree count as wrong: %d, such as %r.", len(refused), example)


def _name(tree: "Tree | None", words: Sequence[str]) -> str:
    return "refused" if tree is None else BRACKETING_NAMES.get(tree) or show_tree(tree, words)


def _one_sided(length: int, side: str) -> Tree:
    words: list[Tree] = list(range(length))
    if side == "left":
        return reduce(lambda tree, word: (tree, word), words)
    return reduce(lambda tree, word: (word, tree), reversed(words))
