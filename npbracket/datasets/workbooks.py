"""The rows of Excel workbooks and Parquet files."""

import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from npbracket.common.reading import format_suffix, open_input
from npbracket.datasets.records import Record
from npbracket.datasets.source import Place
from npbracket.errors import NpbracketError


def workbook_rows(path: Path, sheet: str | None = None) -> Iterator[Record]:
    """Yield the rows of a sheet, or a Parquet file's column names and then its rows."""
    suffix = format_suffix(path)
    with open_input(path, None) as file:
        rows = _parquet_rows(file) if suffix == ".parquet" else _sheet_rows(file, path, sheet)
        try:
            for number, values in enumerate(rows, 1):
                yield Record(Place(path, number), list(values))
        except (NpbracketError, ImportError):
            raise
        except Exception as error:  # the libraries pass on whatever their parsers raise
            raise NpbracketError(
                f"Cannot read {path} as {suffix} ({error}). Save it again, or save it as CSV."
            ) from None


def _parquet_rows(file: Any) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file)
    yield table.schema_arrow.names
    for batch in table.iter_batches(use_threads=False):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _sheet_rows(file: Any, path: Path, name: str | None) -> Iterator[Any]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare too few rows
    if name:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in visible if any(chain.from_iterable(sheet.values))] or sheets[
            :1
        ]
    if len(chosen) != 1:
        raise NpbracketError(
            f"{path} has the sheets {', '.join(repr(sheet.title) for sheet in sheets)}. Name one "
            "with --sheet NAME, or dataset.columns.sheet=NAME for labels and ratings."
        )
    # A sheet also stores the empty rows that were only formatted, often by the thousand.
    empty_rows = 0
    for values in chosen[0].values:
        if all(value is None for value in values):
            empty_rows += 1
            continue
        yield from [()] * empty_rows
        yield values
        empty_rows = 0
