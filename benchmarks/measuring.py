"""Wall time and peak memory of a piece of work, and a table of them."""

import multiprocessing
import platform
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
import psutil
import torch

from npbracket.common.tensors import CPU

T = TypeVar("T")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak of resident memory, summed over a process and all its descendants."""
    gpu_megabytes: float = 0


def measure(
    work: Callable[[], T], device: torch.device = CPU, process_id: int | None = None
) -> tuple[Cost, T]:
    """Run `work`, and return its cost and its result. Memory is sampled ten times a second."""
    root, finished, samples = psutil.Process(process_id), threading.Event(), []

    def sample() -> None:
        samples.append(_tree_bytes(root))
        while not finished.wait(0.1):
            samples.append(_tree_bytes(root))

    is_cuda = device.type == "cuda"
    if is_cuda:
        torch.cuda.synchronize(device)
        torch.cuda.reset_peak_memory_stats(device)
    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        started = time.perf_counter()
        result = work()
        if is_cuda:
            torch.cuda.synchronize(device)
        seconds = time.perf_counter() - started
    finally:
        finished.set()
        sampler.join()
    on_gpu = torch.cuda.max_memory_allocated(device) if is_cuda else 0
    return Cost(seconds, max(samples) / 2**20, on_gpu / 2**20), result


def best_of_three(work: Callable[[], T], device: torch.device = CPU) -> tuple[Cost, T]:
    """Measure `work` three times, and return the fastest run."""
    return min((measure(work, device) for _ in range(3)), key=lambda run: run[0].seconds)


def measure_command(arguments: Sequence[str]) -> Cost:
    """Run a command, and return what it and its child processes cost."""
    with subprocess.Popen(arguments) as process:
        cost, status = measure(process.wait, process_id=process.pid)
    if status:
        raise subprocess.CalledProcessError(status, arguments)
    return cost


def in_fresh_process(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a new process, which inherits no other stage's memory or warm caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def _tree_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def describe_machine(device: torch.device = CPU) -> str:
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else "no GPU"
    return (
        f"{joblib.cpu_count()} {platform.machine()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {gpu}, "
        f"Python {platform.python_version()}, torch {torch.__version__}"
    )
