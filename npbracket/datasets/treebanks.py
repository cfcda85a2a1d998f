"""The sentences of treebanks in either format, for cutting phrases from."""

from collections.abc import Iterable, Iterator

from npbracket.common.progress import progress
from npbracket.datasets.conllu import Sentence, is_conllu, read_dependency_trees
from npbracket.datasets.penn import Node, is_penn, nominals, read_trees
from npbracket.datasets.source import Source
from npbracket.errors import NpbracketError

_INNER_BRACKETS = {"NML", "JJP"}
_TOO_MANY_TO_BE_CHANCE = 50


def is_treebank(source: Source) -> bool:
    return is_conllu(source) or is_penn(source)


def read_treebanks(sources: Iterable[Source]) -> Iterator[Sentence | Node]:
    """Yield each sentence, and refuse Penn trees that have no brackets inside noun phrases."""
    flat_file, has_good_file = None, False
    for source in sources:
        title = f"Reading {source.path.name}"
        if is_conllu(source):
            yield from progress(read_dependency_trees(source), title)
            continue
        if not is_penn(source):
            raise NpbracketError(f"{source.path} is no treebank. Give CoNLL-U or Penn trees.")
        is_flat, flat_runs = bool(source.lines), 0
        for tree in progress(read_trees(source), title):
            if is_flat := is_flat and not any(n.label in _INNER_BRACKETS for n in tree.walk()):
                flat_runs += sum(_is_run_of_common_words(parts) for parts in nominals(tree))
            else:
                has_good_file = True
            yield tree
        # A short file of a good treebank may happen to need no inner bracket.
        if is_flat and flat_runs >= _TOO_MANY_TO_BE_CHANCE:
            raise _flat_error(source)
        flat_file = flat_file or (source if is_flat else None)
    if flat_file and not has_good_file:
        raise _flat_error(flat_file)


def _is_run_of_common_words(parts: tuple[Node, ...]) -> bool:
    return len(parts) >= 3 and all(part.label in ("JJ", "NN", "NNS") for part in parts)


def _flat_error(source: Source) -> NpbracketError:
    return NpbracketError(
        f"{source.path} has flat noun phrases: no tree holds an NML or JJP node. The original "
        "Penn Treebank does not bracket inside noun phrases, so nearly all would read as "
        "right-branching. Use trees with Vadas and Curran's brackets, OntoNotes or CRAFT."
    )
