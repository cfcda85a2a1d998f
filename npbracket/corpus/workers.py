"""Where counting runs: local processes, or a Dask cluster that sees the same files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib

from npbracket.errors import NpbracketError, needs_extra
from npbracket.progress import progress

T = TypeVar("T")

_MEGABYTES_PER_WORKER = 700  # the interpreter, and one shard while it is encoded
_IDLE_SECONDS = 2  # workers outlive the pause between two stages, but leave before factorising


@dataclass
class Workers:
    processes: int | None = None
    """By default, as many as there are cores and the memory budget has room for."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use instead of local processes."""
    memory_mb: int = 2048
    """What counting may use on this machine."""

    def __post_init__(self) -> None:
        if self.memory_mb < 1 or (self.processes is not None and self.processes < 1):
            raise NpbracketError("workers.processes and workers.memory_mb must be at least 1.")

    @property
    def count(self) -> int:
        affordable = max(1, self.memory_mb // _MEGABYTES_PER_WORKER)
        return self.processes or min(joblib.cpu_count(), affordable)

    @property
    def table_bytes(self) -> int:
        """How large a table one task may hold; its working copies take a few times as much."""
        return self.memory_mb * 2**20 // self.count // 8

    def map(
        self, function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], label: str
    ) -> list[T]:
        """Call `function` with each tuple of arguments. A task may be run twice."""
        if self.scheduler:
            return self._map_on_cluster(function, tasks, label)
        parallel = joblib.Parallel(
            self.count if len(tasks) > 1 else 1,
            backend="loky",  # inside a joblib job, the default would be threads
            return_as="generator",
            batch_size=1,
            max_nbytes=None,
            idle_worker_timeout=_IDLE_SECONDS,
        )
        results = parallel(joblib.delayed(function)(*arguments) for arguments in tasks)
        return list(progress(results, label, len(tasks)))

    def _map_on_cluster(
        self, function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], label: str
    ) -> list[T]:
        with needs_extra("dask"):
            from distributed import Client
        try:
            client = Client(self.scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NpbracketError(f"{error}. Check workers.scheduler.") from None
        with client:
            futures = [client.submit(function, *arguments, pure=False) for arguments in tasks]
            return [future.result() for future in progress(futures, label)]
