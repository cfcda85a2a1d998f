"""Reads corpora that come as records: JSON, CSV and Parquet."""

import csv
import json
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from npbracket.common.limits import MAX_RECORD_CHARACTERS
from npbracket.common.reading import read_csv, read_lines
from npbracket.errors import NpbracketError, Place

RECORD_FORMATS = JSONL, CSV, PARQUET = "jsonl", "csv", "parquet"
_PARQUET_ROWS = 1024
_OR_RAW_TEXT = "or set corpus.format=text if this is raw text."

_Records = Iterator[tuple[str, Mapping[str, Any]]]
"""Each record, after its place in the file."""


def read_documents(path: Path, format: str, encoding: str, field: str | None) -> Iterator[str]:
    """Yield each record's text. `field` is where it holds that, from `find_text_field`."""
    for place, record in _read_records(path, format, encoding, field):
        value = record.get(field or "", False)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = "\n".join(value)
        if isinstance(value, bytes):  # as Spark and Hive store text
            value = value.decode(errors="replace")
        if not isinstance(value, str | None):
            raise NpbracketError(
                f"{path}, {place}: the record has no text in {field!r}. Mend it, or set "
                "corpus.text_field."
            )
        yield value or ""


def find_text_field(path: Path, format: str, encoding: str, wanted: str | None) -> str:
    """Return the field that is `wanted`, or else is named `text`, or else is the only one."""
    names = next(([*record] for _, record in _read_records(path, format, encoding, None)), [])
    sought = wanted or "text"
    alike = [name for name in names if name.strip().lower() == sought.lower()]
    if sought in names or not names:
        return sought
    if len(alike) == 1:
        return alike[0]
    if len(names) == 1 and not wanted and format != CSV:  # a CSV file may have no header
        return names[0]
    raise NpbracketError(
        f"{path} has no field {sought!r}. Set corpus.text_field to the one that holds the text "
        f"({', '.join(names):.500}), {_OR_RAW_TEXT}"
    )


def _read_records(path: Path, format: str, encoding: str, field: str | None) -> _Records:
    if format == PARQUET:
        return _parquet_records(path, field)
    lines = read_lines(path, encoding, MAX_RECORD_CHARACTERS)
    filled = ((number, line) for number, line in lines if line.strip())
    number, first = next(filled, (1, "[]"))
    rest = (line for _, line in lines)
    if format == JSONL:
        return _json_records(path, number, first, rest)
    return _table_records(path, first, rest, field)


def _json_records(path: Path, start: int, first: str, rest: Iterator[str]) -> _Records:
    is_array = first.lstrip().startswith("[")
    texts = ["\n".join([first, *rest])] if is_array else chain([first], rest)
    for number, text in enumerate(texts, start):
        try:
            value = json.loads(text, strict=False) if text.strip() else []
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict | list):
            problem = f"this is not one whole JSON object or array. Mend it, {_OR_RAW_TEXT}"
            raise Place(path, number).error(problem)
        for n, item in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"record {n}" if is_array else f"line {number}"
            yield place, item if isinstance(item, dict) else {"text": item}


def _table_records(path: Path, first: str, rest: Iterator[str], field: str | None) -> _Records:
    separator = max(",\t;|", key=first.count)
    lines = chain([first], rest)
    # Between tabs, a quote is as likely to be the text's own.
    rows = (
        (line.split("\t") for line in lines)
        if separator == "\t"
        else read_csv((f"{line}\n" for line in lines), separator)
    )
    number = 0
    try:
        header = [name.strip('"') for name in next(rows)]
        if not field:  # only the names are wanted, and the rows may be prose
            yield "", dict.fromkeys(header)
        for number, cells in enumerate(filter(any, rows), 1):
            yield f"row {number}", dict(zip(header, cells, strict=True))
    except (csv.Error, ValueError):
        raise NpbracketError(
            f"{path}, near row {number + 1}: the cells do not match the header. Check the quotes, "
            f"{_OR_RAW_TEXT}"
        ) from None


def _parquet_records(path: Path, field: str | None) -> _Records:
    from pyarrow import parquet  # slow to import, and seldom needed

    try:
        with parquet.ParquetFile(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS, columns=field and [field], use_threads=False)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except (pa.ArrowException, OSError) as error:
        raise NpbracketError(f"Cannot read {path} as Parquet ({error}). Copy it again.") from None
