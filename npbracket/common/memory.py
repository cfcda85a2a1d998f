"""How much memory a piece of work adds at its peak."""

import ctypes
import platform
import threading

import psutil
import torch


class PeakMemory:
    """A context manager whose `megabytes` are the most that its block added to the memory in use.

    On CUDA it asks the allocator. On a CPU it samples resident memory fifty times a second.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._is_cuda = device, device.type == "cuda"
        self._finished = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self) -> "PeakMemory":
        if self._is_cuda:
            torch.cuda.reset_peak_memory_stats(self._device)
        elif platform.libc_ver()[0] == "glibc":
            # Freed memory stays resident, and work that reused it would seem to take none.
            ctypes.CDLL(None).malloc_trim(0)
        self._start = self._peak = self._bytes()
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_cuda:
            torch.cuda.synchronize(self._device)
        self._finished.set()
        self._sampler.join()
        self.megabytes = (max(self._peak, self._bytes()) - self._start) / 2**20

    def _bytes(self) -> int:
        if self._is_cuda:
            return torch.cuda.max_memory_allocated(self._device)
        return psutil.Process().memory_info().rss

    def _sample(self) -> None:
        while not self._is_cuda and not self._finished.wait(0.02):
            self._peak = max(self._peak, self._bytes())
