"""The adjective and noun sequences of a parsed sentence, with their binary trees."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count

from npbracket.datasets.conllu import Sentence
from npbracket.datasets.penn import Node, nominals
from npbracket.datasets.treebanks import tagged_phrase
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree

MODIFIER_RELATIONS = ("amod", "compound")
_INNER_LABELS = {"NML", "JJP", "ADJP"}


def penn_noun_phrases(sentence: Node, longest: int) -> Iterator[Phrase]:
    for parts in nominals(sentence):
        if not 3 <= sum(part.length for part in parts) <= longest:
            continue
        nodes = [node for part in parts for node in part.walk()]
        # An NP inside an NP is an apposition or an adjunct, not a modifier.
        if all(node.word or node.label in _INNER_LABELS for node in nodes):
            tagged = [(node.word, node.label) for node in nodes if node.word]
            yield from _plain(tagged, _penn_tree(parts, count()))


def _penn_tree(parts: Sequence[Node], positions: Iterator[int]) -> Tree:
    """Only left-branching is marked: what is flat branches to the right."""
    return _right_branching(
        [next(positions) if part.word else _penn_tree(part.children, positions) for part in parts]
    )


def conllu_noun_phrases(sentence: Sentence, longest: int) -> Iterator[Phrase]:
    tokens, dependents = sentence.tokens, sentence.dependents()
    for head, token in enumerate(tokens):
        modifiers = [
            d for d in dependents[head] if d < head and tokens[d].relation in MODIFIER_RELATIONS
        ]
        if token.tag != "NOUN" or not modifiers:
            continue
        inside = list(modifiers)
        for position in inside:
            if len(inside) < longest:
                inside.extend(dependents[position])
        start = head - len(inside)
        span = tokens[start : head + 1]
        if sorted(inside) != list(range(start, head)) or not 3 <= len(span) <= longest:
            continue
        # Adjectives take nouns under other relations: "sugar free drink".
        if all(t.relation in MODIFIER_RELATIONS or tokens[t.head].tag == "ADJ" for t in span[:-1]):
            tree = _dependency_tree([t.head - start for t in span[:-1]])
            if tree is not None:
                yield from _plain([(t.word, t.tag) for t in span], tree)


def _dependency_tree(heads: Sequence[int]) -> "Tree | None":
    """The tree in which each word but the last has its head to the right, if no arcs cross."""
    waiting: list[tuple[Tree, int]] = []
    for position, head in enumerate([*heads, len(heads) + 1]):
        tree: Tree = position
        while waiting and waiting[-1][1] == position:
            tree = (waiting.pop()[0], tree)
        waiting.append((tree, head))
    return waiting[0][0] if len(waiting) == 1 else None


def _right_branching(trees: Sequence[Tree]) -> Tree:
    return reduce(lambda right, left: (left, right), reversed(trees))


def _plain(tagged: Sequence[tuple[str, str]], tree: Tree) -> Iterator[Phrase]:
    phrase = tagged_phrase(tagged, tree)
    if phrase and "C" not in (phrase.tags or ""):
        yield phrase
