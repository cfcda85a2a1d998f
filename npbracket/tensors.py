"""Choosing a device, sizing work for it, and moving a module's weights to and from arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from npbracket.errors import NpbracketError
from npbracket.storage.artifacts import Arrays

CPU = torch.device("cpu")
_CPU_CHUNK_BYTES = 24 << 20  # malloc reuses blocks of this size; larger ones are mapped afresh


def resolve_device(name: str | torch.device) -> torch.device:
    name, gpus = str(name).lower(), torch.cuda.device_count()
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise NpbracketError(f"device cannot be {name!r}. Choose auto, cpu, cuda or cuda:N.")
    if name != "cpu" and int(name.partition(":")[2] or 0) >= gpus:
        raise NpbracketError(
            f"The device is {name}, but PyTorch sees {gpus} GPUs. Use cpu or auto."
        )
    return torch.device(name)


def chunks(row_count: int, floats_per_row: int, device: torch.device) -> list[slice]:
    """Row ranges whose working matrix fits the device. There is one even for no rows."""
    room = torch.cuda.mem_get_info(device)[0] // 8 if device.type == "cuda" else _CPU_CHUNK_BYTES
    size = max(1, room // (4 * max(1, floats_per_row)))
    return [slice(start, start + size) for start in range(0, max(1, row_count), size)]


def unit(vectors: Tensor) -> Tensor:
    return nn.functional.normalize(vectors, dim=-1)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed initial weights and dropout, and leave the caller's random state as it was."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def module_arrays(module: nn.Module) -> Arrays:
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def restore_module(module: nn.Module, arrays: Arrays) -> None:
    """Load weights of any size, since many sizes are known only once a module has been fitted."""
    for name, value in module.state_dict(keep_vars=True).items():
        value.data = torch.tensor(arrays[name], dtype=value.dtype, device=value.device)
