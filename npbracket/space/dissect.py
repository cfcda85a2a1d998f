"""DISSECT's sparse matrices: `row column value` lines, with optional .rows and .cols files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from npbracket.common.reading import format_suffix
from npbracket.errors import line_error
from npbracket.space.vector_rows import FLOAT, check_size, numbers, split_lines

_ORDER_SUFFIXES = (".rows", ".cols")


def beside(path: Path, suffix: str) -> Path:
    """Return `counts.rows` for `counts.sm` and for `counts.sm.gz`."""
    is_compressed = format_suffix(path) != path.suffix.lower()
    return (path.with_suffix("") if is_compressed else path).with_suffix(suffix)


def read_sparse(
    path: Path, encoding: str, columns_of: Path | None = None
) -> tuple[list[str], np.ndarray]:
    """Read the keys and the matrix, with its columns in the order of `columns_of` if given."""
    rows, columns = _order(path, 0, encoding), _order(path, 1, encoding)
    column_source = "the .cols file"
    if columns_of:
        shared = _order(columns_of, 1, encoding)
        if shared.keys() == columns.keys() or not beside(path, ".cols").is_file():
            columns, column_source = shared, f"the columns of {columns_of}"
    check_size(path, len(rows), len(columns))
    vectors = np.zeros((len(rows), len(columns)), FLOAT)
    for number, (row, column, value) in _entries(path, encoding):
        for name, order, source in (
            (row, rows, "the .rows file"),
            (column, columns, column_source),
        ):
            if name not in order:
                raise line_error(path, number, f"{name!r} is not in {source}. Add it.")
        vectors[rows[row], columns[column]] += numbers([value], path, number)[0]
    return list(rows), vectors


def _entries(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    for number, fields in split_lines(path, encoding):
        if len(fields := list(filter(None, fields))) != 3:
            raise line_error(path, number, "expected a row, a column and a value. Correct it.")
        yield number, fields


def _order(path: Path, axis: int, encoding: str) -> dict[str, int]:
    """Number the rows or columns as their file lists them, or else as they first appear."""
    if (listing := beside(path, _ORDER_SUFFIXES[axis])).is_file():
        # Only the first field counts: a frequency often follows it.
        names = (next(filter(None, fields)) for _, fields in split_lines(listing, encoding))
    else:
        names = (fields[axis] for _, fields in _entries(path, encoding))
    return {name: index for index, name in enumerate(dict.fromkeys(names))}
