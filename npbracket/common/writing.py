"""Writes that either happen whole or leave what was there, and checksums that tell which."""

import csv
import errno
import json
import os
import platform
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_SIBLING = re.compile(
    r"\.(?P<purpose>writing|previous)-[0-9a-f]{8}(?:_(?P<host>\w{8})_(?P<pid>\d+))?-(?P<name>.+)"
)
_LONGEST_SAVE_SECONDS = 3600  # whether a process on another machine lives cannot be asked


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_killed_saves(path)
    scratch = _hidden_sibling(path, "writing")
    try:
        with naming_full_disk(path):
            yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder that replaces `path` if the block succeeds."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_killed_saves(path)
    scratch, previous = _hidden_sibling(path, "writing"), _hidden_sibling(path, "previous")
    try:
        with naming_full_disk(path):
            scratch.mkdir()
            yield scratch
        if path.exists():
            path.rename(previous)
        scratch.rename(path)
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Make a full disk's error name `path`, where it would name no file or only a scratch one."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and (not error.filename or ".writing-" in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


def _hidden_sibling(path: Path, purpose: str) -> Path:
    # The name ends as the original does, so that writers still see the suffix.
    return path.with_name(f".{purpose}-{uuid.uuid4().hex[:8]}_{_HOST}_{os.getpid()}-{path.name}")


def _clear_killed_saves(path: Path) -> None:
    """Remove what killed saves of `path` left beside it, and put back a folder moved aside."""
    for name in os.listdir(path.parent):  # noqa: PTH208 (ten times as fast, in a large folder)
        if name[0] == "." and (parts := _SIBLING.fullmatch(name)) and parts["name"] == path.name:
            leftover = path.with_name(name)
            with suppress(OSError):  # another job may be clearing it too
                if _is_being_saved(leftover, parts):
                    continue
                if parts["purpose"] == "previous" and not path.exists():
                    leftover.rename(path)
                elif leftover.is_dir():
                    shutil.rmtree(leftover)
                else:
                    leftover.unlink()


def _is_being_saved(sibling: Path, parts: re.Match[str]) -> bool:
    if parts["host"] == _HOST:
        return psutil.pid_exists(int(parts["pid"]))
    return bool(parts["host"]) and time.time() - sibling.stat().st_ctime < _LONGEST_SAVE_SECONDS


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def spreadsheet_row(cells: Iterable[Any]) -> list[Any]:
    """Round numbers, and put an apostrophe before text that a spreadsheet would run."""

    def safe(cell: Any) -> Any:
        if isinstance(cell, float):
            return f"{cell:.6g}"
        if not isinstance(cell, str):
            return cell
        # csv quotes a newline, but may leave a carriage return bare to start a new row.
        text = cell.replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if _could_run(cell) else text

    return [safe(cell) for cell in cells]


def without_formula_guard(cell: str) -> str:
    """Remove the apostrophe that `spreadsheet_row` put before a cell's text, if it did."""
    return cell[1:] if cell.startswith("'") and _could_run(cell[1:]) else cell


def _could_run(cell: str) -> bool:
    return cell.lstrip(" ").startswith(_FORMULA_STARTS)


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write TSV with a column for every key of any row."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(spreadsheet_row(columns))
        writer.writerows(spreadsheet_row(row.get(key) for key in columns) for row in rows)


def checksum(path: Path) -> int:
    """Return the CRC-32 of a file."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return value


def is_intact(path: Path, expected: int) -> bool:
    return path.is_file() and checksum(path) == expected
