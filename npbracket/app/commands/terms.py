"""npbracket terms: list the terms of documents, as text, a table or JSON lines."""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from npbracket.app.commands.inputs import read_terms
from npbracket.bracketing.bracketer import Bracketer
from npbracket.common.reading import STANDARD_INPUT
from npbracket.common.writing import spreadsheet_row
from npbracket.terminology.finding import find_terms
from npbracket.terminology.tally import Term

_SEPARATORS = {"tsv": "\t", "csv": ","}


def run(arguments: Namespace) -> None:
    known = read_terms(arguments.terms, arguments.encoding) if arguments.terms else []
    if not arguments.files and sys.stdin.isatty():
        print("Reading standard input. End it with Ctrl-D, or name a file.", file=sys.stderr)
    terms = find_terms(
        arguments.files or STANDARD_INPUT,
        Bracketer.load(arguments.model, arguments.device),
        terms=known,
        min_count=arguments.min_count,
        top=arguments.top,
        encoding=arguments.encoding,
    )
    if not terms:
        often = f" {arguments.min_count} times" if arguments.min_count > 1 else ""
        print(f"No term of two or more words was found{often}.", file=sys.stderr)
    if arguments.format in _SEPARATORS:
        _write_table(terms, _SEPARATORS[arguments.format])
    elif arguments.format == "jsonl":
        for term in terms:
            print(json.dumps(vars(term) | {"places": [place._asdict() for place in term.places]}))
    elif terms:
        _write_text(terms)


def _write_table(terms: Sequence[Term], separator: str) -> None:
    """Write a row for each term, with its first place. All of them would overflow a cell."""
    writer = csv.writer(sys.stdout, delimiter=separator, lineterminator="\n")
    writer.writerow(["term", "count", "score", "head", "tree", "file", "start", "end"])
    for term in terms:
        cells = [term.term, term.count, term.score, term.head, term.tree, *term.places[0]]
        writer.writerow(spreadsheet_row(cells))


def _write_text(terms: Sequence[Term]) -> None:
    print(f"{'score':>9} {'count':>7}  {'term':<40}  tree")
    for term in terms:
        print(f"{term.score:9.1f} {term.count:7}  {term.term:<40}  {term.tree}")
