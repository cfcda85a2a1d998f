"""npbracket export: write a space's vectors in another tool's format."""

from argparse import Namespace

from npbracket.errors import NpbracketError
from npbracket.space.exchange import export_vectors
from npbracket.space.space import Space


def run(arguments: Namespace) -> None:
    space = Space.load(arguments.space)
    if arguments.phrases and not len(space.phrases):
        raise NpbracketError("This space keeps no observed phrases. Leave out --phrases.")
    export_vectors(space, arguments.words, arguments.phrases, arguments.format)
