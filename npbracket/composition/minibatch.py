"""Fitting a composition model to observed phrases by gradient descent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from npbracket.common.epochs import Curve, DivergedError, Schedule, Training, stalled_epochs
from npbracket.common.precision import full_precision
from npbracket.common.tensors import chunks
from npbracket.composition.base import Composition, Examples
from npbracket.composition.losses import LOSSES, Loss, make_loss
from npbracket.errors import NpbracketError, check_choice

_EPOCHS, _BATCH_SIZE = 30, 256
_VALIDATION_BATCH = 256  # fixed, as a contrastive loss grows with the size of its batch
_DIVERGED_MARGIN = 0.01  # beyond twice the loss before training


@dataclass
class TrainingSettings:
    """How a model is trained. Where a setting is None, the model's own value serves."""

    method: str = "auto"
    """`exact`, `minibatch`, or `auto` for exact wherever the model and the loss allow it."""
    loss: str | None = None
    """A registered loss."""
    learning_rate: float | None = None
    batch_size: int | None = None
    epochs: int | None = None
    patience: int = 3
    """Stop after this many epochs without progress."""
    validation_share: float = 0.05
    mixed_precision: bool = True
    """Compute in bfloat16 on a device that has it."""
    compile: bool = False
    """Compile the step with `torch.compile`, which pays on a long job."""
    deterministic: bool = False
    """Use only algorithms that repeat exactly on a GPU."""
    loss_options: dict[str, Any] = field(default_factory=dict)
    """The arguments of the loss, such as the `temperature` of `contrastive`."""
    limit: int | None = None
    """Learn from a sample of this many observed phrases. The held-out ones stay the same."""

    def __post_init__(self) -> None:
        check_choice("training.method", self.method, ("auto", "exact", "minibatch"))
        if self.loss:
            LOSSES.find(self.loss)
        if self.limit is not None and self.limit < 1:
            raise NpbracketError("training.limit must be at least 1, or null for every phrase.")
        if any(n is not None and n < 1 for n in (self.batch_size, self.epochs, self.patience)):
            raise NpbracketError("training.batch_size, epochs and patience must be at least 1.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise NpbracketError("training.learning_rate must be a number above 0.")
        if not 0 < self.validation_share < 1:
            raise NpbracketError("training.validation_share must lie between 0 and 1.")

    def loss_for(self, model: Composition) -> Loss:
        """Return the loss that was chosen, or else the model's own."""
        return make_loss(self.loss or model.loss, self.loss_options)

    def schedule(self, epochs: int, batch_size: int, learning_rate: float) -> Schedule:
        """Return the loop's settings, with the given values for those that are not set."""
        return Schedule(
            epochs=self.epochs or epochs,
            batch_size=self.batch_size or batch_size,
            learning_rate=self.learning_rate or learning_rate,
            patience=self.patience,
            mixed_precision=self.mixed_precision,
            deterministic=self.deterministic,
        )


class Regression(Training[Tensor]):
    """A batch is some rows of the examples. Each epoch without progress halves the rate."""

    def __init__(
        self,
        model: Composition,
        training: Examples,
        validation: Examples,
        settings: TrainingSettings,
    ) -> None:
        schedule = settings.schedule(_EPOCHS, _BATCH_SIZE, model.learning_rate)
        optimiser = torch.optim.Adam(
            model.parameters(), schedule.learning_rate, fused=not training.observed.is_meta
        )
        super().__init__(model, optimiser, schedule)
        self._composition, self._losses = model, settings.loss_for(model)
        self._compose = torch.compile(model, dynamic=True) if settings.compile else model
        self._training, self._validation = training, validation

    def batches(self) -> Sequence[Tensor]:
        order = torch.randperm(len(self._training), device=self.device)
        return order.split(self.schedule.batch_size)

    def loss(self, batch: Tensor) -> Tensor:
        examples = self._training[batch]
        composed = self._compose(examples.left, examples.right)
        with full_precision(self.device):
            return self._losses(composed.float(), examples.observed).sum()

    def validation_loss(self) -> float:
        return mean_loss(self._composition, self._validation, self._losses)

    def rate_factor(self, curve: Curve, share_done: float) -> float:
        return 0.5 ** sum(stalled_epochs(curve))


def hold_out(examples: Examples, share: float, seed: int) -> tuple[Examples, Examples]:
    """Split the examples at random into training and validation ones, with at least one of each."""
    order = torch.randperm(len(examples), generator=torch.Generator().manual_seed(seed))
    order = order.to(examples.observed.device)
    held = min(max(1, round(len(examples) * share)), len(examples) - 1)
    return examples[order[held:]], examples[order[:held]]


def fit_minibatch(
    model: Composition,
    examples: Examples,
    word_count: int,
    settings: TrainingSettings,
    seed: int = 0,
    checkpoint: Path | None = None,
    series: str = "composition",
) -> Curve:
    """Train the model, and leave it with the weights of its best epoch."""
    training, validation = hold_out(examples, settings.validation_share, seed)
    model.prepare(training, word_count)
    regression = Regression(model, training, validation, settings)
    before = regression.validation_loss()
    curve = regression.run(series, seed, checkpoint)
    if min(epoch["validation"] for epoch in curve) > before + abs(before) + _DIVERGED_MARGIN:
        raise DivergedError.at(regression.schedule.learning_rate)
    return curve


@torch.no_grad()
def mean_loss(model: Composition, examples: Examples, loss: Loss) -> float:
    """Return the model's mean loss on the examples, without training on them."""
    model.eval()
    parts = chunks(len(examples), 16 * model.dimensions, examples.observed.device)
    composed = torch.cat([model(examples.left[part], examples.right[part]) for part in parts])
    batches = (vectors.split(_VALIDATION_BATCH) for vectors in (composed, examples.observed))
    return torch.cat([*map(loss, *batches)]).mean().item()
