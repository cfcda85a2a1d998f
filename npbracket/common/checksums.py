"""Telling a whole file from a cut or altered one."""

import zlib
from pathlib import Path


def checksum(path: Path) -> int:
    """Return the CRC-32 of a file."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return value


def is_intact(path: Path, expected: int) -> bool:
    return path.is_file() and checksum(path) == expected
