"""Tables that tasks leave for one another. Reading maps the file, and copies nothing."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from npbracket.storage.writing import atomic_file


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
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_stream(file).read_next_batch()
