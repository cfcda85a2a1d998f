"""Multinomial logistic regression at a series of strengths, each fit starting from the last."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

_MOST_STEPS = 200
_TOLERANCE = 1e-4  # of the mean loss


def logistic_path(
    features: np.ndarray, labels: np.ndarray, strengths: Iterable[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the weights and intercepts of scikit-learn's `LogisticRegression(C=strength)`.

    `labels` number the classes from 0, with none missing. The fit takes several times fewer steps
    than scikit-learn's, since it works along the principal axes, scaled by their curvature.
    """
    inputs, targets = torch.as_tensor(features).float(), torch.as_tensor(labels).long()
    mean = inputs.mean(0)
    axes = torch.linalg.eigh((inputs - mean).T.cov(correction=0).reshape(len(mean), -1))[1]
    rotated = torch.cat([(inputs - mean) @ axes, torch.ones(len(inputs), 1)], 1)
    weights = torch.zeros(int(targets.max()) + 1, rotated.shape[1])
    weights[:, -1] = (targets.bincount() / len(targets)).log()
    for strength in strengths:
        penalties = torch.full(weights.shape[1:], 1 / (strength * len(inputs)))
        penalties[-1] = 0  # the intercept's
        weights = _fit(rotated, targets, penalties, weights)
        slopes = weights[:, :-1] @ axes.T
        yield slopes.numpy(), (weights[:, -1] - slopes @ mean).numpy()


def _fit(inputs: Tensor, targets: Tensor, penalties: Tensor, start: Tensor) -> Tensor:
    """Minimise the mean cross-entropy plus the penalties. The weights have a row for each class."""
    chances = (start @ inputs.T).softmax(0)
    curvatures = (chances * (1 - chances)) @ inputs.square() / len(inputs) + penalties
    scales = curvatures.clamp(min=1e-8).rsqrt()
    change, examples = torch.zeros_like(start), torch.arange(len(inputs))

    def loss() -> float:
        weights = start + scales * change
        log_chances = (weights @ inputs.T).log_softmax(0)
        errors = log_chances.clamp(min=-30).exp_()  # denormal numbers are very slow to multiply
        errors[targets, examples] -= 1
        change.grad = scales * (errors @ inputs / len(inputs) + penalties * weights)
        return float((penalties * weights**2).sum() / 2 - log_chances[targets, examples].mean())

    torch.optim.LBFGS(
        [change],
        max_iter=_MOST_STEPS,
        tolerance_change=_TOLERANCE,
        history_size=20,
        line_search_fn="strong_wolfe",
    ).step(loss)
    return start + scales * change
