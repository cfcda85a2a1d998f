"""The rows of Excel workbooks and Parquet files."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

from npbracket.common.reading import format_suffix, open_input
from npbracket.datasets.records import Record
from npbracket.errors import NpbracketError, Place

UNCALCULATED = "#UNCALCULATED!"
"""This stands for a formula that was saved without its value."""
_SHEET_OF_NOTES = re.compile(
    r"\W*(read\W?me|notes?|about|info(rmation)?|instructions|cover|contents|legend)\W*",
    re.IGNORECASE,
)


def workbook_rows(path: Path, sheet: str | None = None) -> Iterator[Record]:
    """Yield the rows of a sheet, or a Parquet file's column names and then its rows."""
    suffix = format_suffix(path)
    with open_input(path, None) as file:
        rows = (
            _parquet_rows(file) if suffix == ".parquet" else _sheet_rows(file.read(), path, sheet)
        )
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
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            # Spark and Hive store text as bytes.
            yield [v.decode(errors="backslashreplace") if isinstance(v, bytes) else v for v in row]


def _sheet_rows(content: bytes, path: Path, name: str | None) -> Iterator[Any]:
    sheets, with_formulas = _sheets(content, data_only=True), _sheets(content, data_only=False)
    sheet = _chosen_sheet(sheets, path, name)
    # A sheet also stores the empty rows that were only formatted, often by the thousand.
    empty_rows = 0
    for cells, typed in zip(sheet.rows, with_formulas[sheets.index(sheet)].rows, strict=True):
        values = list(map(_value, cells, typed))
        if all(value is None for value in values):
            empty_rows += 1
            continue
        yield from [()] * empty_rows
        yield values
        empty_rows = 0


def _value(cell: Any, typed: Any) -> Any:
    is_empty_text = cell.data_type == "str"  # as a formula's result
    is_uncalculated = typed.data_type == "f" and cell.value is None and not is_empty_text
    return UNCALCULATED if is_uncalculated else cell.value


def _sheets(content: bytes, data_only: bool) -> list[Any]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        sheets = load_workbook(BytesIO(content), read_only=True, data_only=data_only).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare too few rows
    return sheets


def _chosen_sheet(sheets: list[Any], path: Path, name: str | None) -> Any:
    if name:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        filled = [sheet for sheet in visible if any(chain.from_iterable(sheet.values))]
        of_data = [sheet for sheet in filled if not _SHEET_OF_NOTES.fullmatch(sheet.title)]
        chosen = of_data or filled or sheets[:1]
    if len(chosen) != 1:
        raise NpbracketError(
            f"{path} has the sheets {', '.join(repr(sheet.title) for sheet in sheets)}. Name one "
            "with --sheet NAME, or dataset.columns.sheet=NAME for labels and ratings."
        )
    return chosen[0]
