"""Exact counts in bounded memory: each shard spills a sorted tally, and tasks merge key ranges."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from npbracket.corpus.spills import read_spill, write_spill
from npbracket.corpus.workers import Workers

Key = int | str
Tally = tuple[np.ndarray, ...]
"""Sorted keys, and their counts."""

_ENTRY_BYTES = 64  # a key and its count, with the copies that merging makes
_ENTRIES_PER_SPILL = 12_000  # enough to be worth opening the file; more only spoils caching


def spill_tally(path: Path, keys: np.ndarray | pa.Array, counts: np.ndarray) -> None:
    """The keys must be sorted, and may repeat."""
    write_spill(path, key=keys, count=counts.astype(np.min_scalar_type(counts.max(initial=0))))


def merge(spills: Sequence[Path], min_count: int, workers: Workers) -> Tally:
    """The sorted keys and their totals. Rare keys go only once all their counts are in."""
    range_size = min(workers.table_bytes // _ENTRY_BYTES, _ENTRIES_PER_SPILL * len(spills))
    pivots = _pivots(spills, range_size)
    tasks = [(spills, *ends, min_count) for ends in pairwise([None, *pivots, None])]
    ranges = workers.map(_merge_range, tasks, "Merging counts")
    return tuple(np.concatenate(parts) for parts in zip(*ranges, strict=True))


def _pivots(spills: Sequence[Path], range_size: int) -> list[Key]:
    """Keys that cut the spills' entries into ranges of about `range_size`."""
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
    runs = [_read_range(path, low, high) for path in spills]
    keys, counts = (np.concatenate(parts) for parts in zip(*runs, strict=True))
    order = np.argsort(keys, kind="stable")  # this kind merges sorted runs
    keys = keys[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(is_first)
    totals = np.add.reduceat(counts[order], firsts, dtype=np.int64)
    return keys[firsts[totals >= min_count]], totals[totals >= min_count]


def _read_range(path: Path, low: Key | None, high: Key | None) -> Tally:
    """Copies, so that only one file is mapped at a time."""
    tally = read_spill(path)

    def place(key: Key | None) -> int | None:
        return None if key is None else bisect_left(tally["key"], key, key=lambda k: k.as_py())

    return tuple(np.array(column) for column in tally[place(low) : place(high)].columns)
