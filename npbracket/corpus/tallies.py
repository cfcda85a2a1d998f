"""Exact counts in bounded memory: each shard spills a tally, and they merge a key range at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.storage.writing import atomic_file


def spill(path: Path, keys: np.ndarray | pa.Array, counts: np.ndarray) -> None:
    table = pa.table({"key": keys, "count": counts.astype(np.int64)})
    with atomic_file(path) as scratch, pa.ipc.new_file(str(scratch), table.schema) as file:
        file.write(table)


def merge(spills: Sequence[Path], min_count: int, table_bytes: int) -> pa.Table:
    """Each key's total, sorted by key. Rare keys go only once all their counts are in."""
    parts = []
    for rows in _key_ranges(spills, table_bytes):
        totals = rows.group_by("key", use_threads=False).aggregate([("count", "sum")])
        totals = totals.select(["key", "count_sum"]).rename_columns(["key", "count"])
        parts.append(totals.filter(pc.field("count") >= min_count).sort_by("key"))
    return pa.concat_tables(parts)


def _read(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def _key_ranges(spills: Sequence[Path], table_bytes: int) -> Iterator[pa.Table]:
    passes = sum(path.stat().st_size for path in spills) // table_bytes + 1
    sample = pa.concat_tables(
        table.take(np.arange(0, len(table), len(table) // 500 + 1)) for table in map(_read, spills)
    )["key"].sort()
    passes = min(passes, len(sample))
    pivots = [sample[len(sample) * part // passes] for part in range(1, passes)]
    for low, high in pairwise([None, *pivots, None]):
        within = pc.scalar(True)
        if low is not None:
            within &= pc.field("key") >= low
        if high is not None:
            within &= pc.field("key") < high
        yield pa.concat_tables(_read(path).filter(within) for path in spills)
