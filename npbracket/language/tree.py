"""Trees over the positions of a phrase's words: their spans, heads and written form."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import TypeAlias

from npbracket.errors import NpbracketError

Tree: TypeAlias = "int | tuple[Tree, ...]"
"""A word's position, or a constituent."""
Span = tuple[int, int]
"""Where a run of words or characters starts, and where the next one after it stands."""

LEFT: Tree = ((0, 1), 2)
RIGHT: Tree = (0, (1, 2))
BRACKETING_NAMES: dict[Tree, str] = {LEFT: "left", RIGHT: "right"}
NAMED_TREES = {name: tree for tree, name in BRACKETING_NAMES.items()}

OUTSIDE, UNKNOWN_HEAD = -1, -2
"""In arcs, these stand for a head that is outside the phrase, and for one that is not known."""

_PENN_NAMES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_TO_PENN = str.maketrans(_PENN_NAMES)
_FROM_PENN = {name: bracket for bracket, name in _PENN_NAMES.items()}
_PENN_NAME = re.compile("|".join(_FROM_PENN))
# A word that itself spells such a name gains a backslash, so that -\LRB- stands for -LRB-.
_SPELLS_NAME = re.compile(r"-(?=\\*[LR][RSC]B)")
_ADDED_BACKSLASH = re.compile(r"\\(?<=-\\)(?=\\*[LR][RSC]B)")

_LETTER = r"[^\s()\[\]{}]"
_INSERT = rf"(?:\({_LETTER}++\)|\[{_LETTER}++\]|\{{{_LETTER}++\}})"
# Brackets with no space in them belong to a word that they touch: poly(A), [3H]thymidine.
_TOUCHING = rf"{_INSERT}?{_LETTER}(?:{_LETTER}|{_INSERT})*+"
# (PKA) and (4-pack) are words too, but (bottle) is a group of one.
_ASIDE = rf"\((?={_LETTER}*?(?:\d|[A-Z][^\s()\[\]{{}}A-Z]*+[A-Z])){_LETTER}++\)"
WRITTEN_WORD = re.compile(f"{_TOUCHING}|{_ASIDE}")
"""A word inside a written tree. Any other bracket there opens or closes a constituent."""
_TOKEN = re.compile(rf"{WRITTEN_WORD.pattern}|\S")


def first_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else first_word(tree[0])


def last_word(tree: Tree) -> int:
    return tree if isinstance(tree, int) else last_word(tree[-1])


def spans(tree: Tree) -> set[Span]:
    """Return the start and exclusive end of each constituent of several words, the whole too."""
    if isinstance(tree, int):
        return set()
    return {(first_word(tree), last_word(tree) + 1)}.union(*map(spans, tree))


def tree_of_spans(constituents: Collection[Span], length: int) -> Tree:
    """Return the flattest tree that has these spans, none of which may cross another."""
    parts: dict[int, Tree] = {position: position for position in range(length)}
    for start, end in sorted({*constituents, (0, length)}, key=lambda span: span[1] - span[0]):
        members = tuple(parts.pop(n) for n in range(start, end) if n in parts)
        if members:
            parts[start] = members if len(members) > 1 else members[0]
    return parts[0]


def crosses(first: Span, second: Span) -> bool:
    """Say whether two spans overlap with neither inside the other, so that no tree has both."""
    (a, b), (c, d) = first, second
    return a < c < b < d or c < a < d < b


def shifted(tree: Tree, by: int) -> Tree:
    """Return the tree with every word's position moved on."""
    return tree + by if isinstance(tree, int) else tuple(shifted(child, by) for child in tree)


def is_binary(tree: Tree) -> bool:
    """Say whether every constituent of the tree has exactly two parts."""
    return isinstance(tree, int) or (len(tree) == 2 and all(map(is_binary, tree)))


def tree_decisions(tree: Tree) -> dict[tuple[int, int, int, int], bool]:
    """Return each choice between (X Y) Z and X (Y Z) that a binary tree makes: true for the first.

    A choice is named by where X starts, where Y starts, where Z starts and where Z ends.
    """
    if isinstance(tree, int):
        return {}
    left, right = tree
    start, split, end = first_word(tree), first_word(right), last_word(tree) + 1
    made = tree_decisions(left) | tree_decisions(right)
    if not isinstance(left, int):
        made[start, first_word(left[1]), split, end] = True
    if not isinstance(right, int):
        made[start, split, first_word(right[1]), end] = False
    return made


def head_of(span: Span, arcs: Sequence[int]) -> int:
    """Return the position of the span's first word that depends on none of its other words."""
    start, end = span
    return next(n for n in range(start, end) if not start <= arcs[n] < end)


def head_final_arcs(tree: Tree) -> tuple[int, ...]:
    """Return arcs in which a pair's head is on the right, and a coordination's on the left."""
    arcs: dict[int, int] = {}

    def head(part: Tree) -> int:
        if isinstance(part, int):
            return part
        first, *links, last = map(head, part)
        arcs.update(dict.fromkeys(links, last) | ({last: first} if links else {first: last}))
        return first if links else last

    arcs[head(tree)] = OUTSIDE
    return tuple(arcs[position] for position in range(len(arcs)))


def show_tree(tree: Tree, words: Sequence[str]) -> str:
    """Write a tree with its words, as in `((live fish) transporter)`.

    A word's own brackets get their Penn names where a reader could take them for the tree's.
    """
    return _template(tree).format(*map(_written, words))


@lru_cache(maxsize=1 << 14)
def _template(tree: Tree) -> str:
    return f"{{{tree}}}" if isinstance(tree, int) else f"({' '.join(map(_template, tree))})"


def _written(word: str) -> str:
    is_safe = word.isalnum() or (WRITTEN_WORD.fullmatch(word) and not _SPELLS_NAME.search(word))
    return word if is_safe else escape_brackets(word)


def read_spans(text: str) -> tuple[list[str], frozenset[Span]]:
    """Return the words of a written tree, whole or partial, and its spans other than the whole."""
    words: list[str] = []
    opened, found = [], set()
    for token in _TOKEN.findall(text):
        if token in ("(", "[", "{"):
            opened.append(len(words))
        elif token not in (")", "]", "}"):
            words.append(unescape_brackets(token))
        elif opened:
            found.add((opened.pop(), len(words)))
        else:
            raise NpbracketError("A bracket closes that was never opened. Remove it.")
    if opened:
        raise NpbracketError("A bracket opens and never closes. Close it.")
    return words, frozenset((start, end) for start, end in found if 1 < end - start < len(words))


def escape_brackets(word: str) -> str:
    """Give the brackets in a word their Penn names, such as -LRB- for an opening round one."""
    return _SPELLS_NAME.sub(r"-\\", word).translate(_TO_PENN)


def unescape_brackets(word: str) -> str:
    """Turn the Penn names of brackets back into the brackets."""
    return _ADDED_BACKSLASH.sub("", _PENN_NAME.sub(lambda name: _FROM_PENN[name[0]], word))
