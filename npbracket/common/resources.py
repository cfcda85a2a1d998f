"""The cores and memory that this job may use, which on a shared machine are not all there are."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Return how many cores the job has, by its affinity, CPU quota and SLURM allocation."""
    cores = joblib.cpu_count()  # it knows the first two
    return min(cores, _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE") or cores)


def usable_memory_mb() -> int:
    """Return the megabytes that are free, or the job's cgroup or SLURM limit if that is less."""
    limits = [size >> 20 for size in (psutil.virtual_memory().available, *_cgroup_limits())]
    allocated = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * usable_cores()
    return min(*limits, allocated) if allocated else min(limits)


def _slurm(name: str) -> int:
    """Return a number that SLURM gave the job, or 0. Its sizes are in megabytes."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _cgroup_limits() -> Iterator[int]:
    """Yield the memory limits, in bytes, of this process's control group and those above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # hidden by a container, or "max"
                yield int((root / folder / name).read_text())
