"""An RBF support vector machine and a multilayer perceptron behind one interface."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.errors import NpbracketError, check_choice
from npbracket.progress import progress
from npbracket.tensors import chunks, seeded

_WIDEST_BLOCK = 12
_CALIBRATION_FOLDS = 3
_MOST_KERNEL_ROWS = 15_000


class Classifier(nn.Module):
    """Gives the log odds of the left reading. Features come as blocks of (rows, columns)."""

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, strengths: Sequence[float], **options: Any) -> None:
        super().__init__()
        self.strengths = [float(strength) for strength in np.atleast_1d(strengths)]
        if not self.strengths or min(self.strengths) <= 0:
            raise NpbracketError("classifier.strengths must list numbers above zero.")
        self.spec = {"name": name, "strengths": self.strengths, **options}
        for buffer in ("mean", "scale"):
            self.register_buffer(buffer, torch.zeros(0))

    def fit(
        self, blocks: Sequence[Tensor], labels: Tensor, strength: float, seed: int = 0
    ) -> "Classifier":
        """`labels` are the probabilities of left; `strength` is one of `strengths`."""
        self.to(labels.device)
        self.mean = torch.cat([block.mean(0) for block in blocks])
        self.scale = torch.cat([_scales(block) for block in blocks])
        with seeded(seed, labels.device), torch.enable_grad():
            self._fit(self._scaled(blocks), labels, strength)
        return self.eval()

    @torch.no_grad()
    def forward(self, blocks: Sequence[Tensor]) -> Tensor:
        return self._logits(self._scaled(blocks))

    def _scaled(self, blocks: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(blocks), 1).sub_(self.mean).mul_(self.scale)

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        raise NotImplementedError

    def _logits(self, features: Tensor) -> Tensor:
        raise NotImplementedError


def _scales(block: Tensor) -> Tensor:
    """Unit variance for each column, except that a wide block weighs no more than a narrow one."""
    variances = block.var(0, correction=0)
    if len(variances) > _WIDEST_BLOCK:
        variances = (variances + variances.mean()) * len(variances) / (2 * _WIDEST_BLOCK)
    return torch.where(variances > 1e-10, variances.rsqrt(), 0)


class Svm(Classifier):
    """sklearn fits it, with `strengths` as C. It predicts in torch, from its support vectors."""

    supports: Tensor
    weights: Tensor
    intercept: Tensor
    gamma: Tensor

    def __init__(self, strengths: Sequence[float] = (0.1, 0.3, 1, 3, 10, 30, 100)) -> None:
        super().__init__("svm", strengths)
        for buffer in ("supports", "weights", "intercept", "gamma"):
            self.register_buffer(buffer, torch.zeros(0))

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        from sklearn.svm import SVC  # slow to import, and not needed to predict

        self.gamma = 1 / (features.var(0, correction=0).sum()).clamp(min=1e-10)  # "scale"
        is_left = (labels > 0.5).cpu().numpy()
        if len(features) <= _MOST_KERNEL_ROWS:
            machine, inputs = (
                SVC(C=strength, kernel="precomputed"),
                self._kernel(features, features),
            )
        else:
            machine, inputs = SVC(C=strength, gamma=self.gamma.item()), features
        rows = inputs.cpu().numpy().astype(float)
        slope = _calibration_slope(machine, rows, is_left)
        machine.fit(rows, is_left)
        self.supports = features[torch.as_tensor(machine.support_, device=features.device)]
        self.weights = features.new_tensor(slope * machine.dual_coef_[0])
        self.intercept = features.new_tensor(slope * machine.intercept_)

    def _kernel(self, features: Tensor, others: Tensor) -> Tensor:
        distances = torch.addmm(others.square().sum(1), features, others.T, alpha=-2)
        return distances.add_(features.square().sum(1, keepdim=True)).mul_(-self.gamma).exp_()

    def _logits(self, features: Tensor) -> Tensor:
        parts = chunks(len(features), len(self.supports), features.device)
        sums = [self._kernel(features[part], self.supports) @ self.weights for part in parts]
        return torch.cat(sums) + self.intercept


def _calibration_slope(machine: Any, rows: np.ndarray, is_left: np.ndarray) -> float:
    """Platt scaling with no intercept, so that a probability never contradicts the decision."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    if np.bincount(is_left, minlength=2).min() < _CALIBRATION_FOLDS:
        return 1
    folds = StratifiedKFold(_CALIBRATION_FOLDS, shuffle=True, random_state=0)
    margins = cross_val_predict(machine, rows, is_left, cv=folds, method="decision_function")
    regression = LogisticRegression(fit_intercept=False).fit(margins[:, None], is_left)
    return max(regression.coef_.item(), 1e-3)


class Mlp(Classifier):
    """One hidden layer, trained by AdamW with `strengths` as weight decay."""

    def __init__(
        self,
        strengths: Sequence[float] = (0.1, 0.3, 1),
        hidden: int = 128,
        dropout: float = 0.2,
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float = 0.005,
    ) -> None:
        if min(hidden, epochs, batch_size) < 1 or not 0 <= dropout < 1 or learning_rate <= 0:
            raise NpbracketError("The classifier's sizes must be above 0, and its dropout below 1.")
        training = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
        super().__init__("mlp", strengths, hidden=hidden, dropout=dropout, **training)
        self.layers = self._layers(inputs=1, hidden=1)  # sized when fitted or loaded

    def _layers(self, inputs: int, hidden: int) -> nn.Module:
        dropout = nn.Dropout(self.spec["dropout"])
        return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), dropout, nn.Linear(hidden, 1))

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        self.layers = self._layers(features.shape[1], self.spec["hidden"]).to(features.device)
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=strength, fused=True)
        size, epochs = self.spec["batch_size"], self.spec["epochs"]
        epochs = max(epochs, math.ceil(200 * size / max(size, len(labels))))  # 200 steps at least
        for epoch in progress(range(epochs), "Training the classifier"):
            optimiser.param_groups[0]["lr"] = self.spec["learning_rate"] * (1 - epoch / epochs)
            for rows in torch.randperm(len(labels), device=labels.device).split(size):
                logits = self._logits(features[rows])
                optimiser.zero_grad()
                nn.functional.binary_cross_entropy_with_logits(logits, labels[rows]).backward()
                optimiser.step()

    def _logits(self, features: Tensor) -> Tensor:
        return self.layers(features)[:, 0]


CLASSIFIERS: dict[str, type[Svm | Mlp]] = {"svm": Svm, "mlp": Mlp}


def make_classifier(spec: Mapping[str, Any]) -> Classifier:
    """From a `name` and that classifier's options."""
    options = dict(spec)
    check_choice("The classifier", name := options.pop("name"), CLASSIFIERS)
    try:
        return CLASSIFIERS[name](**options).eval()
    except (TypeError, ValueError) as error:
        raise NpbracketError(f"Check the options of the {name} classifier: {error}.") from None
