"""A phrase with its gold structure."""

import re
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

_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_OUTER_MARKS = " '\"“”‘’«»,;:!?…•"
_BULLET = re.compile(r"^ ?[-–—*] ")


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


def without_outer_marks(text: str) -> str:
    """A bullet, quotes and closing punctuation go, in any order, but "U.S." stays whole."""
    text = _BULLET.sub("", _SPACES.sub(" ", text)).lstrip(_OUTER_MARKS)
    bare = text.rstrip(f"{_OUTER_MARKS}.")
    is_abbreviated = "." in bare.rpartition(" ")[2] and text.startswith(".", len(bare))
    return f"{bare}." if is_abbreviated else bare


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
