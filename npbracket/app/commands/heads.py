"""npbracket heads"""

import sys
from argparse import Namespace
from itertools import chain

from npbracket.app.commands.inputs import read_batches
from npbracket.errors import NpbracketError
from npbracket.heads.finder import HeadFinder
from npbracket.heads.output import render_conllu, render_text, split_words


def run(arguments: Namespace) -> None:
    finder = HeadFinder.load(arguments.model, arguments.device)
    render = render_conllu if arguments.format == "conllu" else render_text
    refused = 0
    for number, (text, _) in enumerate(chain.from_iterable(read_batches(arguments)), 1):
        if not text.strip():
            continue
        try:
            words = split_words(text)
            print(render(words, finder.parse(words, projective=not arguments.non_projective)))
        except NpbracketError as error:
            print(f"Line {number}: {error}", file=sys.stderr)
            refused += 1
    if refused:
        raise NpbracketError(f"{refused} of the lines got no answer.")
