"""What all classifiers share: the trials that cross-validation asks for, scaling, calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

_WIDEST_BLOCK = 12
_LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class Trial:
    """A request to learn from the `training` rows at each strength, and to predict the `test` rows.

    Rows are given by their numbers.
    """

    training: np.ndarray
    test: np.ndarray
    strengths: Sequence[float]


def take_rows(blocks: Sequence[Tensor], rows: np.ndarray) -> list[Tensor]:
    chosen = torch.as_tensor(rows, device=blocks[0].device)
    return [block[chosen] for block in blocks]


def fit_scaling(blocks: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Return each column's mean, and the factor that gives it unit variance.

    The factors of a wide block are smaller, so that it weighs no more than a narrow one.
    """
    means, scales = [], []
    for block in blocks:
        variances = block.var(0, correction=0)
        if len(variances) > _WIDEST_BLOCK:
            variances = (variances + variances.mean()) * len(variances) / (2 * _WIDEST_BLOCK)
        means.append(block.mean(0))
        scales.append(torch.where(variances > 1e-10, variances.rsqrt(), 0))
    return torch.cat(means), torch.cat(scales)


def scaled(blocks: Sequence[Tensor], mean: Tensor, scale: Tensor) -> Tensor:
    return torch.cat(list(blocks), 1).sub_(mean).mul_(scale)


def calibration_slope(margins: np.ndarray, is_left: np.ndarray) -> float:
    """Find the factor that turns held-out margins into log odds.

    This is Platt scaling, with scikit-learn's default penalty. It has no intercept, so that a
    probability never contradicts the decision.
    """
    from scipy.optimize import brentq  # slow to import, and not needed to predict
    from scipy.special import expit

    signed = np.where(is_left, margins, -margins).astype(float)

    def gradient(slope: float) -> float:
        return slope - signed @ expit(-slope * signed)

    if gradient(_LEAST_SLOPE) >= 0:
        return _LEAST_SLOPE
    return brentq(gradient, _LEAST_SLOPE, np.abs(signed).sum(), rtol=1e-6)
