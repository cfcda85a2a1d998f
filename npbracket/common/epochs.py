"""The one epoch loop: early stopping, checkpoints, trackers and precision."""

import io
import logging
import math
import os
import pickle
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from npbracket.common.precision import mixed_precision
from npbracket.common.progress import progress
from npbracket.common.tensors import seeded
from npbracket.common.writing import atomic_file
from npbracket.errors import NpbracketError
from npbracket.tracking import track

log = logging.getLogger(__name__)

Batch = TypeVar("Batch", bound=Sized)
Curve = list[dict[str, float]]
"""Each epoch's `training` and `validation` loss."""

_LEAST_GAIN = 0.998  # an epoch counts as progress if it brings the loss below this share


class DivergedError(NpbracketError):
    """Training failed because of its settings, so a search can go on with other settings."""

    @classmethod
    def at(cls, learning_rate: float) -> "DivergedError":
        return cls(f"Training diverged. Set training.learning_rate below {learning_rate:g}.")


@dataclass(frozen=True)
class Schedule:
    """The settings of the loop, with every default filled in."""

    epochs: int
    batch_size: int
    learning_rate: float
    patience: int
    mixed_precision: bool
    deterministic: bool


class Training(Generic[Batch]):
    """Trains a model. A subclass gives the batches, their loss and the learning rate's course."""

    largest_gradient: float | None = None

    def __init__(
        self, model: nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule
    ) -> None:
        self.model, self.optimiser, self.schedule = model, optimiser, schedule
        self._peak_rates = [group["lr"] for group in optimiser.param_groups]
        self._weights = [w for group in optimiser.param_groups for w in group["params"]]
        self.device = self._weights[0].device

    def batches(self) -> Sequence[Batch]:
        """Return one epoch's batches. Torch's generators are seeded for the epoch."""
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        """Return the batch's summed loss."""
        raise NotImplementedError

    def validation_loss(self) -> float:
        """Return the mean loss on the examples that are held out."""
        raise NotImplementedError

    def rate_factor(self, curve: Curve, share_done: float) -> float:
        """Return the share of the peak learning rate for the next step."""
        raise NotImplementedError

    def step(self, batch: Batch) -> Tensor:
        """Learn from one batch, and return its summed loss. Nothing here waits for the device."""
        with mixed_precision(self.device, self.schedule.mixed_precision):
            loss = self.loss(batch)
        self.optimiser.zero_grad()
        (loss / self.schedule.batch_size).backward()
        if self.largest_gradient:
            nn.utils.clip_grad_norm_(self._weights, self.largest_gradient)
        self.optimiser.step()
        return loss.detach()

    def run(self, series: str, seed: int, checkpoint: Path | None = None) -> Curve:
        """Train, and leave the model with the weights of its best epoch.

        Every epoch is reported to the trackers as `series`, and saved in `checkpoint`, from which
        a killed job resumes to the same result.
        """
        curve, best = self._resume(checkpoint)
        if curve:
            log.info("Resuming %s after epoch %d.", series, len(curve))
            track_curve(series, curve)
        while len(curve) < self.schedule.epochs and not self._has_stalled(curve):
            with seeded(seed * 100_003 + len(curve), self.device), self._determinism():
                losses = {"training": self._epoch(curve)}
                self.model.eval()
                losses["validation"] = self.validation_loss()
            if not math.isfinite(sum(losses.values())):
                raise DivergedError.at(self.schedule.learning_rate)
            if all(losses["validation"] < earlier["validation"] for earlier in curve):
                best = {name: value.clone() for name, value in self._state().items()}
            curve.append(losses)
            if checkpoint:
                self._save(checkpoint, curve, best)
            track(series, len(curve), losses)
        self.model.load_state_dict(best, strict=False)
        self.model.eval()
        return curve

    def _epoch(self, curve: Curve) -> float:
        batches, total = self.batches(), torch.zeros((), device=self.device)
        self.model.train()
        for number, batch in enumerate(progress(batches, f"Training, epoch {len(curve) + 1}")):
            share_done = (len(curve) + (number + 0.5) / len(batches)) / self.schedule.epochs
            factor = self.rate_factor(curve, share_done)
            for group, peak in zip(self.optimiser.param_groups, self._peak_rates, strict=True):
                group["lr"] = peak * factor
            total += self.step(batch)
        return total.item() / sum(map(len, batches))

    def _has_stalled(self, curve: Curve) -> bool:
        patience = self.schedule.patience
        return sum(stalled_epochs(curve)[-patience:]) == patience

    @contextmanager
    def _determinism(self) -> Iterator[None]:
        if not self.schedule.deterministic or torch.are_deterministic_algorithms_enabled():
            yield
            return
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # torch insists on it
        torch.use_deterministic_algorithms(True)
        try:
            yield
        finally:
            torch.use_deterministic_algorithms(False)

    def _state(self) -> dict[str, Tensor]:
        """Return all that training can change, which leaves out a frozen encoder."""
        frozen = {name for name, w in self.model.named_parameters() if not w.requires_grad}
        return {name: v for name, v in self.model.state_dict().items() if name not in frozen}

    def _save(self, path: Path, curve: Curve, best: dict[str, Tensor]) -> None:
        state = {"curve": curve, "best": best, "latest": self._state()}
        # Through memory, so that a full disk raises the system's own error.
        torch.save(state | {"optimiser": self.optimiser.state_dict()}, content := io.BytesIO())
        with atomic_file(path) as scratch:
            scratch.write_bytes(content.getbuffer())

    def _resume(self, path: Path | None) -> tuple[Curve, dict[str, Tensor]]:
        if not (path and path.exists()):
            return [], {}
        try:
            state: dict[str, Any] = torch.load(path, self.device, weights_only=True)
        except (EOFError, OSError, RuntimeError, pickle.UnpicklingError):
            log.info("The checkpoint is cut short, so training starts again.")
            return [], {}
        self.model.load_state_dict(state["latest"], strict=False)
        self.optimiser.load_state_dict(state["optimiser"])
        return state["curve"], state["best"]


def stalled_epochs(curve: Curve) -> list[bool]:
    """Say for each epoch after the first whether it failed to improve on all before it."""
    losses = [epoch["validation"] for epoch in curve]
    return [not loss < _LEAST_GAIN * min(losses[:n]) for n, loss in enumerate(losses) if n]


def track_curve(series: str, curve: Curve) -> None:
    """Report epochs that were trained earlier, so that the trackers have the whole curve."""
    for epoch, losses in enumerate(curve, 1):
        track(series, epoch, losses)
