"""What the charts of both families share: trees as codes, and the spans that a term rules out.

A code's bits give a binary tree in prefix order, with 1 for a constituent and 0 for a word.
"""

from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import numpy as np

from npbracket.language.tree import OUTSIDE, Span, Tree

Split = tuple[int, int, int]
"""A start, a middle and an end."""


def crossed_spans(spans: Sequence[Collection[Span]], length: int) -> np.ndarray:
    """Say, as (starts, ends, phrases), whether each span crosses one of a phrase's own."""
    is_crossed = np.zeros((length + 1, length + 1, len(spans)), bool)
    for phrase, own in enumerate(spans):
        for start, end in own:
            is_crossed[:start, start + 1 : end, phrase] = True
            is_crossed[start + 1 : end, end + 1 :, phrase] = True
    return is_crossed


@cache
def every_code(length: int) -> list[int]:
    """Return the codes of all the binary trees over so many words."""
    if length == 1:
        return [0]
    return [
        1 << 2 * length - 2 | left << 2 * (length - middle) - 1 | right
        for middle in range(1, length)
        for left in every_code(middle)
        for right in every_code(length - middle)
    ]


@lru_cache(maxsize=1 << 14)
def splits_of(code: int, length: int) -> tuple[Split, ...]:
    """Read a tree's code as its splits, each after those inside it."""
    spans: list[tuple[int, int]] = []
    splits, position = [], length
    for bit in reversed(f"{code:0{2 * length - 1}b}"):
        if bit == "1":
            (start, middle), (_, end) = spans.pop(), spans.pop()
            splits.append((start, middle, end))
            spans.append((start, end))
        else:
            position -= 1
            spans.append((position, position + 1))
    return tuple(splits)


@lru_cache(maxsize=1 << 14)
def tree_of(code: int, conjunctions: tuple[bool, ...]) -> Tree:
    """Return the tree of a code, with "X and Y" as one constituent."""
    trees: dict[int, Tree] = {position: position for position in range(len(conjunctions))}
    for start, middle, _ in splits_of(code, len(conjunctions)):
        right = trees[middle]
        parts = right if conjunctions[middle] and isinstance(right, tuple) else (right,)
        trees[start] = (trees[start], *parts)
    return trees[0]


@lru_cache(maxsize=1 << 14)
def arcs_of(code: int, heads_are_left: tuple[bool, ...]) -> tuple[int, ...]:
    """Return each word's head, given for each of a tree's splits which part holds the head."""
    length = len(heads_are_left) + 1
    arcs, heads = [OUTSIDE] * length, list(range(length))
    for (start, middle, _), is_left in zip(splits_of(code, length), heads_are_left, strict=True):
        left, right = heads[start], heads[middle]
        heads[start], dependent = (left, right) if is_left else (right, left)
        arcs[dependent] = heads[start]
    return tuple(arcs)
