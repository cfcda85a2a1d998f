"""Counting the torch operations of a piece of work, and the times it would wait for a GPU.

The counts need no GPU, and say whether one would be kept busy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

T = TypeVar("T")

_READS = {"item", "tolist", "cpu", "__bool__", "__int__", "__float__", "__index__"}
_UPLOADS = {"as_tensor", "tensor"}
# The host must learn the size of the result, or whether there was an error.
_WAITING_OPERATIONS = {
    *("nonzero", "masked_select", "bincount", "_unique2", "unique_dim", "unique_consecutive"),
    *("equal", "_linalg_check_errors", "_linalg_svd", "_linalg_eigh"),
}
_BOOKKEEPING = {"_record_function_enter_new", "_record_function_exit", "_unsafe_view", "empty"}


@dataclass
class Counts:
    operations: int = 0
    """Those that compute something. Views are free."""
    waits: int = 0
    """Reads of a tensor's values, copies from the host, and results whose size is unknown."""
    steps: int = 0
    """The steps of any optimiser."""
    steps_after_a_wait: int = 0
    """Training that waits only between epochs has one of these an epoch."""


def count_operations(work: Callable[[], T]) -> tuple[Counts, T]:
    """Run `work`, and return its counts and its result."""
    counts, waits_at_last_step = Counts(), 0

    def note_step(*_: object) -> None:
        nonlocal waits_at_last_step
        counts.steps += 1
        counts.steps_after_a_wait += counts.waits > waits_at_last_step
        waits_at_last_step = counts.waits

    with register_optimizer_step_post_hook(note_step), _Transfers(counts), _Operations(counts):
        return counts, work()


class _Transfers(TorchFunctionMode):
    """Sees the calls that on a CPU never become operations."""

    def __init__(self, counts: Counts) -> None:
        super().__init__()
        self.counts = counts

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        is_upload = name in _UPLOADS and "device" in kwargs and not isinstance(args[0], Tensor)
        self.counts.waits += name in _READS or name == "new_tensor" or is_upload
        return function(*args, **kwargs)


class _Operations(TorchDispatchMode):
    def __init__(self, counts: Counts) -> None:
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = function.overloadpacket.__name__, kwargs or {}
        self.counts.operations += not function.is_view and name not in _BOOKKEEPING
        is_masked = name == "index" and any(getattr(i, "dtype", 0) == torch.bool for i in args[1])
        is_unsized = name == "repeat_interleave" and kwargs.get("output_size") is None
        self.counts.waits += name in _WAITING_OPERATIONS or is_masked or is_unsized
        return function(*args, **kwargs)
