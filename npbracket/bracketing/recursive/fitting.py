"""Minibatch training of a network, with early stopping. A killed job resumes to the same result."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.bracketing.recursive.examples import Batch, Source
from npbracket.bracketing.recursive.network import Network, Scores
from npbracket.common.progress import progress
from npbracket.common.tensors import seeded
from npbracket.common.writing import atomic_file
from npbracket.composition.minibatch import Curve, DivergedError, TrainingSettings
from npbracket.tracking import track

SERIES = "recursive"
LEARNING_RATE = 0.003

_WARM_UP = 0.05  # of the training
_TEMPERATURES = (1, 1.25, 1.6, 2)
_VALIDATION_BATCH = 64


def fit_network(
    network: Network,
    space_table: Tensor,
    sources: Sequence[Source],
    validation: Sequence[Source],
    settings: TrainingSettings,
    seed: int,
    checkpoint: Path,
) -> Curve:
    """Train, and leave the network with the weights of its best epoch on `validation`."""
    optimiser = make_optimiser(network, settings)
    trained = {name: w for name, w in network.named_parameters() if w.requires_grad}
    state: dict[str, Any] = {"curve": [], "best": {}}
    if checkpoint.exists():
        state = torch.load(checkpoint, space_table.device, weights_only=True)
        network.load_state_dict(state["latest"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
    curve: Curve = state["curve"]
    while len(curve) < settings.epochs and len(curve) - _best_epoch(curve) <= settings.patience:
        epoch, random = len(curve), np.random.default_rng([seed, len(curve)])
        batches = [
            batch for source in sources for batch in source.draw(settings.batch_size, random)
        ]
        total = space_table.new_zeros(())
        with seeded(seed * 100_003 + epoch, space_table.device):
            for step, number in enumerate(progress(random.permutation(len(batches)), "Training")):
                _set_rates(optimiser, (epoch + (step + 0.5) / len(batches)) / settings.epochs)
                total += train_step(network, space_table, batches[number], optimiser, settings)
        losses = {
            "training": total.item() / sum(map(len, batches)),
            "validation": _validation_loss(network, space_table, validation),
        }
        if not math.isfinite(sum(losses.values())):
            rate = settings.learning_rate or LEARNING_RATE
            raise DivergedError(f"Training diverged. Set training.learning_rate below {rate:g}.")
        curve.append(losses)
        track(SERIES, len(curve), losses)
        latest = {name: weights.detach().clone() for name, weights in trained.items()}
        if _best_epoch(curve) == epoch:
            state["best"] = latest
        with atomic_file(checkpoint) as scratch, scratch.open("wb") as file:
            torch.save(state | {"latest": latest, "optimiser": optimiser.state_dict()}, file)
    network.load_state_dict(state["best"], strict=False)
    network.eval()
    checkpoint.unlink()
    return curve


def make_optimiser(network: Network, settings: TrainingSettings) -> torch.optim.Optimizer:
    """Return AdamW, with a far lower rate for an encoder's pretrained weights."""
    groups: dict[bool, list[Tensor]] = {False: [], True: []}
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            groups[name.startswith("encoder.")].append(weights)
    rates = settings.learning_rate or LEARNING_RATE, network.settings.encoder_learning_rate
    return torch.optim.AdamW(
        [{"params": own, "lr": rates[n], "peak": rates[n]} for n, own in groups.items() if own],
        betas=(0.9, 0.98),
        weight_decay=0.05,
        fused=True,
    )


def train_step(
    network: Network,
    space_table: Tensor,
    batch: Batch,
    optimiser: torch.optim.Optimizer,
    settings: TrainingSettings,
) -> Tensor:
    """Learn from one batch, and return its summed loss. Nothing here waits for the device."""
    network.train()
    loss = batch.targets.loss(network(batch.inputs, space_table), batch.chart).sum()
    optimiser.zero_grad()
    (loss / settings.batch_size).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 2)
    optimiser.step()
    return loss.detach()


def _set_rates(optimiser: torch.optim.Optimizer, share_done: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * min(share_done / _WARM_UP, (1 - share_done) / (1 - _WARM_UP))


def _best_epoch(curve: Curve) -> int:
    return min(range(len(curve)), key=lambda epoch: curve[epoch]["validation"], default=0)


@torch.no_grad()
def _validation_loss(network: Network, space_table: Tensor, sources: Sequence[Source]) -> float:
    """Return the loss at its best temperature, so that overconfidence alone stops no training."""
    network.eval()
    totals, count = space_table.new_zeros(len(_TEMPERATURES)), 0
    for source in sources:
        for batch in source.draw(_VALIDATION_BATCH, np.random.default_rng(0)):
            scores, count = network(batch.inputs, space_table), count + len(batch)
            cooled = (Scores(*(part / value for part in scores)) for value in _TEMPERATURES)
            totals += torch.stack([batch.targets.loss(own, batch.chart).sum() for own in cooled])
    return totals.min().item() / count
