"""Where counting runs: local processes, or a Dask cluster that sees the same files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import joblib

from npbracket.common.progress import progress
from npbracket.common.resources import usable_cores, usable_memory_mb
from npbracket.errors import NpbracketError, needs_extra

T = TypeVar("T")

_MEGABYTES_PER_WORKER = 700  # the interpreter, and one shard while it is encoded
_SHARE_OF_MEMORY = 0.75  # the main process needs the rest
_IDLE_SECONDS = 2  # workers outlive the pause between two stages, but leave before factorising


@dataclass
class Workers:
    """The processes that read and count a corpus, and the memory that they may use."""

    processes: int | None = None
    """By default, one for each of the job's cores, if the memory has room for them."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use instead of local processes."""
    memory_mb: int | None = None
    """What counting may use on this machine. By default, three quarters of what the job has."""

    def __post_init__(self) -> None:
        if any(value is not None and value < 1 for value in (self.processes, self.memory_mb)):
            raise NpbracketError("workers.processes and workers.memory_mb must be at least 1.")

    @cached_property
    def budget_mb(self) -> int:
        """The megabytes that counting may use, as set or as first measured."""
        return self.memory_mb or int(_SHARE_OF_MEMORY * usable_memory_mb())

    @property
    def count(self) -> int:
        """The number of local processes."""
        affordable = max(1, self.budget_mb // _MEGABYTES_PER_WORKER)
        return self.processes or min(usable_cores(), affordable)

    @property
    def tasks_at_once(self) -> int:
        """The number of local processes, or of the cluster's threads."""
        if not self.scheduler:
            return self.count
        with self._client() as client:
            return max(1, sum(client.nthreads().values()))

    @property
    def table_bytes(self) -> int:
        """The size of the largest table that a task may hold. Its copies take a few times that."""
        return self.budget_mb * 2**20 // self.count // 8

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
        with self._client() as client:
            futures = [client.submit(function, *arguments, pure=False) for arguments in tasks]
            return [future.result() for future in progress(futures, label)]

    def _client(self) -> Any:
        with needs_extra("dask"):
            from distributed import Client
        try:
            return Client(self.scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NpbracketError(f"{error}. Check workers.scheduler.") from None
