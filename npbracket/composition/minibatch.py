"""Minibatch training with early stopping. A killed job resumes to the same result."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from npbracket.composition.base import Composition, Examples
from npbracket.errors import NpbracketError, check_choice
from npbracket.progress import progress
from npbracket.storage.artifacts import nest, unnest
from npbracket.storage.writing import atomic_file
from npbracket.tensors import chunks, seeded

Curve = list[dict[str, float]]
"""Each epoch's `training` and `validation` loss."""

LOSSES = {
    "squared": lambda composed, observed: (composed - observed).square().sum(1),
    "cosine": lambda composed, observed: 1 - torch.cosine_similarity(composed, observed),
}
_LEAST_GAIN = 0.998  # an epoch counts as progress if it brings the loss below this share
_DIVERGED_RATIO, _DIVERGED_MARGIN = 2, 0.01  # to the loss before training


class DivergedError(NpbracketError):
    """Training failed because of its settings, so a search can go on with other settings."""


@dataclass
class TrainingSettings:
    method: str = "auto"
    """`exact`, `minibatch`, or `auto` for exact wherever a model has a closed form."""
    loss: str | None = None
    """`squared` or `cosine`. By default the model's own, as is the learning rate."""
    learning_rate: float | None = None
    batch_size: int = 256
    epochs: int = 30
    patience: int = 3
    """Stop after this many epochs without progress. Each such epoch halves the learning rate."""
    validation_share: float = 0.05
    mixed_precision: bool = True
    """bfloat16, on CUDA only."""

    def __post_init__(self) -> None:
        check_choice("training.method", self.method, ("auto", "exact", "minibatch"))
        check_choice("training.loss", self.loss or "squared", LOSSES)
        if min(self.batch_size, self.epochs, self.patience) < 1:
            raise NpbracketError("training.batch_size, epochs and patience must be at least 1.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise NpbracketError("training.learning_rate must be a number above 0.")
        if not 0 < self.validation_share < 1:
            raise NpbracketError("training.validation_share must lie between 0 and 1.")


def fit_minibatch(
    model: Composition,
    examples: Examples,
    word_count: int,
    settings: TrainingSettings,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> Curve:
    """Train, and leave the model with the weights of its best epoch."""
    device = examples.observed.device
    order = torch.randperm(len(examples), generator=torch.Generator().manual_seed(seed)).to(device)
    held = min(max(1, round(len(examples) * settings.validation_share)), len(examples) - 1)
    validation, training = examples[order[:held]], examples[order[held:]]
    model.prepare(training, word_count)
    loss, rate = settings.loss or model.loss, settings.learning_rate or model.learning_rate
    untrained_loss = _validation_loss(model, validation, loss)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    curve, best = _resume(checkpoint, model, optimiser)
    for epoch in progress(range(len(curve), settings.epochs), "Training composition"):
        stalled = _stalled_epochs(curve)
        if stalled[-settings.patience :].count(True) == settings.patience:
            break
        optimiser.param_groups[0]["lr"] = rate / 2 ** sum(stalled)
        with seeded(seed * 100_003 + epoch, device):
            training_loss = train_epoch(model, training, optimiser, settings).item()
        validation_loss = _validation_loss(model, validation, loss)
        if not math.isfinite(training_loss + validation_loss):
            raise _diverged(untrained_loss, training_loss + validation_loss, rate)
        if all(validation_loss < earlier["validation"] for earlier in curve):
            best = {name: value.clone() for name, value in model.state_dict().items()}
        curve.append({"training": training_loss, "validation": validation_loss})
        if checkpoint:
            _save_checkpoint(checkpoint, model, optimiser, curve, best)
    best_loss = min(epoch["validation"] for epoch in curve)
    if best_loss > _DIVERGED_RATIO * untrained_loss + _DIVERGED_MARGIN:
        raise _diverged(untrained_loss, best_loss, rate)
    model.load_state_dict(best)
    model.eval()
    return curve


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
    """The mean loss. Nothing here waits for the device."""
    device, losses = examples.observed.device, LOSSES[settings.loss or model.loss]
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
def _validation_loss(model: Composition, examples: Examples, loss: str) -> float:
    model.eval()
    parts = chunks(len(examples), 16 * model.dimensions, examples.observed.device)
    composed = torch.cat([model(examples.left[part], examples.right[part]) for part in parts])
    return LOSSES[loss](composed, examples.observed).mean().item()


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
