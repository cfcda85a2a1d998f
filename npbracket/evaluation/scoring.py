"""Predicted trees against gold ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from npbracket.datasets.phrase import BRACKETING_NAMES, LabelledPhrase, Tree, show_tree, spans
from npbracket.evaluation.report import Row
from npbracket.evaluation.statistics import bootstrap_interval, calibration_error
from npbracket.space.space import Space


@dataclass(frozen=True)
class Predictions:
    phrases: Sequence[LabelledPhrase]
    best: Sequence[tuple[Tree, float]]
    """Each phrase's tree, and its probability."""
    is_scored: np.ndarray
    """False in the development fold."""

    @cached_property
    def is_correct(self) -> np.ndarray:
        return np.array(
            [p.tree == tree for p, (tree, _) in zip(self.phrases, self.best, strict=True)]
        )

    def accuracy(self, among: np.ndarray | bool = True) -> float | None:
        chosen = self.is_correct[self.is_scored & among]
        return float(chosen.mean()) if len(chosen) else None

    def bracket_f1(self, among: np.ndarray) -> float:
        """Over constituents other than the whole. Binary trees make it equal to recall."""
        pairs = [
            (spans(self.phrases[n].tree), spans(self.best[n][0]))
            for n in np.flatnonzero(self.is_scored & among).tolist()
        ]
        found = sum(len(gold & predicted) - 1 for gold, predicted in pairs)
        return found / sum(len(gold) - 1 for gold, _ in pairs)

    def row(self, name: str) -> Row:
        low, high = bootstrap_interval(self.is_correct[self.is_scored])
        tags = np.array([phrase.tags for phrase in self.phrases])
        within = {shape: self.accuracy(tags == shape) for shape in ("ANN", "NNN")}
        return {"name": name, "accuracy": self.accuracy(), "low": low, "high": high, **within}

    def metrics(self, space: Space) -> dict[str, Any]:
        row, probabilities = self.row(""), np.array([chance for _, chance in self.best])
        return {
            "accuracy": row["accuracy"],
            "interval": [row["low"], row["high"]],
            "accuracy_ann": row["ANN"],
            "accuracy_nnn": row["NNN"],
            "calibration_error": calibration_error(
                self.is_correct[self.is_scored], probabilities[self.is_scored]
            ),
            "phrases": len(self.phrases),
            "phrases_scored": int(self.is_scored.sum()),
            "phrases_with_unknown_words": sum(
                not space.finder.find([phrase.words]).is_known.all() for phrase in self.phrases
            ),
        }

    def rows(self) -> list[Row]:
        return [
            {
                "phrase": phrase.text,
                "pos": phrase.tags,
                "gold": BRACKETING_NAMES.get(phrase.tree) or show_tree(phrase.tree, phrase.words),
                "predicted": BRACKETING_NAMES.get(tree) or show_tree(tree, phrase.words),
                "probability": probability,
                "correct": int(is_correct),
            }
            for phrase, (tree, probability), is_correct in zip(
                self.phrases, self.best, self.is_correct, strict=True
            )
        ]

    def always(self, side: str) -> "Predictions":
        """The baseline that branches to the `left` or to the `right` throughout."""
        best = [(_one_sided(len(phrase.words), side), 1.0) for phrase in self.phrases]
        return Predictions(self.phrases, best, self.is_scored)

    def long_phrase_rows(self) -> list[Row]:
        """Phrases of four or more words, beside both baselines."""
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


def _one_sided(length: int, side: str) -> Tree:
    words: list[Tree] = list(range(length))
    if side == "left":
        return reduce(lambda tree, word: (tree, word), words)
    return reduce(lambda tree, word: (word, tree), reversed(words))
