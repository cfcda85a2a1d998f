"""Phrases from arguments, a file or standard input."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from npbracket.common.reading import STANDARD_INPUT, UTF8
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.unlabelled import ListedPhrase, read_list
from npbracket.errors import NpbracketError

_BATCH = 4096
_GPU_BATCH = 32_768  # a batch is split by length, and each part should still fill a GPU


def read_input(
    arguments: Namespace, on_gpu: bool = False
) -> tuple[list[str], Iterator[list[ListedPhrase]]]:
    """Return the input's headings, and its rows in batches that never wait for a later line."""
    texts, size = arguments.texts, _GPU_BATCH if on_gpu else _BATCH
    if len(texts) > 1 and all(len(text.split()) == 1 for text in texts):
        print("Each argument is read by itself. Put quotes around a phrase.", file=sys.stderr)
    typed = (ListedPhrase(text, values={"phrase": text}) for text in texts)
    if texts and not arguments.input:
        return ["phrase"], _batches(typed, size)
    columns = ColumnNames(phrase=arguments.column, sheet=arguments.sheet)
    headings, rows = read_list(arguments.input or STANDARD_INPUT, arguments.encoding, columns)
    if texts and "phrase" not in headings:
        headings = [*headings, "phrase"]
    return headings, _batches(chain(typed, rows), size)


def read_terms(path: Path, encoding: str = UTF8) -> list[str]:
    """Return the known terms in a file, which is read like any list of phrases."""
    try:
        _, rows = read_list(path.expanduser(), encoding)
        terms = [row.text for row in rows if len(row.text.split()) > 1 and not row.is_filler]
    except NpbracketError as error:
        raise NpbracketError(
            f"{error}\nA file of terms has one a line, or a column headed term."
        ) from None
    if not terms:
        raise NpbracketError(f"{path} holds no term of two or more words. Write one a line.")
    return terms


def _batches(rows: Iterator[ListedPhrase], size: int) -> Iterator[list[ListedPhrase]]:
    batch: list[ListedPhrase] = []
    try:
        for row in rows:
            batch.append(row)
            if row.is_latest or len(batch) == size:
                yield batch
                batch = []
    except NpbracketError:
        yield batch  # the lines before a bad one still get their answers
        raise
    if batch:
        yield batch
