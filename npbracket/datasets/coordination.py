"""Gold scopes of a modifier or a head beside "and" or "or", from treebanks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from npbracket.common.reading import UTF8
from npbracket.datasets.conllu import Sentence
from npbracket.datasets.penn import Node, nominals
from npbracket.datasets.plain_phrases import MODIFIER_RELATIONS, agreed_phrases, if_plain
from npbracket.datasets.source import read_files
from npbracket.datasets.treebanks import read_treebanks
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree

SHARED_MODIFIER: Tree = (0, (1, 2, 3))  # old (men and women)
OWN_MODIFIER: Tree = ((0, 1), 2, 3)  # (spinal cord) and brain
SHARED_HEAD: Tree = ((0, 1, 2), 3)  # (cotton and acetate) fibres
OWN_HEAD: Tree = (0, 1, (2, 3))  # salt and (olive oil)

# The words in each child of a Penn phrase, the tags, and the reading. Flat means shared, but
# conjuncts of unlike kinds would have had a UCP node.
_PENN_READINGS = [
    ((1, 3), "[AN]NCN", SHARED_MODIFIER),
    ((1, 1, 1, 1), "[AN]NCN", SHARED_MODIFIER),
    ((2, 1, 1), "[AN]NCN", OWN_MODIFIER),
    ((3, 1), "[AN]C[AN]N", SHARED_HEAD),
    ((1, 1, 1, 1), "ACAN|NCNN", SHARED_HEAD),
    ((1, 1, 2), "[AN]C[AN]N", OWN_HEAD),
]


def read_coordinations(path: Path, encoding: str = UTF8) -> list[Phrase]:
    """Distinct lower-case phrases of the shapes `X N and N` and `X and X N`."""
    found: list[Phrase] = []
    for tree in read_treebanks(read_files(path, encoding)):
        own = _penn_coordinations(tree) if isinstance(tree, Node) else _conllu_coordinations(tree)
        found += (replace(phrase, sentence=tree.text) for phrase in own)
    if not (phrases := agreed_phrases(found)):
        raise NpbracketError(
            f"{path} holds no phrase like 'cotton and acetate fibres'. Give a larger treebank."
        )
    return phrases


def _penn_coordinations(sentence: Node) -> Iterator[Phrase]:
    for parts in nominals(sentence):
        sizes = tuple(part.length for part in parts)
        # Two NPs side by side are an apposition: "the primers, alpha and beta".
        if sum(sizes) != 4 or (len(parts) == 2 and any(part.label == "NP" for part in parts)):
            continue
        tagged = [(leaf.word, leaf.label) for part in parts for leaf in part.leaves()]
        for wanted_sizes, tags, tree in _PENN_READINGS:
            if sizes == wanted_sizes:
                yield from _with_tags(tagged, tree, tags)


def _conllu_coordinations(sentence: Sentence) -> Iterator[Phrase]:
    """Only `X and X N`: in `X N and N`, X attaches to the first noun under either reading."""
    tokens, dependents = sentence.tokens, sentence.dependents()
    for start in range(len(tokens) - 3):
        span = first, conjunction, second, last = tokens[start : start + 4]
        if conjunction.relation != "cc":
            continue
        heads = [token.head - start for token in span]
        outside = [d for i in range(start, start + 4) for d in dependents[i] if d < start]
        has_more_modifiers = any(tokens[d].relation in MODIFIER_RELATIONS for d in outside)
        if has_more_modifiers or sum(tokens[d].relation == "conj" for d in dependents[start]) != 1:
            continue
        tagged = [(token.word, token.tag) for token in span]
        is_shared = heads[:3] == [3, 2, 0] and dependents[start] == [start + 2]
        if is_shared and first.relation in MODIFIER_RELATIONS:
            yield from _with_tags(tagged, SHARED_HEAD, "[AN]C[AN]N")
        is_own = heads[1:] == [3, 3, 0] and last.relation == "conj"
        if is_own and second.relation in MODIFIER_RELATIONS:
            yield from _with_tags(tagged, OWN_HEAD, "NC[AN]N")


def _with_tags(tagged: Sequence[tuple[str, str]], tree: Tree, pattern: str) -> Iterator[Phrase]:
    return (phrase for phrase in if_plain(tagged, tree) if re.fullmatch(pattern, phrase.tags or ""))
