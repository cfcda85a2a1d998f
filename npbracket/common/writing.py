"""Writes that either happen whole or leave what was there, and checksums that tell which."""

import csv
import errno
import glob
import json
import os
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LONGEST_SAVE_SECONDS = 3600


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name ends as the original does, so that writers still see the suffix.
    scratch = path.with_name(f".writing-{uuid.uuid4().hex[:8]}-{path.name}")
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
    with (
        naming_full_disk(path),
        tempfile.TemporaryDirectory(
            prefix=f".writing-{path.name}-", dir=path.parent, ignore_cleanup_errors=True
        ) as room,
    ):
        scratch, previous = Path(room, "new"), Path(room, "previous")
        scratch.mkdir()
        yield scratch
        try:
            if path.exists():
                path.rename(previous)
            scratch.rename(path)
        finally:
            if previous.exists() and not path.exists():
                previous.rename(path)
    _clear_killed_saves(path)


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Make a full disk's error name `path`, where it would name no file or only a scratch one."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and (not error.filename or ".writing-" in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


def _clear_killed_saves(path: Path) -> None:
    """Remove the scratch folders beside `path` that are too old to belong to a running save."""
    for leftover in path.parent.glob(f".writing-{glob.escape(path.name)}-{'?' * 8}"):
        with suppress(OSError):  # another job may be clearing it too
            if time.time() - leftover.stat().st_mtime > _LONGEST_SAVE_SECONDS:
                shutil.rmtree(leftover)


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
