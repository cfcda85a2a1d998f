"""A classifier's log odds on held-out folds, and the strength that they choose.

In the paper's protocol the first fold picks the strength, and the others score it. A first fold
that is too small picks badly, so each fold then picks its own among the folds that it learns from.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import log_expit

from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.classifiers.trials import Trial, calibration_slope
from npbracket.bracketing.paper.training import NOT_MADE, DecisionTable
from npbracket.common.epochs import DivergedError
from npbracket.datasets.folds import DEVELOPMENT
from npbracket.errors import NpbracketError

ENOUGH_TO_CHOOSE = 200  # labelled decisions; the paper's development fold has 222
_INNER_FOLDS = 3


class Splits:
    """A table's rows divided into folds, and a classifier to try on them."""

    def __init__(
        self,
        table: DecisionTable,
        folds: np.ndarray,
        classifier: Mapping[str, Any],
        seed: int = 0,
        trainable: np.ndarray | None = None,
    ) -> None:
        """`folds` gives each phrase's fold, and `trainable` those to learn from, if not all."""
        self.classifier, self.seed = make_classifier(classifier), seed
        self.blocks, self.labels, self.row_folds = table.blocks(), table.labels, folds[table.owners]
        self.is_trainable = table.labels != NOT_MADE
        if trainable is not None:
            self.is_trainable &= trainable[table.owners]

    def strength(self) -> float:
        """Choose the strength for a classifier that is to learn from all the folds."""
        if not self._development_fold_chooses:
            return self._choose_within_training([DEVELOPMENT])[0]
        strengths = self.classifier.strengths
        return strengths[self._best_on_development(self._predict({DEVELOPMENT: strengths})[0])]

    def held_out(self) -> tuple[np.ndarray, float]:
        """Return each row's log odds from a classifier that never saw its fold, and `strength`."""
        strengths, folds = self.classifier.strengths, range(self.row_folds.max() + 1)
        if self._development_fold_chooses:
            first = folds if self.classifier.prefers_one_batch(self.blocks) else [DEVELOPMENT]
            tried = self._predict(dict.fromkeys(first, strengths))
            best = self._best_on_development(tried[DEVELOPMENT])
            chosen, rows = [strengths[best]] * len(folds), [each[best] for each in tried]
        else:
            chosen, rows = self._choose_within_training(folds), []
        rest = self._predict({fold: [chosen[fold]] for fold in folds[len(rows) :]})
        logits = np.zeros(len(self.row_folds))
        for fold, own in enumerate([*rows, *(only for (only,) in rest)]):
            logits[self.row_folds == fold] = own
        return logits, chosen[DEVELOPMENT]

    @property
    def _development_fold_chooses(self) -> bool:
        label_count = self.is_trainable[self.row_folds == DEVELOPMENT].sum()
        return len(self.classifier.strengths) > 1 and label_count >= ENOUGH_TO_CHOOSE

    def _predict(self, strengths: Mapping[int, Sequence[float]]) -> list[np.ndarray]:
        """Return the log odds of each fold given, as (its strengths, its rows)."""
        trials = []
        for fold, own in strengths.items():
            is_held = self.row_folds == fold
            training = np.flatnonzero(self.is_trainable & ~is_held)
            if not len(training):
                raise NpbracketError(f"Fold {fold + 1} has no labels to learn from. Add phrases.")
            trials.append(Trial(training, np.flatnonzero(is_held), own))
        return self._run(trials)

    def _best_on_development(self, logits: np.ndarray) -> int:
        """Return which row of `logits` fits the development fold's labels best."""
        is_held = self.row_folds == DEVELOPMENT
        signs = np.where(self.is_trainable, 2 * self.labels - 1, 0)[is_held]
        # Log loss ranks the strengths more steadily than accuracy does.
        return int(log_expit(signs * logits).sum(1).argmax())

    def _choose_within_training(self, folds: Sequence[int]) -> list[float]:
        """Choose a strength for each of `folds` by cross-validating among the other folds."""
        strengths = self.classifier.strengths
        if len(strengths) == 1:
            return strengths * len(folds)
        inner = [self._inner_trials(fold) for fold in folds]
        results = iter(self._run([trial for own in inner for trial in own], calibrated=False))
        chosen = []
        for own in inner:
            if not own:
                chosen.append(self.classifier.middle_strength)
                continue
            margins = np.hstack([next(results) for _ in own])
            is_left = self.labels[np.concatenate([trial.test for trial in own])] > 0.5
            logits = np.array([row * calibration_slope(row, is_left) for row in margins])
            chosen.append(strengths[log_expit(np.where(is_left, logits, -logits)).sum(1).argmax()])
        return chosen

    def _inner_trials(self, fold: int) -> list[Trial]:
        """Hold out thirds of the other folds in turn, until enough decisions have been held out."""
        rows = np.flatnonzero(self.is_trainable & (self.row_folds != fold))
        others, places = np.unique(self.row_folds[rows], return_inverse=True)
        if len(others) < 2:
            return []
        count = min(_INNER_FOLDS, len(others))
        needed = min(count, math.ceil(ENOUGH_TO_CHOOSE * count / len(rows)))
        parts = (places % count == part for part in range(needed))
        return [Trial(rows[~held], rows[held], self.classifier.strengths) for held in parts]

    def _run(self, trials: Sequence[Trial], calibrated: bool = True) -> list[np.ndarray]:
        if not trials:
            return []
        labels = torch.as_tensor(self.labels, device=self.blocks[0].device)
        results = self.classifier.run_trials(self.blocks, labels, trials, self.seed, calibrated)
        arrays = [result.cpu().numpy() for result in results]
        if not all(np.isfinite(array).all() for array in arrays):
            raise DivergedError("The classifier diverged. Lower its learning_rate or strengths.")
        return arrays
