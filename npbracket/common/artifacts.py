"""Saved spaces and models: a folder of JSON and safetensors, with a format version.

`<kind>.json` holds the version, the settings and the checksum of the one tensor file. Nothing in
either is executed, and neither names a module to import.
"""

import json
import lzma
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from backports import zstd
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from npbracket.common.limits import MAX_UNPACKED_BYTES, MAX_VECTOR_DIMENSIONS
from npbracket.common.migrations import migrate
from npbracket.common.registry import check_plugins
from npbracket.common.writing import atomic_folder, checksum, is_intact, write_json
from npbracket.errors import DamagedError, NpbracketError, explaining_device_errors

FORMAT_VERSION = 3
Arrays = dict[str, np.ndarray]
T = TypeVar("T")

# By the value of `compressed`. Format 1 used xz, which unpacks five times slower than Zstandard.
_SUFFIXES = {False: "", True: ".xz", "zstd": ".zst"}
QUICKLY, TIGHTLY = 1, 17
"""Zstandard's levels. The second saves a further tenth of a space, and takes 100 times as long."""


@contextmanager
def replacing(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder that then replaces `folder`, if that is empty or of this kind."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / f"{kind}.json").is_file():
        raise NpbracketError(f"{folder} exists and is not a saved {kind}. Choose a new folder.")
    with atomic_folder(folder) as scratch:
        yield scratch


def write_artifact(
    folder: Path, kind: str, settings: Mapping[str, Any], arrays: Arrays, compress: int = 0
) -> None:
    """Write settings and arrays into a scratch folder, from `replacing` or the stage cache.

    `compress` is 0 for not at all, `QUICKLY` or `TIGHTLY`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    compression = "zstd" if compress else False
    path = _tensor_path(folder, kind, compression)
    # safetensors writes an array's buffer as it lies, whatever its strides.
    content = safetensors.save({key: np.asarray(a, order="C") for key, a in arrays.items()})
    path.write_bytes(zstd.compress(content, compress) if compress else content)
    header = {"format_version": FORMAT_VERSION, "compressed": compression, "crc32": checksum(path)}
    write_json(folder / f"{kind}.json", {**header, **settings})


@contextmanager
def read_artifact(folder: Path, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield settings and arrays. Whatever does not fit together inside the block is damage."""
    header = folder / f"{kind}.json"
    if not header.is_file():
        raise DamagedError(
            f"{folder} is not a saved {kind}: it has no {header.name}. "
            "Give the folder that holds that file, such as RUN/model or RUN/model/space."
        )
    try:
        settings = json.loads(header.read_bytes())
        if (version := settings.pop("format_version")) > FORMAT_VERSION:
            raise NpbracketError(
                f"{header} has format version {version}, and this npbracket reads up to "
                f"{FORMAT_VERSION}. Upgrade npbracket."
            )
        path = _tensor_path(folder, kind, settings.pop("compressed"))
        if not is_intact(path, settings.pop("crc32")):
            raise ValueError(f"{path.name} is missing, cut short or altered")
        arrays = _read_arrays(path)
        # An empty array takes no room in the file, whatever width it declares.
        if any(not a.size and max(a.shape) > MAX_VECTOR_DIMENSIONS for a in arrays.values()):
            raise ValueError(f"an array is over {MAX_VECTOR_DIMENSIONS:,} wide")
        migrate(kind, version, settings, arrays)
        check_plugins(folder, settings.pop("plugins", {}))
        with explaining_device_errors():
            yield settings, arrays
    except (
        AttributeError,
        LookupError,
        RuntimeError,
        SafetensorError,
        TypeError,
        ValueError,
        lzma.LZMAError,
        zstd.ZstdError,
    ) as error:
        raise DamagedError(
            f"{folder} is damaged ({type(error).__name__}: {error}). Copy or build it again."
        ) from None


def _tensor_path(folder: Path, kind: str, compression: bool | str) -> Path:
    return folder / f"{kind}.safetensors{_SUFFIXES[compression]}"


def _read_arrays(path: Path) -> Arrays:
    if path.suffix == ".safetensors":
        return safetensors.load_file(path)
    unpacker = lzma.LZMADecompressor() if path.suffix == ".xz" else zstd.ZstdDecompressor()
    content = unpacker.decompress(path.read_bytes(), MAX_UNPACKED_BYTES)
    if not unpacker.eof:
        raise ValueError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
    return safetensors.load(content)


def pack_strings(strings: Sequence[str]) -> np.ndarray:
    """Store a list of strings as an array of bytes, which safetensors can hold."""
    return np.frombuffer(json.dumps(list(strings), ensure_ascii=False).encode(), np.uint8)


def unpack_strings(packed: np.ndarray) -> list[str]:
    return json.loads(packed.tobytes())


def nest(prefix: str, values: Mapping[str, T]) -> dict[str, T]:
    """Put `prefix` and a dot before every key."""
    return {f"{prefix}.{key}": value for key, value in values.items()}


def unnest(prefix: str, values: Mapping[str, T]) -> dict[str, T]:
    """Return the values whose keys `nest` gave this prefix, under their first keys."""
    start = f"{prefix}."
    return {key.removeprefix(start): v for key, v in values.items() if key.startswith(start)}
