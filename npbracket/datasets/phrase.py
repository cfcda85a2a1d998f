"""A phrase with its gold structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

Tree: TypeAlias = "int | tuple[Tree, ...]"
"""A word's position, or a constituent. Only coordination has more than two children."""

LEFT: Tree = ((0, 1), 2)
RIGHT: Tree = (0, (1, 2))
BRACKETING_NAMES: dict[Tree, str] = {LEFT: "left", RIGHT: "right"}
DETERMINERS = {"a", "an", "the", "this", "that", "these", "those", "each", "every", "some", "any"}
DETERMINERS |= {"my", "your", "his", "her", "its", "our", "their", "no", "another"}
CONJUNCTIONS = ("and", "or")


@dataclass(frozen=True)
class LabelledPhrase:
    words: tuple[str, ...]
    tree: Tree
    tags: str | None = None
    """A (adjective), N (noun) or C (conjunction) for each word, if the source gives them."""
    sentence: str | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.words)


def show_tree(tree: Tree, words: Sequence[str]) -> str:
    """`((live fish) transporter)`"""
    if isinstance(tree, int):
        return words[tree]
    return f"({' '.join(show_tree(child, words) for child in tree)})"


def first_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else first_word(tree[0])


def last_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else last_word(tree[-1])


def spans(tree: Tree) -> set[tuple[int, int]]:
    """(start, end) of each constituent of several words, the whole included; end is exclusive."""
    if isinstance(tree, int):
        return set()
    return {(first_word(tree), last_word(tree) + 1)}.union(*map(spans, tree))
