"""Fitting RBF support vector machines: exactly on few rows, and through landmarks on many."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.classifiers.trials import calibration_slope
from npbracket.common.tensors import chunks

log = logging.getLogger(__name__)

MOST_EXACT_ROWS = 6000  # their kernel takes 290 MB
_CALIBRATION_FOLDS = 3
_LANDMARKS = 2048
_ROUGH_STRENGTH = 3.0
_JITTER = 1e-3  # keeps the weights small enough for float32 where landmarks nearly coincide
_INTERCEPT_SCALE = 10.0  # a large constant feature leaves the intercept almost unpenalised
_ITERATIONS = 50
_STEP = 0.5  # as a share of C


@dataclass(frozen=True)
class Machines:
    """SVMs over the same support vectors. `weights` has a column for each machine."""

    supports: Tensor
    weights: Tensor
    intercepts: Tensor
    gamma: Tensor

    def __call__(self, features: Tensor) -> Tensor:
        parts = chunks(len(features), len(self.supports), features.device)
        sums = [kernel(features[part], self.supports, self.gamma) @ self.weights for part in parts]
        return torch.cat(sums) + self.intercepts


def kernel(features: Tensor, others: Tensor, gamma: Tensor) -> Tensor:
    distances = torch.addmm(others.square().sum(1), features, others.T, alpha=-2)
    return distances.add_(features.square().sum(1, keepdim=True)).mul_(-gamma).exp_()


def announce(row_count: int) -> None:
    """Log that the fit will be approximate, if there are too many rows for an exact one."""
    if row_count > MOST_EXACT_ROWS:
        log.info("Fitting the SVM to %d decisions through %d of them.", row_count, _LANDMARKS)


def start_fitting(
    features: Tensor,
    labels: Tensor,
    strengths: Sequence[float],
    threads: Executor,
    calibrated: bool = True,
) -> Callable[[], Machines]:
    """Start to fit a machine for each C in `strengths`. The function returned waits for them.

    Calibrated machines give log odds, and the others give margins.
    """
    gamma = 1 / features.var(0, correction=0).sum().clamp(min=1e-10)  # scikit-learn's "scale"
    is_left = labels > 0.5
    if len(features) > MOST_EXACT_ROWS:
        machines = _fit_approximately(features, is_left, strengths, gamma, calibrated)
        return lambda: machines
    return _start_exact_fits(features, is_left.cpu().numpy(), strengths, gamma, threads, calibrated)


def _start_exact_fits(
    features: Tensor,
    is_left: np.ndarray,
    strengths: Sequence[float],
    gamma: Tensor,
    threads: Executor,
    calibrated: bool,
) -> Callable[[], Machines]:
    """One kernel serves every strength and calibration fold. libsvm runs outside Python's lock."""
    whole = np.empty((len(features),) * 2)
    for part in chunks(len(features), len(features), features.device):
        whole[part] = kernel(features[part], features, gamma).cpu().numpy()
    splits = _calibration_splits(is_left) if calibrated else []

    def start(similarities: np.ndarray, rows: Any) -> list[Any]:
        return [threads.submit(_solve, similarities, is_left[rows], c) for c in strengths]

    fits = start(whole, slice(None))
    partial_fits = [start(whole[np.ix_(known, known)], known) for known, _ in splits]

    def finish() -> Machines:
        weights, intercepts = _gather(fits)
        if splits:
            margins = np.zeros_like(weights)
            for (known, held), own in zip(splits, partial_fits, strict=True):
                own_weights, own_intercepts = _gather(own)
                margins[held] = whole[np.ix_(held, known)] @ own_weights + own_intercepts
            slopes = np.array([calibration_slope(column, is_left) for column in margins.T])
            weights, intercepts = weights * slopes, intercepts * slopes
        used = np.flatnonzero(weights.any(1))
        supports = features[torch.as_tensor(used, device=features.device)]
        on_device = features.new_tensor
        return Machines(supports, on_device(weights[used]), on_device(intercepts), gamma)

    return finish


