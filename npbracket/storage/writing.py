"""Writes that either happen whole or leave what was there."""

import csv
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _hidden_sibling(path: Path, purpose: str) -> Path:
    # The name ends as the original does, so that writers still see the suffix.
    return path.with_name(f".{purpose}-{uuid.uuid4().hex[:8]}-{path.name}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _hidden_sibling(path, "writing")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder that replaces `path` if the block succeeds."""
    path = Path(os.path.realpath(path))
    scratch, previous = _hidden_sibling(path, "writing"), _hidden_sibling(path, "previous")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
            path.rename(previous)
        scratch.rename(path)
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)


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
    """The text that `spreadsheet_row` was given."""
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
