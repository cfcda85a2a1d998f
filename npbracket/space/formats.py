"""Other tools' vector files: word2vec, GloVe and DISSECT."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from xopen import xopen

from npbracket.common.reading import UTF8, format_suffix, open_input
from npbracket.common.writing import atomic_file
from npbracket.errors import NpbracketError, Place, check_choice
from npbracket.space.vector_rows import (
    FLOAT,
    binary_rows,
    check_size,
    numbers,
    split_lines,
    stack,
    text_rows,
)

FORMATS = ("word2vec", "word2vec-binary", "glove", "dm", "sm")
_FORMAT_OF_SUFFIX = {".bin": "word2vec-binary", ".dm": "dm", ".sm": "sm"}
_ORDER_SUFFIXES = (".rows", ".cols")
_SPACE_SYMBOL = "␠"  # other tools end a key at its first space
_UNWRITABLE = re.compile(f"[\0\t\n\r{_SPACE_SYMBOL}]|^$")
_FASTTEXT = (793712314).to_bytes(4, "little")
_OTHER_FILES = {
    _FASTTEXT: "a fastText model, not a list of vectors. Give its .vec file.",
    b"\x93NUMPY": "a NumPy array, which has no keys. Write each row as text, after its word.",
    b"\x80": "a pickle, such as gensim's save() writes. Export it with save_word2vec_format().",
}


def read_vectors(
    path: Path, format: str | None = None, encoding: str = UTF8, columns_of: Path | None = None
) -> tuple[list[str], np.ndarray]:
    """Read keys and their float32 rows. Without `format`, the suffix or first line tells it.

    A sparse file's columns are put in the order of those of `columns_of`, if that is sparse too.
    """
    formats = [
        format or _FORMAT_OF_SUFFIX.get(format_suffix(p)) for p in (path, columns_of or path)
    ]
    if format:
        check_choice("The format of vectors", format, FORMATS)
    _refuse_whole_models(path)
    try:
        if formats[0] == "sm":
            keys, vectors = _read_sparse(path, encoding, columns_of if formats[1] == "sm" else None)
        elif formats[0] == "word2vec-binary":
            keys, vectors = stack(binary_rows(path, encoding), path)
        else:
            keys, vectors = stack(text_rows(path, formats[0], encoding), path)
    except MemoryError:
        raise NpbracketError(f"{path} does not fit in memory. Keep fewer vectors.") from None
    if not vectors.size:
        raise NpbracketError(f"{path} holds no vectors. Check that it is the right file.")
    return [key.replace(_SPACE_SYMBOL, " ") for key in keys], vectors


def write_vectors(path: Path, keys: Sequence[str], vectors: np.ndarray, format: str) -> None:
    """Write float32 rows exactly, compressed if the name says so. A space in a key becomes ␠."""
    check_choice("The format of vectors", format, FORMATS)
    vectors = np.asarray(vectors, FLOAT)
    if vectors.ndim != 2 or len(vectors) != len(keys):
        raise NpbracketError(f"{len(keys)} keys need a row each, not the shape {vectors.shape}.")
    for key in filter(_UNWRITABLE.search, keys):
        raise NpbracketError(f"The key {key!r} cannot be written as {format}. Rename it.")
    names = [key.replace(" ", _SPACE_SYMBOL) for key in keys]
    files = {path: _encode(names, vectors, format)}
    if format == "sm":
        files[_beside(path, ".rows")] = (f"{name}\n".encode() for name in names)
        files[_beside(path, ".cols")] = (b"%d\n" % index for index in range(vectors.shape[1]))
    with ExitStack() as renames:  # no file is replaced until all are written
        for target, chunks in files.items():
            with xopen(renames.enter_context(atomic_file(target)), "wb", threads=0) as file:
                file.writelines(chunks)


def _encode(names: Sequence[str], vectors: np.ndarray, format: str) -> Iterator[bytes]:
    if format.startswith("word2vec"):
        yield b"%d %d\n" % vectors.shape
    separator = "\t" if format == "dm" else " "
    for name, row in zip(names, vectors, strict=True):
        if format == "word2vec-binary":
            yield b"%b %b\n" % (name.encode(), row.tobytes())
        elif format == "sm":
            yield "".join(f"{name}\t{i}\t{row[i]!s}\n" for i in np.flatnonzero(row)).encode()
        else:
            yield f"{separator.join([name, *map(str, row)])}\n".encode()


def _refuse_whole_models(path: Path) -> None:
    if not path.is_file():  # a pipe cannot be read again
        return
    with open_input(path, None) as file:
        opening = file.read(8)
    for magic, advice in _OTHER_FILES.items():
        if opening.startswith(magic):
            raise NpbracketError(f"{path} is {advice}")


def _beside(path: Path, suffix: str) -> Path:
    """Return `counts.rows` for `counts.sm` and for `counts.sm.gz`."""
    is_compressed = format_suffix(path) != path.suffix.lower()
    return (path.with_suffix("") if is_compressed else path).with_suffix(suffix)


def _read_sparse(
    path: Path, encoding: str, columns_of: Path | None = None
) -> tuple[list[str], np.ndarray]:
    """Read DISSECT's `row column value` lines, with any .rows and .cols files beside them.

    The columns are in the order of `columns_of`, if that is given.
    """
    rows, columns = _sparse_order(path, 0, encoding), _sparse_order(path, 1, encoding)
    column_source = "the .cols file"
    if columns_of:
        shared = _sparse_order(columns_of, 1, encoding)
        if shared.keys() == columns.keys() or not _beside(path, ".cols").is_file():
            columns, column_source = shared, f"the columns of {columns_of}"
    check_size(path, len(rows), len(columns))
    vectors = np.zeros((len(rows), len(columns)), FLOAT)
    for number, (row, column, value) in _sparse_entries(path, encoding):
        for name, order, source in (
            (row, rows, "the .rows file"),
            (column, columns, column_source),
        ):
            if name not in order:
                raise Place(path, number).error(f"{name!r} is not in {source}. Add it.")
        vectors[rows[row], columns[column]] += numbers([value], path, number)[0]
    return list(rows), vectors


def _sparse_entries(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    for number, fields in split_lines(path, encoding):
        if len(fields := list(filter(None, fields))) != 3:
            raise Place(path, number).error("expected a row, a column and a value. Correct it.")
        yield number, fields


def _sparse_order(path: Path, axis: int, encoding: str) -> dict[str, int]:
    """Number the rows or columns as their file lists them, or else as they first appear."""
    if (listing := _beside(path, _ORDER_SUFFIXES[axis])).is_file():
        # Only the first field counts: a frequency often follows it.
        names = (next(filter(None, fields)) for _, fields in split_lines(listing, encoding))
    else:
        names = (fields[axis] for _, fields in _sparse_entries(path, encoding))
    return {name: index for index, name in enumerate(dict.fromkeys(names))}
