"""A phrase with its gold structure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from npbracket.language.english import CONJUNCTIONS as CONJUNCTIONS
from npbracket.language.english import DETERMINERS as DETERMINERS

Tree: TypeAlias = "int | tuple[Tree, ...]"
"""A word's position, or a constituent. Only coordination has more than two children."""

LEFT: Tree = ((0, 1), 2)
RIGHT: Tree = (0, (1, 2))
BRACKETING_NAMES: dict[Tree, str] = {LEFT: "left", RIGHT: "right"}

_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_OUTER_MARKS = " '\"“”‘’«»,;:!?…•"
_BULLET = re.compile(r"^ ?[-–—*] ")


@dataclass(frozen=True)
class LabelledPhrase:
    """A phrase with its whole gold tree."""

    words: tuple[str, ...]
    tree: Tree
    tags: str | None = None
    """A (adjective), N (noun) or C (conjunction) for each word, if the source gives them."""
    sentence: str | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.words)


def without_outer_marks(text: str) -> str:
    """Strip a bullet, quotes and closing punctuation, in any order, but keep "U.S." whole."""
    text = _BULLET.sub("", _SPACES.sub(" ", text)).lstrip(_OUTER_MARKS)
    bare = text.rstrip(f"{_OUTER_MARKS}.")
    is_abbreviated = "." in bare.rpartition(" ")[2] and text.startswith(".", len(bare))
    return f"{bare}." if is_abbreviated else bare


def show_tree(tree: Tree, words: Sequence[str]) -> str:
    """Write a tree with its words, as in `((live fish) transporter)`."""
    if isinstance(tree, int):
        return words[tree]
    return f"({' '.join(show_tree(child, words) for child in tree)})"


def first_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else first_word(tree[0])


def last_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else last_word(tree[-1])


def spans(tree: Tree) -> set[tuple[int, int]]:
    """Return the start and exclusive end of each constituent of several words, the whole too."""
    if isinstance(tree, int):
        return set()
    return {(first_word(tree), last_word(tree) + 1)}.union(*map(spans, tree))


def shifted(tree: Tree, by: int) -> Tree:
    """Return the tree with every word's position moved on."""
    return tree + by if isinstance(tree, int) else tuple(shifted(child, by) for child in tree)
