"""Reads corpora that come as documents: JSON lines, Parquet and wikiextractor's output."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from npbracket.common.limits import MAX_RECORD_CHARACTERS
from npbracket.common.reading import read_lines
from npbracket.errors import NpbracketError, line_error

JSONL, PARQUET, WIKIEXTRACTOR = "jsonl", "parquet", "wikiextractor"
WIKI_TAG = re.compile(r"\s*(?:<doc\s[^\n]*>|</doc>)\s*", re.IGNORECASE)
_PARQUET_ROWS = 1024


def read_documents(path: Path, format: str, encoding: str, field: str | None) -> Iterator[str]:
    """Yield each document's text. `field` is where a record holds it, from `find_text_field`."""
    if format == WIKIEXTRACTOR:
        yield from _read_wiki(path, encoding)
    elif format == PARQUET:
        with _open_parquet(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS, columns=[field], use_threads=False)
            values = (value for batch in batches for value in batch.column(0).to_pylist())
            for number, value in enumerate(values, 1):
                if (text := _text_of(value)) is None:
                    raise NpbracketError(f"{path}, row {number}: {_holds_no_text(field)}")
                yield text
    else:
        for number, record in _read_json_lines(path, encoding):
            if field not in record or (text := _text_of(record[field])) is None:
                raise line_error(path, number, _holds_no_text(field))
            yield text


def find_text_field(path: Path, format: str, encoding: str, wanted: str | None) -> str:
    """Return the field that is `wanted`, or else is named `text`, or else is the only one."""
    if format == PARQUET:
        with _open_parquet(path) as file:
            names = file.schema_arrow.names
    else:
        names = next(([*record] for _, record in _read_json_lines(path, encoding)), [])
    sought = wanted or "text"
    alike = [name for name in names if name.strip().lower() == sought.lower()]
    if sought in names:
        return sought
    if len(alike) == 1:
        return alike[0]
    if len(names) == 1 and not wanted:
        return names[0]
    raise NpbracketError(
        f"{path} has no field {sought!r}. Set corpus.text_field to the one that holds the text: "
        f"{', '.join(names)}."
    )


def _text_of(value: Any) -> str | None:
    """Return a field's text, with a line for each item of a list; None if it is not text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return "" if value is None else value if isinstance(value, str) else None


def _holds_no_text(field: str | None) -> str:
    return f"the record has no text in {field!r}. Mend it, or set corpus.text_field."


def _read_json_lines(path: Path, encoding: str) -> Iterator[tuple[int, Mapping[Any, Any]]]:
    for number, line in read_lines(path, encoding, MAX_RECORD_CHARACTERS):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise line_error(
                path,
                number,
                "this is not one whole JSON object. Write a record a line, or leave the file out; "
                "set corpus.format=text if it is raw text.",
            )
        yield number, record


@contextmanager
def _open_parquet(path: Path) -> Iterator[Any]:
    from pyarrow import parquet  # slow to import, and seldom needed

    try:
        with parquet.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise NpbracketError(f"Cannot read {path} as Parquet ({error}). Copy it again.") from None


def _read_wiki(path: Path, encoding: str) -> Iterator[str]:
    lines: list[str] = []
    for _, line in read_lines(path, encoding, MAX_RECORD_CHARACTERS):
        if WIKI_TAG.fullmatch(line):
            yield "\n".join(lines)
            lines = []
        else:
            lines.append(line)
    yield "\n".join(lines)
