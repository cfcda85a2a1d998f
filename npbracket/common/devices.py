"""Giving a job a device: a GPU that no other job is using, where there is one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from npbracket.common.resources import usable_cores
from npbracket.common.tensors import resolve_device
from npbracket.errors import explaining_device_errors

_IDLE_SHARE = 0.9  # a GPU with this much of its memory free is taken without looking further


@contextmanager
def claim_device(name: str) -> Iterator[torch.device]:
    """Yield the device for a job, and explain the memory and driver errors that the job meets.

    `auto` and `cuda` give the GPU that the fewest of this user's jobs hold, and among those the one
    with most memory free. The claim ends with the block, or with the process.
    """
    fit_threads_to_job()
    with explaining_device_errors(), ExitStack() as claims:
        device = resolve_device(name)
        if device.type == "cuda" and device.index is None:
            gpus = torch.cuda.device_count()
            device = torch.device("cuda", _claim_gpu(gpus, claims) if gpus > 1 else 0)
        yield device


def fit_threads_to_job() -> None:
    """Use no more threads than the job has cores. torch knows nothing of quotas or of SLURM."""
    if "OMP_NUM_THREADS" not in os.environ and usable_cores() < torch.get_num_threads():
        torch.set_num_threads(usable_cores())


def _claim_gpu(gpus: int, claims: ExitStack) -> int:
    """Each GPU has a row of seats, which are lock files. Take one in the first row with room."""
    with _lock("choosing"):
        row = next(seats for n in count() if (seats := _empty_seats(gpus, n)))
        shares = {}
        for index in row:
            shares[index] = _free_share(index)
            if shares[index] >= _IDLE_SHARE:  # asking a GPU leaves a context on it
                break
        best = max(shares, key=shares.__getitem__)
        claims.enter_context(row[best])
    return best


def _empty_seats(gpus: int, row: int) -> dict[int, FileLock]:
    # Jobs that see different GPUs number them differently.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace("/", "-").split(",")
    seats = {}
    for index in range(gpus):
        seat = _lock(f"{visible[index].strip() if len(visible) >= gpus else index}-{row}")
        with suppress(Timeout), seat.acquire(blocking=False):
            seats[index] = seat
    return seats


def _lock(name: str) -> FileLock:
    user = os.getuid() if hasattr(os, "getuid") else ""
    return FileLock(Path(tempfile.gettempdir(), f"npbracket-gpus-{user}", f"{name}.lock"))


def _free_share(index: int) -> float:
    try:
        free, total = torch.cuda.mem_get_info(index)
    except RuntimeError:  # full, or held by another process in exclusive mode
        return 0
    return free / total
