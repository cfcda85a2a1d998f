"""Reading the rows of dense vector files, in text or in word2vec's binary layout."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO

import numpy as np

from npbracket.common.limits import MAX_LINE_CHARACTERS, MAX_VECTOR_DIMENSIONS, MAX_VECTOR_VALUES
from npbracket.common.progress import progress
from npbracket.common.reading import check_decoded, open_input
from npbracket.errors import NpbracketError, Place

log = logging.getLogger(__name__)

FLOAT = np.dtype("<f4")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
# word2vec cuts a long key at a fixed number of bytes, which may be inside a character.
_CUT_KEY = re.compile("[^ \t\udc80-\udcff]{20,}[\udcc2-\udcf4][\udc80-\udcbf]{0,2}(?=[ \t]|$)")
_SAMPLE_LINES = 20

_Line = tuple[int, list[str]]
_Row = tuple[str, np.ndarray]
"""A key, which is empty if the file's was blank or cut short, and its vector."""


def check_size(path: Path, rows: int, dimensions: int) -> None:
    if dimensions > MAX_VECTOR_DIMENSIONS or rows * dimensions > MAX_VECTOR_VALUES:
        raise NpbracketError(
            f"{path} asks for {rows:,} vectors of {dimensions:,} dimensions. The limits are "
            f"{MAX_VECTOR_DIMENSIONS:,} dimensions and {MAX_VECTOR_VALUES:,} values. "
            "Check its format, or reduce it."
        )


def _declared_size(path: Path, fields: Sequence[str]) -> tuple[int, int]:
    if not _is_header(fields):
        raise Place(path, 1).error(
            "word2vec files start with the numbers of vectors and of dimensions. "
            "Name the right format; a text file without that line is glove.",
        )
    rows, dimensions = map(int, fields[-2:])
    check_size(path, rows, dimensions)
    return rows, dimensions


def _is_header(fields: Sequence[str]) -> bool:
    return bool(re.fullmatch(r" ?[0-9]{1,30} [1-9][0-9]{0,29}", " ".join(fields)))


def _miscount(path: Path, declared: int, found: int | str) -> NpbracketError:
    return NpbracketError(
        f"{path} declares {declared:,} vectors and holds {found}. "
        "Copy it again if it is cut short, or correct its first line."
    )


def stack(rows: Iterable[_Row], path: Path) -> tuple[list[str], np.ndarray]:
    """Gather rows into a matrix, which grows with what the file holds, not what it declares."""
    keys: dict[str, None] = {}
    values, repeats, keyless = bytearray(), 0, []
    for position, (key, row) in enumerate(progress(rows, f"Reading {path.name}"), 1):
        if not key:
            keyless.append(position)
            continue
        if key in keys:
            repeats += 1
            continue
        keys[key] = None
        check_size(path, len(keys), len(row))
        values += row.data
    if keyless:
        log.warning(
            "%s: skipped %d of the vectors, whose keys are blank or cut inside a character. "
            "The first is vector %d.",
            path,
            len(keyless),
            keyless[0],
        )
    if repeats:
        log.warning("%s repeats %d keys; the first vector of each is kept.", path, repeats)
    return list(keys), np.frombuffer(values, FLOAT).reshape(len(keys), -1 if keys else 0)


def split_lines(path: Path, encoding: str) -> Iterator[_Line]:
    """Yield each line's fields. The first is empty if the line is indented or its key is cut."""
    with open_input(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line := line.removesuffix("\n")) > MAX_LINE_CHARACTERS:
                raise Place(path, number).error(
                    f"the line is over {MAX_LINE_CHARACTERS:,} characters."
                )
            if not line.isascii() and (cut := _CUT_KEY.match(line)):
                line = line[cut.end() :]
            check_decoded(line, path, number, encoding)
            # Not str.split(): a no-break space is a key in GloVe's own files.
            first, *others = line.replace("\t", " ").split(" ")
            if (fields := [first, *filter(None, others)]) != [""]:
                yield number, fields


def text_rows(path: Path, format: str | None, encoding: str) -> Iterator[_Row]:
    lines = split_lines(path, encoding)
    if not (sample := list(islice(lines, _SAMPLE_LINES))):
        return
    if format == "word2vec" or (format is None and _is_header(sample[0][1])):
        declared, dimensions = _declared_size(path, sample.pop(0)[1])
    else:
        declared, dimensions = None, _usual_dimensions(sample)
    found = 0
    for number, fields in chain(sample, lines):
        key = fields[:-dimensions]
        if len(key) > 1 and not key[0]:  # the line is only indented
            del key[0]
        # "route 66" is a key, but "rate 0.1" is a row with a value too many.
        if not key or (len(key) > 1 and "." in key[-1] and _NUMBER.fullmatch(key[-1])):
            problem = f"expected a key and {dimensions} values. Correct or remove the line."
            raise Place(path, number).error(problem)
        yield " ".join(key), numbers(fields[-dimensions:], path, number)
        found += 1
    if declared not in (None, found):
        raise _miscount(path, declared or 0, found)


def _usual_dimensions(sample: Sequence[_Line]) -> int:
    """Return the commonest count of values. One line cannot tell, as keys may hold numbers."""
    counts = Counter(
        len(list(takewhile(_NUMBER.fullmatch, reversed(fields[2 - bool(fields[0]) :]))))
        for _, fields in sample
    )
    return max(counts, key=lambda size: (size > 0, counts[size])) or 1


def numbers(fields: Sequence[str], path: Path, line: int) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            values = np.array(fields, FLOAT)
    except ValueError as error:
        problem = f"{error}. Write a key, then numbers with decimal points, separated by spaces."
        raise Place(path, line).error(problem) from None
    if not np.isfinite(values).all():
        raise Place(path, line).error("a value is infinite or NaN. Correct or remove the line.")
    return values


def binary_rows(path: Path, encoding: str) -> Iterator[_Row]:
    with open_input(path, None) as file:
        declared, dimensions = _declared_size(path, file.readline(100).decode("latin-1").split())
        for found in range(declared):
            name, values = _read_key(file), file.read(dimensions * FLOAT.itemsize)
            if not name and values.startswith(b" "):  # the key was itself a space
                values = values[1:] + file.read(1)
            if len(values) < dimensions * FLOAT.itemsize:
                raise _miscount(path, declared, found)
            try:
                is_cut = _CUT_KEY.fullmatch(name.decode(encoding, "surrogateescape"))
                key = "" if is_cut else name.decode(encoding)
            except (LookupError, UnicodeError) as error:
                problem = f"cannot decode the key ({error}). Set `encoding`, or check the format."
                raise NpbracketError(f"{path}, vector {found + 1}: {problem}") from None
            if not np.isfinite(row := np.frombuffer(values, FLOAT)).all() and key:
                raise NpbracketError(f"{path}: {key!r} is infinite or NaN. Export it again.")
            yield key, row
        if file.read(100).strip():
            raise _miscount(path, declared, "more, or is not binary")


def _read_key(file: IO[bytes]) -> bytes:
    characters = takewhile(bool, iter(lambda: file.read(1), b" "))
    # word2vec ends each row with a newline, and gensim does not.
    return b"".join(islice(characters, MAX_LINE_CHARACTERS)).lstrip(b"\n")
