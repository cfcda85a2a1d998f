"""Choosing a device, sizing work for it, and moving a module's weights to and from arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn

from npbracket.common.artifacts import Arrays
from npbracket.errors import DeviceError, NpbracketError

CPU = torch.device("cpu")
_CPU_CHUNK_BYTES = 24 << 20  # malloc reuses blocks of this size; larger ones are mapped afresh
_MOST_GPU_CHUNK_BYTES = 1 << 30


def resolve_device(name: str | torch.device) -> torch.device:
    """Turn `auto`, `cpu`, `cuda` or `cuda:N` into a device that works, or say why it cannot."""
    name = str(name).lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise NpbracketError(f"device cannot be {name!r}. Choose auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return CPU
    if int(name.partition(":")[2] or 0) >= (gpus := torch.cuda.device_count()):
        raise NpbracketError(
            f"The device is {name}, but PyTorch sees {gpus} GPUs. Use cpu or auto."
        )
    if not torch.cuda.is_available():  # GPUs are counted even if their driver cannot run them
        raise DeviceError(
            f"The device is {name}, but PyTorch cannot start CUDA. The NVIDIA driver may be too "
            f"old for torch {torch.__version__}: update it, or use cpu or auto."
        )
    return torch.device(name)


def chunks(row_count: int, floats_per_row: int, device: torch.device) -> list[slice]:
    """Split rows into ranges whose working matrix fits the device. No rows give one range."""
    room = _gpu_chunk_bytes(device) if device.type == "cuda" else _CPU_CHUNK_BYTES
    size = max(1, room // (4 * max(1, floats_per_row)))
    return [slice(start, start + size) for start in range(0, max(1, row_count), size)]


@cache  # training steps are chunked too, and must not call the driver
def _gpu_chunk_bytes(device: torch.device) -> int:
    return min(torch.cuda.mem_get_info(device)[0] // 16, _MOST_GPU_CHUNK_BYTES)


def unit(vectors: Tensor) -> Tensor:
    """Scale each vector to length one. A zero vector stays zero."""
    return vectors / torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp_min(1e-12)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed initial weights and dropout, and leave the caller's random state as it was."""
    # torch.manual_seed would also seed the generators of devices that are not restored.
    gpus = list(range(torch.cuda.device_count())) if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed_all(seed)
        yield


def module_arrays(module: nn.Module) -> Arrays:
    """Return a module's parameters and buffers by name, as arrays to save."""
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def restore_module(module: nn.Module, arrays: Arrays) -> None:
    """Load weights of any size, since many sizes are known only once a module has been fitted."""
    for name, value in module.state_dict(keep_vars=True).items():
        value.data = torch.tensor(arrays[name], dtype=value.dtype, device=value.device)
