"""Exact counts in bounded memory: each task spills a file, and others merge ranges of keys."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from safetensors import SafetensorError, safe_open

from npbracket.common.writing import atomic_file
from npbracket.corpus.workers import Workers

Key = int | str
Tally = tuple[np.ndarray, ...]
"""Sorted keys, and their counts."""

_ENTRY_BYTES = 64  # a key and its count, with the copies that merging makes
_ENTRIES_PER_SPILL = 12_000  # enough to be worth opening the file; more only spoils caching


def write_spill(path: Path, **columns: np.ndarray | pa.Array) -> None:
    batch = pa.record_batch(columns)
    # Closing Arrow's writer leaves its file open, and Windows cannot rename an open file.
    with (
        atomic_file(path) as scratch,
        scratch.open("wb") as file,
        pa.ipc.new_stream(file, batch.schema) as writer,
    ):
        writer.write(batch)


def read_spill(path: Path) -> pa.RecordBatch:
    """Return a spill's columns, mapped from the file and not copied."""
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_stream(file).read_next_batch()


def is_whole_spill(path: Path) -> bool:
    """Return whether a spill exists whole. A power cut can leave even a renamed file short."""
    try:
        read_spill(path)
    except (OSError, pa.ArrowException, StopIteration):
        return False
    return True


def is_whole_tensor_file(path: Path) -> bool:
    """Return whether a safetensors file exists, and is as long as its header says."""
    try:
        with safe_open(path, "numpy"):
            return True
    except (OSError, SafetensorError):
        return False


def spill_tally(path: Path, keys: np.ndarray | pa.Array, counts: np.ndarray) -> None:
    """Save keys and their counts. The keys are sorted strings, or sorted integers from 0 up."""
    write_spill(path, key=keys, count=counts.astype(np.min_scalar_type(counts.max(initial=0))))


def add_up_strings(keys: pa.Array, counts: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct keys, sorted, and the total count of each."""
    distinct = keys.dictionary_encode()
    totals = np.bincount(distinct.indices, counts).astype(np.int64)
    order = pc.sort_indices(distinct.dictionary)
    return distinct.dictionary.take(order), totals[order]


def _add_up_integers(keys: pa.Array, counts: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    order = np.argsort(keys.to_numpy(), kind="stable")  # this kind merges sorted runs
    keys = keys.take(order)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys.take(firsts), np.add.reduceat(counts[order], firsts, dtype=np.int64)


def merge_tallies(spills: Sequence[Path], min_count: int, workers: Workers) -> Tally:
    """Add up the spilled tallies. Return the sorted keys that reach `min_count`, with totals."""
    range_size = min(workers.table_bytes // _ENTRY_BYTES, _ENTRIES_PER_SPILL * len(spills))
    pivots = _pivots(spills, range_size)
    tasks = [(spills, *ends, min_count) for ends in pairwise([None, *pivots, None])]
    ranges = workers.map(_merge_range, tasks, "Merging counts")
    return tuple(np.concatenate(parts) for parts in zip(*ranges, strict=True))


def _pivots(spills: Sequence[Path], range_size: int) -> list[Key]:
    """Return keys that cut the spills' entries into ranges of about `range_size`."""
    per_range = 2 * len(spills)  # a range is then at most half as large again as wanted
    step = max(1, range_size // per_range)
    sample: list[Key] = []
    for path in spills:
        keys = read_spill(path)["key"]
        sample += keys.take(np.arange(0, len(keys), step)).to_pylist()
    return sorted(sample)[per_range::per_range]


def _merge_range(
    spills: Sequence[Path], low: Key | None, high: Key | None, min_count: int
) -> Tally:
    key_runs, count_runs = zip(*(_read_range(path, low, high) for path in spills), strict=True)
    add_up = add_up_strings if key_runs[0].type == pa.string() else _add_up_integers
    keys, totals = add_up(pa.concat_arrays(key_runs), np.concatenate(count_runs))
    return np.asarray(keys.filter(totals >= min_count)), totals[totals >= min_count]


def _read_range(path: Path, low: Key | None, high: Key | None) -> tuple[pa.Array, np.ndarray]:
    """Return a spill's keys from `low` up to `high`, and their counts, copied to free the file."""
    tally = read_spill(path)

    def place(key: Key | None) -> int | None:
        return None if key is None else bisect_left(tally["key"], key, key=lambda k: k.as_py())

    keys, counts = tally[place(low) : place(high)].columns
    return pa.concat_arrays([keys]), np.array(counts)
