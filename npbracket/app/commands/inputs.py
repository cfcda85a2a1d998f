"""Phrases from arguments, a file or standard input."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain, islice

from npbracket.datasets.unlabelled import read_unlabelled
from npbracket.errors import NpbracketError
from npbracket.storage.reading import STANDARD_INPUT

Item = tuple[str, str | None]  # a phrase and its sentence

_BATCH = 4096


def read_batches(arguments: Namespace) -> Iterator[list[Item]]:
    """Someone at a terminal gets each line answered at once."""
    if len(arguments.texts) > 1 and all(len(text.split()) == 1 for text in arguments.texts):
        print("Each argument is read by itself. Put quotes around a phrase.", file=sys.stderr)
    items: Iterator[Item] = ((text, None) for text in arguments.texts)
    if arguments.input or not arguments.texts:
        items = chain(items, read_unlabelled(arguments.input or STANDARD_INPUT, arguments.encoding))
    size = 1 if not (arguments.input or arguments.texts) and sys.stdin.isatty() else _BATCH
    while True:
        batch: list[Item] = []
        try:
            batch.extend(islice(items, size))
        except NpbracketError:
            yield batch  # the lines before a bad one still get their answers
            raise
        if not batch:
            return
        yield batch
