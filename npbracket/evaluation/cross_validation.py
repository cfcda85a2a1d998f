"""The paper's protocol: the first fold picks the classifier's strength, and the others score it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit

from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.training import NOT_MADE, DecisionTable
from npbracket.errors import NpbracketError
from npbracket.evaluation.folds import DEVELOPMENT
from npbracket.progress import progress


@dataclass(frozen=True)
class HeldOut:
    logits: np.ndarray
    """For every row, from a classifier that did not see its fold."""
    strength: float


def cross_validate(
    table: DecisionTable, folds: np.ndarray, classifier: Mapping[str, Any], seed: int = 0
) -> HeldOut:
    row_folds = folds[table.owners]

    def predict(fold: int, strength: float) -> np.ndarray:
        fitted = make_classifier(classifier).fit(*table.examples(folds != fold), strength, seed)
        logits = fitted(table.blocks(row_folds == fold)).cpu().numpy()
        if not np.isfinite(logits).all():
            raise NpbracketError("The classifier diverged. Lower its learning_rate or strengths.")
        return logits

    # Log loss ranks the strengths more steadily than accuracy does on one small fold.
    labels = table.labels[row_folds == DEVELOPMENT]
    signs = np.where(labels == NOT_MADE, 0, 2 * labels - 1)
    strengths = make_classifier(classifier).strengths
    trials = {value: predict(DEVELOPMENT, value) for value in progress(strengths, "Tuning")}
    strength = max(trials, key=lambda value: log_expit(signs * trials[value]).sum())

    logits = np.zeros(len(row_folds))
    logits[row_folds == DEVELOPMENT] = trials[strength]
    for fold in progress(range(1, folds.max() + 1), "Cross-validating"):
        logits[row_folds == fold] = predict(fold, strength)
    return HeldOut(logits, strength)
