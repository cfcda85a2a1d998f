"""Other tools' vector files: word2vec, GloVe and DISSECT."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO

import numpy as np
from xopen import xopen

from npbracket.errors import NpbracketError, line_error
from npbracket.limits import MAX_LINE_CHARACTERS, MAX_VECTOR_DIMENSIONS, MAX_VECTOR_VALUES
from npbracket.storage.reading import UTF8, format_suffix, open_input, read_lines
from npbracket.storage.writing import atomic_file

log = logging.getLogger(__name__)

FORMATS = ("word2vec", "word2vec-binary", "glove", "dm", "sm")
_FORMAT_OF_SUFFIX = {".bin": "word2vec-binary", ".dm": "dm", ".sm": "sm"}
_FLOAT = np.dtype("<f4")
_SPACE_SYMBOL = "␠"  # other tools end a key at its first space
_UNWRITABLE = re.compile(f"[\0\t\n\r{_SPACE_SYMBOL}]|^$")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_SAMPLE_LINES = 20

_Line = tuple[int, list[str]]
_Row = tuple[str, np.ndarray]


def read_vectors(
    path: Path, format: str | None = None, encoding: str = UTF8
) -> tuple[list[str], np.ndarray]:
    """Keys and their float32 rows. Without `format`, the suffix or the first line tells it."""
    format = format or _FORMAT_OF_SUFFIX.get(format_suffix(path))
    if format:
        _check_format(format)
    try:
        if format == "sm":
            keys, vectors = _read_sparse(path, encoding)
        elif format == "word2vec-binary":
            keys, vectors = _stack(_binary_rows(path, encoding), path)
        else:
            keys, vectors = _stack(_text_rows(path, format, encoding), path)
    except MemoryError:
        raise NpbracketError(f"{path} does not fit in memory. Keep fewer vectors.") from None
    if not vectors.size:
        raise NpbracketError(f"{path} holds no vectors. Check that it is the right file.")
    return [key.replace(_SPACE_SYMBOL, " ") for key in keys], vectors


def write_vectors(path: Path, keys: Sequence[str], vectors: np.ndarray, format: str) -> None:
    """Write float32 rows exactly, compressed if the name says so. A space in a key becomes ␠."""
    _check_format(format)
    vectors = np.asarray(vectors, _FLOAT)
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


def _check_format(format: str) -> None:
    if format not in FORMATS:
        raise NpbracketError(f"{format!r} is no vector format. Choose from {', '.join(FORMATS)}.")


def _check_size(path: Path, rows: int, dimensions: int) -> None:
    if dimensions > MAX_VECTOR_DIMENSIONS or rows * dimensions > MAX_VECTOR_VALUES:
        raise NpbracketError(
            f"{path} asks for {rows:,} vectors of {dimensions:,} dimensions. The limits are "
            f"{MAX_VECTOR_DIMENSIONS:,} dimensions and {MAX_VECTOR_VALUES:,} values. "
            "Check its format, or reduce it."
        )


def _declared_size(path: Path, fields: Sequence[str]) -> tuple[int, int]:
    if not _is_header(fields):
        raise line_error(
            path,
            1,
            "word2vec files start with the numbers of vectors and of dimensions. "
            "Name the right format; a text file without that line is glove.",
        )
    rows, dimensions = map(int, fields)
    _check_size(path, rows, dimensions)
    return rows, dimensions


def _is_header(fields: Sequence[str]) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,30} [1-9][0-9]{0,29}", " ".join(fields)))


def _miscount(path: Path, declared: int, found: int | str) -> NpbracketError:
    return NpbracketError(
        f"{path} declares {declared:,} vectors and holds {found}. "
        "Copy it again if it is cut short, or correct its first line."
    )


def _stack(rows: Iterable[_Row], path: Path) -> tuple[list[str], np.ndarray]:
    """Memory grows with what the file holds, never with what it declares."""
    keys: dict[str, None] = {}
    values, repeats = bytearray(), 0
    for key, row in rows:
        if key in keys:
            repeats += 1
            continue
        keys[key] = None
        _check_size(path, len(keys), len(row))
        values += row.data
    if repeats:
        log.warning("%s repeats %d keys; the first vector of each is kept.", path, repeats)
    return list(keys), np.frombuffer(values, _FLOAT).reshape(len(keys), -1 if keys else 0)


def _split_lines(path: Path, encoding: str) -> Iterator[_Line]:
    for number, line in read_lines(path, encoding):
        # Not str.split(): a no-break space is a key in GloVe's own files.
        if fields := list(filter(None, line.replace("\t", " ").split(" "))):
            yield number, fields


def _text_rows(path: Path, format: str | None, encoding: str) -> Iterator[_Row]:
    lines = _split_lines(path, encoding)
    if not (sample := list(islice(lines, _SAMPLE_LINES))):
        return
    if format == "word2vec" or (format is None and _is_header(sample[0][1])):
        declared, dimensions = _declared_size(path, sample.pop(0)[1])
    else:
        declared, dimensions = None, _usual_dimensions(sample)
    found = 0
    for number, fields in chain(sample, lines):
        key = fields[:-dimensions]
        # "route 66" is a key, but "rate 0.1" is a row with a value too many.
        if not key or (len(key) > 1 and "." in key[-1] and _NUMBER.fullmatch(key[-1])):
            problem = f"expected a key and {dimensions} values. Correct or remove the line."
            raise line_error(path, number, problem)
        yield " ".join(key), _numbers(fields[-dimensions:], path, number)
        found += 1
    if declared not in (None, found):
        raise _miscount(path, declared or 0, found)


def _usual_dimensions(sample: Sequence[_Line]) -> int:
    """Keys may hold spaces and numbers, so no one line can be trusted to tell."""
    counts = Counter(
        len(list(takewhile(_NUMBER.fullmatch, reversed(fields[1:])))) for _, fields in sample
    )
    return max(counts, key=lambda size: (size > 0, counts[size])) or 1


def _numbers(fields: Sequence[str], path: Path, line: int) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            values = np.array(fields, _FLOAT)
    except ValueError as error:
        problem = f"{error}. Write a key, then numbers with decimal points, separated by spaces."
        raise line_error(path, line, problem) from None
    if not np.isfinite(values).all():
        raise line_error(path, line, "a value is infinite or NaN. Correct or remove the line.")
    return values


def _binary_rows(path: Path, encoding: str) -> Iterator[_Row]:
    with open_input(path, None) as file:
        declared, dimensions = _declared_size(path, file.readline(100).decode("latin-1").split())
        for found in range(declared):
            name, values = _read_key(file), file.read(dimensions * _FLOAT.itemsize)
            if len(values) < dimensions * _FLOAT.itemsize:
                raise _miscount(path, declared, found)
            try:
                key = name.decode(encoding)
            except (LookupError, UnicodeError) as error:
                problem = f"cannot decode the key ({error}). Set `encoding`, or check the format."
                raise NpbracketError(f"{path}, vector {found + 1}: {problem}") from None
            if not np.isfinite(row := np.frombuffer(values, _FLOAT)).all():
                raise NpbracketError(f"{path}: {key!r} is infinite or NaN. Export it again.")
            yield key, row
        if file.read(100).strip():
            raise _miscount(path, declared, "more, or is not binary")


def _read_key(file: IO[bytes]) -> bytes:
    characters = takewhile(bool, iter(lambda: file.read(1), b" "))
    # word2vec ends each row with a newline, and gensim does not.
    return b"".join(islice(characters, MAX_LINE_CHARACTERS)).lstrip(b"\n")


def _beside(path: Path, suffix: str) -> Path:
    """`counts.rows` for `counts.sm` and for `counts.sm.gz`."""
    is_compressed = format_suffix(path) != path.suffix.lower()
    return (path.with_suffix("") if is_compressed else path).with_suffix(suffix)


def _read_sparse(path: Path, encoding: str) -> tuple[list[str], np.ndarray]:
    lines = _split_lines(path, encoding)
    first = list(islice(lines, 1))  # so that a missing .sm is named before its companions
    rows, columns = (_read_order(_beside(path, end), encoding) for end in (".rows", ".cols"))
    _check_size(path, len(rows), len(columns))
    vectors = np.zeros((len(rows), len(columns)), _FLOAT)
    for number, fields in chain(first, lines):
        if len(fields) != 3:
            raise line_error(path, number, "expected a row, a column and a value. Correct it.")
        row, column, value = fields
        for name, order, suffix in ((row, rows, ".rows"), (column, columns, ".cols")):
            if name not in order:
                raise line_error(path, number, f"{name!r} is not in the {suffix} file. Add it.")
        vectors[rows[row], columns[column]] += _numbers([value], path, number)[0]
    return list(rows), vectors


def _read_order(path: Path, encoding: str) -> dict[str, int]:
    if not path.is_file():
        raise NpbracketError(f"{path} is missing. An .sm file needs its .rows and .cols beside it.")
    names = dict.fromkeys(" ".join(fields) for _, fields in _split_lines(path, encoding))
    return {name: index for index, name in enumerate(names)}
