"""Phrases from arguments, a file or standard input."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from npbracket.common.reading import STANDARD_INPUT
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.unlabelled import ListedPhrase, read_list
from npbracket.errors import NpbracketError

Item = tuple[str, str | None]  # a phrase and its sentence

_BATCH = 4096


def read_input(arguments: Namespace) -> tuple[list[str], Iterator[list[ListedPhrase]]]:
    """Return the input's headings, and its rows in batches that never wait for a later line."""
    texts = arguments.texts
    if len(texts) > 1 and all(len(text.split()) == 1 for text in texts):
        print("Each argument is read by itself. Put quotes around a phrase.", file=sys.stderr)
    typed = (ListedPhrase(text, values={"phrase": text}) for text in texts)
    if texts and not arguments.input:
        return ["phrase"], _batches(typed)
    # Callers that build their own Namespace may not know of these two.
    column, sheet = (getattr(arguments, name, None) for name in ("column", "sheet"))
    columns = ColumnNames(phrase=column, sheet=sheet)
    headings, rows = read_list(arguments.input or STANDARD_INPUT, arguments.encoding, columns)
    return [*dict.fromkeys(headings + ["phrase"] * bool(texts))], _batches(chain(typed, rows))


def read_batches(arguments: Namespace) -> Iterator[list[Item]]:
    """Yield the phrases and their sentences in batches, without a table's empty rows."""
    for batch in read_input(arguments)[1]:
        yield [(row.text, row.sentence) for row in batch if not row.is_filler]


def _batches(rows: Iterator[ListedPhrase]) -> Iterator[list[ListedPhrase]]:
    batch: list[ListedPhrase] = []
    try:
        for row in rows:
            batch.append(row)
            if row.is_latest or len(batch) == _BATCH:
                yield batch
                batch = []
    except NpbracketError:
        yield batch  # the lines before a bad one still get their answers
        raise
    if batch:
        yield batch
