"""Penn Treebank brackets."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from npbracket.common.limits import MAX_TREE_DEPTH
from npbracket.common.reading import format_suffix
from npbracket.datasets.source import PENN_SUFFIXES, Source
from npbracket.errors import Place, quoted
from npbracket.language.tree import escape_brackets, unescape_brackets

# A word may have brackets of its own: Acme(r), or :\) in a file that escapes them.
_TOKEN = re.compile(r"[()]|[^\s()](?:[^\s()]|\([^\s()]++\))*+")
_ESCAPED_BRACKET = re.compile(r"\\([()])")
_TAGGED_WORD = re.compile(r"\((NNP?S?|JJ|DT|PRP)\s+[^\s()]+\s*\)")
_FUNCTION_TAGS = re.compile(r"(?<=\w)[-=]\w.*")  # NP-SBJ-1, but not -NONE-
_SPECIFIERS = {"DT", "PDT", "WDT", "CD", "QP", "PRP$", "WP$"}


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
        return unescape_brackets(self.word)

    @property
    def text(self) -> str:
        return " ".join(leaf.spelling for leaf in self.leaves())


def is_penn(source: Source) -> bool:
    start = " ".join(source.lines[:50]).lstrip()
    return format_suffix(source.path) in PENN_SUFFIXES or (
        start.startswith("(") and bool(_TAGGED_WORD.search(start))
    )


def read_trees(source: Source) -> Iterator[Node]:
    """Yield a tree for each sentence, without function tags or empty elements."""
    lines = (pair for pair in source.numbered() if not pair[1].startswith(("*x*", "#")))
    return (tree for _, tree in placed_trees(lines))


def placed_trees(lines: Iterable[tuple[Place, str]]) -> Iterator[tuple[Place, Node]]:
    """Yield each tree in the lines, with the place where it starts."""
    open_groups: list[list[str | Node | None]] = []
    for place, token in _tokens(list(lines)):
        if not open_groups:
            start = place
        if token == "(":
            open_groups.append([])
            if len(open_groups) > MAX_TREE_DEPTH:
                raise start.error(
                    f"brackets nest over {MAX_TREE_DEPTH} deep. Look for a missing ')'."
                )
        elif not open_groups:
            raise place.error(f"{quoted(token)} is outside any tree. Check the brackets before it.")
        else:
            item = _node(open_groups.pop(), start) if token == ")" else token
            if open_groups:
                open_groups[-1].append(item)
            elif isinstance(item, Node):
                if sum(" " in leaf.word for leaf in item.leaves()) > max(1, item.length / 2):
                    raise start.error("most leaves have two words. Write each as (TAG word).")
                yield start, item
    if open_groups:
        raise start.error("a bracket opens and never closes. Close it, or copy the file again.")


def _tokens(lines: list[tuple[Place, str]]) -> Iterator[tuple[Place, str]]:
    # A word may also end in a backslash, so one is an escape only if the trees then balance.
    rest = _ESCAPED_BRACKET.sub("", "\n".join(line for _, line in lines))
    has_escapes = rest.count("(") == rest.count(")")
    for place, line in lines:
        if has_escapes:
            line = _ESCAPED_BRACKET.sub(lambda found: escape_brackets(found[1]), line)
        yield from ((place, token) for token in _TOKEN.findall(line))


def _node(items: list[str | Node | None], place: Place) -> Node | None:
    label = ""
    match items:
        case [str(tag), str(word)]:
            return None if tag == "-NONE-" else Node(tag, word=word)
        case [str(tag), str(start), str(end)]:  # CRAFT has a word that holds a space
            return Node(tag, word=f"{start} {end}")
        case [str(tag), *items]:
            label = _FUNCTION_TAGS.sub("", tag)
    if untagged := [item for item in items if isinstance(item, str)]:
        raise place.error(
            f"{quoted(untagged[0])} has no tag. Write each word as (TAG word) inside a tree, or "
            "name the file .txt if it holds bracketed phrases."
        )
    children = tuple(item for item in items if isinstance(item, Node))
    return (
        Node(label, children, length=sum(child.length for child in children)) if children else None
    )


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
