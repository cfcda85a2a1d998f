"""Computing in bfloat16 on the devices that have it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Say whether the device has instructions for bfloat16. Emulating them is slower than none."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, is_wanted: bool = True) -> AbstractContextManager[object]:
    """Multiply matrices in bfloat16 inside the block, if that is wanted and the device has it."""
    if is_wanted and has_bfloat16(device):
        return torch.autocast(device.type, torch.bfloat16)
    return nullcontext()


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    """Compute in float32 inside the block, even within `mixed_precision`."""
    if device.type != "meta" and torch.is_autocast_enabled(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()
