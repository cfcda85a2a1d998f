"""Penn Treebank brackets."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from npbracket.common.reading import format_suffix
from npbracket.datasets.brackets import Nested, parse_brackets
from npbracket.datasets.source import Place, Source

_SUFFIXES = {".tree", ".trees", ".mrg", ".ptb", ".parse"}
_TAGGED_WORD = re.compile(r"\((NNP?S?|JJ|DT|PRP)\s+[^\s()]+\s*\)")
_FUNCTION_TAGS = re.compile(r"(?<=\w)[-=]\w.*")  # NP-SBJ-1, but not -NONE-
_SPECIFIERS = {"DT", "PDT", "WDT", "CD", "QP", "PRP$", "WP$"}
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Node(NamedTuple):
    label: str
    children: tuple["Node", ...] = ()
    word: str = ""
    length: int = 1
    """In words."""

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children))

    def leaves(self) -> list["Node"]:
        return [node for node in self.walk() if node.word]

    @property
    def spelling(self) -> str:
        """A leaf's word as it stood in the text, so "(" for -LRB-."""
        return _ESCAPES.get(self.word, self.word)

    @property
    def text(self) -> str:
        return " ".join(leaf.spelling for leaf in self.leaves())


def is_penn(source: Source) -> bool:
    start = " ".join(source.lines[:50]).lstrip()
    return format_suffix(source.path) in _SUFFIXES or (
        start.startswith("(") and bool(_TAGGED_WORD.search(start))
    )


def read_trees(source: Source) -> Iterator[Node]:
    """One tree a sentence, without function tags or empty elements."""
    lines = (pair for pair in source.numbered() if not pair[1].startswith(("*x*", "#")))
    return (tree for _, tree in placed_trees(lines))


def placed_trees(lines: Iterable[tuple[Place, str]]) -> Iterator[tuple[Place, Node]]:
    """Yield each tree in the lines, with the place where it starts."""
    for place, group in parse_brackets(lines):
        if tree := _node(group, place):
            yield place, tree


def _node(group: Nested, place: Place) -> Node | None:
    match group:
        case str():
            raise place.error(
                f"{group!r} has no tag. Write each word as (TAG word) inside a tree, or name "
                "the file .txt if it holds bracketed phrases."
            )
        case [str(tag), str(word)]:
            return None if tag == "-NONE-" else Node(tag, word=word)
        case [str(tag), str(start), str(end)]:  # CRAFT has a word that holds a space
            return Node(tag, word=f"{start} {end}")
        case [str(label), *groups]:
            label = _FUNCTION_TAGS.sub("", label)
        case _:
            label, groups = "", group
    children = tuple(node for child in groups if (node := _node(child, place)))
    length = sum(child.length for child in children)
    return Node(label, children, length=length) if children else None


def nominals(sentence: Node) -> Iterator[tuple[Node, ...]]:
    """The children of each NP and NML, from the first that is no determiner, numeral or owner."""
    for node in sentence.walk():
        if node.label in ("NP", "NML") and not node.word:
            parts = node.children
            if parts[-1].label == ".":  # a heading keeps its full stop inside the phrase
                parts = parts[:-1]
            yield tuple(dropwhile(_is_specifier, parts))


def _is_specifier(node: Node) -> bool:
    is_owner = node.label == "NP" and not node.word and node.children[-1].label == "POS"
    return is_owner or node.label in _SPECIFIERS
