"""The errors that users are meant to read."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# A full CPU, a full cuBLAS and a bad driver are plain RuntimeErrors, known only by their text.
_OUT_OF_MEMORY = re.compile(r"out of memory|DefaultCPUAllocator|_ALLOC_FAILED")
_GPU_FAILURE = re.compile(
    r"CUDA (error|driver|unknown error)|NVIDIA driver|No CUDA GPUs|cuDNN error|cusolver error"
    r"|cudaGetDeviceCount"
)
_SHOWN_CHARACTERS = 80


class NpbracketError(Exception):
    """A fault that the user can put right. The commands print it without a traceback."""


class DamagedError(NpbracketError):
    """A saved folder is not as it was written."""


class DeviceError(NpbracketError):
    """Memory ran out, or the GPU or its driver failed."""


@dataclass(frozen=True)
class Place:
    """A line of a file, or a record of one whose lines mean nothing."""

    path: Path
    line: int
    unit: str = "line"

    def __str__(self) -> str:
        name = "standard input" if str(self.path) == "-" else self.path
        return f"{name}, {self.unit} {self.line}"

    def error(self, problem: str) -> NpbracketError:
        return NpbracketError(f"{self}: {problem}")


def quoted(text: str) -> str:
    """Quote a user's text for a message, cut short if it is long."""
    return repr(text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…")


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise NpbracketError(f"{setting} cannot be {value!r}. Choose from: {', '.join(choices)}.")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install the named extra."""
    try:
        yield
    except ImportError as error:
        raise NpbracketError(
            f"{error}. In npbracket's source folder, run: pip install '.[{extra}]'"
        ) from None


@contextmanager
def explaining_device_errors() -> Iterator[None]:
    """Turn torch's memory and driver errors into a `DeviceError` that says what to do."""
    try:
        yield
    except RuntimeError as error:
        text = str(error).partition("\n")[0]
        if _OUT_OF_MEMORY.search(text):
            remedy = "Use a smaller batch, space or model, or a device with more free memory."
            raise DeviceError(f"Out of memory: {text}\n{remedy}") from error
        if _GPU_FAILURE.search(text):
            remedy = "Check the GPU and its driver with nvidia-smi, or use the device cpu."
            raise DeviceError(f"The GPU failed: {text}\n{remedy}") from error
        raise
