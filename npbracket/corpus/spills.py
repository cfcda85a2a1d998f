"""The files that counting tasks leave for one another."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors import SafetensorError, safe_open

from npbracket.common.writing import atomic_file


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
