"""Minibatch training with early stopping. A killed job resumes to the same result."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from npbracket.common.artifacts import nest, unnest
from npbracket.common.progress import progress
from npbracket.common.tensors import chunks, seeded
from npbracket.common.writing import atomic_file
from npbracket.composition.base import Composition, Examples
from npbracket.composition.losses import LOSSES, Loss, make_loss
from npbracket.errors import NpbracketError, check_choice
from npbracket.tracking import track

Curve = list[dict[str, float]]
"""Each epoch's `training` and `validation` loss."""

_VALIDATION_BATCH = 256  # fixed, as a contrastive loss grows with the size of its batch
_LEAST_GAIN = 0.998  # an epoch counts as progress if it brings the loss below this share
_DIVERGED_MARGIN = 0.01  # beyond twice the loss before training


class DivergedError(NpbracketError):
    """Training failed because of its settings, so a search can go on with other settings."""


@dataclass
class TrainingSettings:
    """How a composition model is fitted to a space's observed phrases."""

    method: str = "auto"
    """`exact`, `minibatch`, or `auto` for exact wherever the model and the loss allow it."""
    loss: str | None = None
    """A registered loss. By default it is the model's own, and so is the learning rate."""
    learning_rate: float | None = None
    batch_size: int = 256
    epochs: int = 30
    patience: int = 3
    """Stop after this many epochs without progress. Each such epoch halves the learning rate."""
    validation_share: float = 0.05
    mixed_precision: bool = True
    """Compute in bfloat16. This applies on CUDA only."""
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
        if min(self.batch_size, self.epochs, self.patience) < 1:
            raise NpbracketError("training.batch_size, epochs and patience must be at least 1.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise NpbracketError("training.learning_rate must be a number above 0.")
        if not 0 < self.validation_share < 1:
            raise NpbracketError("training.validation_share must lie between 0 and 1.")

    def loss_for(self, model: Composition) -> Loss:
        """Return the loss that was chosen, or else the model's own."""
        return make_loss(self.loss or model.loss, self.loss_options)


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
    """Train the model, and leave it with the weights of its best epoch.

    Every epoch is saved in `checkpoint`, and reported to the trackers under the name `series`.
    """
    device = examples.observed.device
    training, validation = hold_out(examples, settings.validation_share, seed)
    model.prepare(training, word_count)
    loss, rate = settings.loss_for(model), settings.learning_rate or model.learning_rate
    untrained_loss = mean_loss(model, validation, loss)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    curve, best = _resume(checkpoint, model, optimiser)
    track_curve(series, curve)
    for epoch in progress(range(len(curve), settings.epochs), "Training composition"):
        stalled = _stalled_epochs(curve)
        if stalled[-settings.patience :].count(True) == settings.patience:
            break
        optimiser.param_groups[0]["lr"] = rate / 2 ** sum(stalled)
        with seeded(seed * 100_003 + epoch, device):
            training_loss = train_epoch(model, training, optimiser, settings).item()
        validation_loss = mean_loss(model, validation, loss)
        if not math.isfinite(training_loss + validation_loss):
            raise _diverged(untrained_loss, training_loss + validation_loss, rate)
        if all(validation_loss < earlier["validation"] for earlier in curve):
            best = {name: value.clone() for name, value in model.state_dict().items()}
        curve.append({"training": training_loss, "validation": validation_loss})
        track(series, len(curve), curve[-1])
        if checkpoint:
            _save_checkpoint(checkpoint, model, optimiser, curve, best)
    best_loss = min(epoch["validation"] for epoch in curve)
    if best_loss > untrained_loss + abs(untrained_loss) + _DIVERGED_MARGIN:
        raise _diverged(untrained_loss, best_loss, rate)
    model.load_state_dict(best)
    model.eval()
    return curve


def track_curve(series: str, curve: Curve) -> None:
    """Report epochs that were trained earlier, so that the trackers have the whole curve."""
    for epoch, losses in enumerate(curve, 1):
        track(series, epoch, losses)


def _diverged(before: float, after: float, rate: float) -> DivergedError:
    return DivergedError(
        f"Training diverged: the loss went from {before:.3g} to {after:.3g}. "
        f"Set training.learning_rate below {rate:g}."
    )


def train_epoch(
    model: Composition,
    examples: Examples,
    optimiser: torch.optim.Optimizer,
    settings: TrainingSettings,
) -> Tensor:
    """Train on every example once, and return the mean loss without waiting for the device."""
    device, losses = examples.observed.device, settings.loss_for(model)
    is_mixed = settings.mixed_precision and device.type == "cuda"
    total = examples.observed.new_zeros(())
    model.train()
    for rows in torch.randperm(len(examples), device=device).split(settings.batch_size):
        batch = examples[rows]
        with torch.autocast("cuda", torch.bfloat16) if is_mixed else torch.enable_grad():
            composed = model(batch.left, batch.right)
        loss = losses(composed.float(), batch.observed).sum()
        optimiser.zero_grad()
        (loss / settings.batch_size).backward()
        optimiser.step()
        total += loss.detach()
    return total / len(examples)


@torch.no_grad()
def mean_loss(model: Composition, examples: Examples, loss: Loss) -> float:
    """Return the model's mean loss on the examples, without training on them."""
    model.eval()
    parts = chunks(len(examples), 16 * model.dimensions, examples.observed.device)
    composed = torch.cat([model(examples.left[part], examples.right[part]) for part in parts])
    batches = (vectors.split(_VALIDATION_BATCH) for vectors in (composed, examples.observed))
    return torch.cat([*map(loss, *batches)]).mean().item()


def _stalled_epochs(curve: Curve) -> list[bool]:
    losses = [epoch["validation"] for epoch in curve]
    return [not loss < _LEAST_GAIN * min(losses[:n]) for n, loss in enumerate(losses) if n]


def _save_checkpoint(
    path: Path,
    model: Composition,
    optimiser: torch.optim.Optimizer,
    curve: Curve,
    best: dict[str, Tensor],
) -> None:
    tensors = nest("latest", model.state_dict()) | nest("best", best)
    for number, moments in optimiser.state_dict()["state"].items():
        tensors |= nest(f"optimiser.{number}", moments)
    tensors = {name: value.contiguous() for name, value in tensors.items()}
    with atomic_file(path) as scratch:
        scratch.write_bytes(save(tensors, {"curve": json.dumps(curve)}))


def _resume(
    path: Path | None, model: Composition, optimiser: torch.optim.Optimizer
) -> tuple[Curve, dict[str, Tensor]]:
    if path is None:
        return [], {}
    try:
        with safe_open(path, "pt") as file:
            curve = json.loads(file.metadata()["curve"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (FileNotFoundError, SafetensorError):
        return [], {}
    model.load_state_dict(unnest("latest", tensors))
    state = optimiser.state_dict()
    for number in state["param_groups"][0]["params"]:
        if moments := unnest(f"optimiser.{number}", tensors):
            state["state"][number] = moments
    optimiser.load_state_dict(state)
    return curve, unnest("best", tensors)
