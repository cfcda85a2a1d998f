"""Telling a lack of memory or a failing GPU from a fault in the data or the code.

torch raises all of these as RuntimeError, so only their text tells them apart.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from npbracket.errors import NpbracketError

_OUT_OF_MEMORY = re.compile(r"out of memory|DefaultCPUAllocator|_ALLOC_FAILED")
_GPU_FAILURE = re.compile(
    r"CUDA (error|driver|unknown error)|NVIDIA driver|No CUDA GPUs|cuDNN error|cusolver error"
    r"|cudaGetDeviceCount"
)


class DeviceError(NpbracketError):
    """Memory ran out, or the GPU or its driver failed."""


@contextmanager
def explaining_device_errors() -> Iterator[None]:
    """Turn torch's memory and driver errors into a `DeviceError` that says what to do."""
    try:
        yield
    except RuntimeError as error:
        text = str(error).partition("\n")[0]
        if type(error).__name__ == "OutOfMemoryError" or _OUT_OF_MEMORY.search(text):
            remedy = "Use a smaller batch, space or model, or a device with more free memory."
            raise DeviceError(f"Out of memory: {text}\n{remedy}") from error
        if _GPU_FAILURE.search(text):
            remedy = "Check the GPU and its driver with nvidia-smi, or use the device cpu."
            raise DeviceError(f"The GPU failed: {text}\n{remedy}") from error
        raise
