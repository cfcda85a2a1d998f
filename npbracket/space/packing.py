"""Vectors rounded to a byte a value, which stay that small until they are asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from npbracket.common.artifacts import Arrays


@dataclass(frozen=True, eq=False)
class PackedVectors:
    """Each row of `levels`, times its entry of `steps`, is a vector."""

    levels: Tensor
    steps: Tensor

    def __getstate__(self) -> dict[str, Tensor]:
        return {"levels": self.levels, "steps": self.steps}

    @cached_property
    def unpacked(self) -> Tensor:
        return self.unpack(torch.empty(self.shape, device=self.device))

    @property
    def shape(self) -> torch.Size:
        return self.levels.shape

    @property
    def device(self) -> torch.device:
        return self.levels.device

    def unpack(self, out: Tensor) -> Tensor:
        """Write the vectors into `out`, and return it."""
        return out.copy_(self.levels).mul_(self.steps)


class UnpackedOnUse:
    """A dataclass field that may be given `PackedVectors`, and always reads as a tensor."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Tensor:
        if instance is None:
            raise AttributeError(self._name)  # so the field has no default
        stored = vars(instance)[self._name]
        return stored.unpacked if isinstance(stored, PackedVectors) else stored

    def __set__(self, instance: Any, value: Tensor | PackedVectors) -> None:
        vars(instance)[self._name] = value


def vector_arrays(vectors: Tensor | PackedVectors, compact: bool) -> Arrays:
    """Return the arrays in which vectors are saved. Packed ones are saved exactly as they are."""
    if isinstance(vectors, PackedVectors):
        return {"values": vectors.levels.cpu().numpy(), "steps": vectors.steps.cpu().numpy()}
    if not compact:
        return {"values": vectors.cpu().numpy()}
    steps = vectors.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
    levels = (vectors / steps).round().to(torch.int8)
    return {"values": levels.cpu().numpy(), "steps": steps.cpu().numpy()}


def saved_vectors(arrays: Arrays, device: torch.device) -> Tensor | PackedVectors:
    """Return the vectors that `vector_arrays` saved, still packed if they were rounded."""
    rows, _ = arrays["values"].shape
    values = torch.as_tensor(arrays["values"], device=device)
    if "steps" not in arrays:
        return values.float()
    return PackedVectors(values, torch.as_tensor(arrays["steps"].reshape(rows, 1), device=device))