def _calibration_splits(is_left: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import StratifiedKFold  # slow to import, and not needed to predict

    if np.bincount(is_left, minlength=2).min() < _CALIBRATION_FOLDS:
        return []
    folds = StratifiedKFold(_CALIBRATION_FOLDS, shuffle=True, random_state=0)
    return list(folds.split(is_left, is_left))


def _solve(
    similarities: np.ndarray, is_left: np.ndarray, strength: float
) -> tuple[np.ndarray, float]:
    """Return every row's weight, and the intercept."""
    from sklearn import config_context
    from sklearn.svm import SVC

    weights = np.zeros(len(is_left))
    if is_left.all() or not is_left.any():  # libsvm refuses one class
        return weights, 1.0 if is_left.any() else -1.0
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=strength, kernel="precomputed", random_state=0).fit(similarities, is_left)
    weights[machine.support_] = machine.dual_coef_[0]
    return weights, machine.intercept_[0]


def _gather(fits: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    weights, intercepts = zip(*(fit.result() for fit in fits), strict=True)
    return np.column_stack(weights), np.array(intercepts)


def _fit_approximately(
    features: Tensor,
    is_left: Tensor,
    strengths: Sequence[float],
    gamma: Tensor,
    calibrated: bool,
) -> Machines:
    """Fit SVMs with a fixed number of support vectors, in time and memory linear in the rows.

    A rough fit first finds the rows inside the margin, from which an exact SVM takes its own.
    """
    order = torch.randperm(len(features), generator=torch.Generator().manual_seed(0))
    order, fit = order.to(features.device), partial(_fit_through, features, is_left, gamma)
    rough = fit(features[order[: _LANDMARKS // 4]], [_ROUGH_STRENGTH])
    is_clear = (rough(features)[:, 0] * torch.where(is_left, 1, -1) > 1)[order]
    landmarks = features[order[is_clear.byte().argsort(stable=True)[:_LANDMARKS]]]
    return fit(landmarks, strengths, held=order[::5] if calibrated else None)


def _fit_through(
    features: Tensor,
    is_left: Tensor,
    gamma: Tensor,
    landmarks: Tensor,
    strengths: Sequence[float],
    held: Tensor | None = None,
) -> Machines:
    """Fit SVMs to all rows, with `landmarks` as their support vectors (Nyström's method).

    If `held` numbers some rows, a second fit without them calibrates the first.
    """
    among = kernel(landmarks, landmarks, gamma).double()
    among.diagonal().add_(_JITTER)
    root = torch.linalg.cholesky(among).float()

    # In these coordinates the kernel is a dot product, so the SVM is a linear one.
    points = features.new_full((len(features), len(landmarks) + 1), _INTERCEPT_SCALE)
    for part in chunks(len(features), len(landmarks), features.device):
        similarities = kernel(features[part], landmarks, gamma)
        points[part, :-1] = torch.linalg.solve_triangular(root, similarities.T, upper=False).T

    counts = features.new_ones(1 if held is None else 2, len(features))
    if held is not None:
        counts[1, held] = 0
    solutions = _solve_linear(points, is_left, strengths, counts)
    solution = solutions[:, 0].T
    if held is not None:
        margins, truth = (solutions[:, 1] @ points[held].T).cpu(), is_left[held].cpu().numpy()
        slopes = [calibration_slope(row, truth) for row in margins.numpy()]
        solution = solution * features.new_tensor(slopes)
    weights = torch.linalg.solve_triangular(root.T, solution[:-1], upper=True)
    return Machines(landmarks, weights, solution[-1] * _INTERCEPT_SCALE, gamma)


def _solve_linear(
    points: Tensor, is_left: Tensor, strengths: Sequence[float], counts: Tensor
) -> Tensor:
    """Minimise ½‖w‖² + C Σ count · hinge by ADMM, for each C and each row of `counts` at once.

    The result is (strengths, rows of counts, coordinates).
    """
    signs, costs = torch.where(is_left, 1.0, -1.0), points.new_tensor(strengths)[:, None, None]
    limits, steps = costs * counts, costs * _STEP
    gram = sum(part.T.matmul(part).double() for part in points.split(4096))
    identity = torch.eye(points.shape[1], device=points.device)
    inverses = torch.stack(
        [torch.cholesky_inverse(torch.linalg.cholesky(identity + s * gram)).float() for s in steps]
    )
    weights, duals = points.new_zeros(*limits.shape[:2], points.shape[1]), torch.zeros_like(limits)
    for _ in range(_ITERATIONS):
        shortfalls = 1 - signs * (weights @ points.T)
        earlier, duals = duals, (duals + steps * shortfalls).clamp_(min=0).minimum(limits)
        weights += ((signs * (2 * duals - earlier)) @ points - weights) @ inverses
    return weights
