"""Training many one-layer perceptrons as one batched model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.common.progress import progress

_FEWEST_STEPS = 200


@dataclass(frozen=True)
class Perceptrons:
    """The weights of several perceptrons, stacked along the first dimension of each tensor."""

    hidden_weights: Tensor
    hidden_biases: Tensor
    output_weights: Tensor
    output_biases: Tensor

    def __call__(self, features: Tensor, dropout: Tensor | None = None) -> Tensor:
        """Map (perceptrons, rows, columns) to log odds of (perceptrons, rows, 1)."""
        hidden = nn.functional.gelu(
            torch.baddbmm(self.hidden_biases, features, self.hidden_weights)
        )
        kept = hidden if dropout is None else hidden * dropout
        return torch.baddbmm(self.output_biases, kept, self.output_weights)

    def __getitem__(self, members: slice) -> "Perceptrons":
        return Perceptrons(*(tensor.detach()[members] for tensor in vars(self).values()))


def train_perceptrons(
    features: Tensor,
    labels: Tensor,
    rows: Sequence[np.ndarray],
    decays: Sequence[float],
    options: Mapping[str, Any],
    scaling: tuple[Tensor, Tensor] | None = None,
) -> Perceptrons:
    """Train one perceptron by AdamW for each entry of `rows` and `decays`.

    `scaling` holds each one's column means and scales. All start from the same weights and share
    their dropout masks. No step waits for the device.
    """
    device, size = features.device, options["batch_size"]
    model = _untrained(len(rows), features.shape[1], options["hidden"], device)
    parameters = list(vars(model).values())
    optimiser = torch.optim.Adam(parameters, fused=True)  # its own decay is one for all the models
    decay = features.new_tensor(decays)[:, None, None]

    longest = max(map(len, rows))
    is_foreign = np.ones((len(rows), len(features)), np.float32)
    for flags, own in zip(is_foreign, rows, strict=True):
        flags[own] = 0
    # A model with fewer rows than the others goes round its own again.
    places = np.arange(longest) % np.array([[len(own)] for own in rows])
    last, turns = (torch.as_tensor(array, device=device) for array in (2 * is_foreign, places))
    shift, scale = (-scaling[0] * scaling[1], scaling[1]) if scaling else (None, None)
    ones, labels = features.new_ones(size, options["hidden"]), labels[:, None]

    epochs = max(options["epochs"], math.ceil(_FEWEST_STEPS * size / max(size, longest)))
    for epoch in progress(range(epochs), "Training the classifier"):
        rate = optimiser.param_groups[0]["lr"] = options["learning_rate"] * (1 - epoch / epochs)
        shrinking = 1 - rate * decay
        order = (last + torch.rand(len(features), device=device)).argsort(1).gather(1, turns)
        for batch in order.split(size, 1):
            inputs = nn.functional.embedding(batch, features)
            if shift is not None and scale is not None:
                torch.addcmul(shift, inputs, scale, out=inputs)
            dropout = nn.functional.dropout(ones[: batch.shape[1]], options["dropout"])
            logits = model(inputs, dropout)
            optimiser.zero_grad()
            # This is the gradient of each model's mean log loss.
            logits.backward((logits.detach().sigmoid() - labels[batch]) / batch.shape[1])
            with torch.no_grad():
                for parameter in parameters:
                    parameter.mul_(shrinking)
            optimiser.step()
    return model[:]


def _untrained(count: int, inputs: int, hidden: int, device: torch.device) -> Perceptrons:
    first, second = nn.Linear(inputs, hidden), nn.Linear(hidden, 1)
    tensors = (first.weight.T, first.bias, second.weight.T, second.bias)
    return Perceptrons(
        *(t.detach().to(device).repeat(count, 1, 1).requires_grad_() for t in tensors)
    )
