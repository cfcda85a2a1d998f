"""Cross-validating a classifier on a table of decisions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.training import DecisionTable
from npbracket.datasets.folds import DEVELOPMENT


@dataclass(frozen=True)
class HeldOut:
    logits: np.ndarray
    """Every row's log odds, from a classifier that did not see its fold."""
    strength: float
    """The strength for a classifier that is to learn from all the folds."""
    fold_strengths: tuple[float, ...] = ()
    """The strength that each fold was predicted with."""


def cross_validate(
    table: DecisionTable,
    folds: np.ndarray,
    classifier: Mapping[str, Any],
    seed: int = 0,
    trainable: np.ndarray | None = None,
) -> HeldOut:
    """Predict each fold's decisions with a classifier that has learnt from the other folds.

    `folds` gives each phrase's fold. `trainable` marks the phrases to learn from, by default all.
    """
    splits = Splits(table, folds, classifier, seed, trainable)
    strengths, numbers = splits.classifier.strengths, range(folds.max() + 1)
    if not splits.development_fold_chooses:
        chosen = splits.choose_within_training(numbers)
        rows = [only for (only,) in splits.predict({fold: [chosen[fold]] for fold in numbers})]
    else:
        first = numbers if splits.classifier.prefers_one_batch(splits.blocks) else [DEVELOPMENT]
        tried = splits.predict(dict.fromkeys(first, strengths))
        best = splits.best_on_development(tried[DEVELOPMENT])
        chosen = [strengths[best]] * len(numbers)
        rest = splits.predict({fold: [strengths[best]] for fold in numbers[len(first) :]})
        rows = [each[best] for each in tried] + [only for (only,) in rest]
    logits = np.zeros(len(table.owners))
    for fold, own in enumerate(rows):
        logits[splits.row_folds == fold] = own
    return HeldOut(logits, chosen[DEVELOPMENT], tuple(chosen))
