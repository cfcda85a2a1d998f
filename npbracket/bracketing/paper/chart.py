"""The exact k best trees of a phrase, from three-part decisions.

Each constituent inside a tree, with its sibling, reads three neighbouring spans X Y Z as (X Y) Z or
as X (Y Z). A tree's weight is the product of those readings' probabilities.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from npbracket.bracketing.charts import tree_of
from npbracket.bracketing.features.triples import decisions
from npbracket.language.tree import Tree


@dataclass(frozen=True)
class _Cell:
    """A cell holds each phrase's best analyses of one span, and the log weight of them all."""

    scores: np.ndarray
    codes: np.ndarray
    """Each code's bits give a tree in prefix order: 1 for a constituent and 0 for a word."""
    total: np.ndarray

    def plus(self, scores: np.ndarray) -> "_Cell":
        return _Cell(self.scores + scores[:, None], self.codes, self.total + scores)


def best_trees(
    logits: np.ndarray, length: int, count: int = 1, span_scores: np.ndarray | None = None
) -> list[list[tuple[Tree, float]]]:
    """Return each phrase's `count` likeliest trees, with their probabilities.

    `logits` is (phrases, decisions), positive for left. `span_scores[phrase, start, end]` is added
    to the log weight of every tree with that constituent.
    """
    rows, numbers = len(logits), decisions(length)
    for_left, for_right = (-np.logaddexp(0, sign * logits.T.astype(float)) for sign in (-1, 1))
    word = _Cell(np.zeros((rows, 1)), np.zeros((rows, 1), np.int64), np.zeros(rows))
    cells: dict[tuple[int, int, int], _Cell] = {}
    for start, split, end in sorted(combinations(range(length + 1), 3), key=lambda c: c[2] - c[0]):
        lefts = [
            cells[start, inner, split].plus(for_left[numbers[start, inner, split, end]])
            for inner in range(start + 1, split)
        ]
        rights = [
            cells[split, inner, end].plus(for_right[numbers[start, split, inner, end]])
            for inner in range(split + 1, end)
        ]
        left, right = _best_of(lefts or [word], count), _best_of(rights or [word], count)
        joined = _best_of([_join(left, right, split - start, end - split)], count)
        if span_scores is not None:
            joined = joined.plus(span_scores[:, start, end])
        cells[start, split, end] = joined
    whole = _best_of([cells[0, split, length] for split in range(1, length)] or [word], count)
    log_probabilities = whole.scores - whole.total[:, None]
    return [
        [
            (tree_of(code, (False,) * length), math.exp(own))
            for code, own in zip(*row, strict=True)
            if own != -math.inf
        ]
        for row in zip(whole.codes.tolist(), log_probabilities.tolist(), strict=True)
    ]


def _best_of(cells: list[_Cell], count: int) -> _Cell:
    scores = np.concatenate([cell.scores for cell in cells], axis=1)
    codes = np.concatenate([cell.codes for cell in cells], axis=1)
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return _Cell(
        np.take_along_axis(scores, order, 1),
        np.take_along_axis(codes, order, 1),
        np.logaddexp.reduce([cell.total for cell in cells]),
    )


def _join(left: _Cell, right: _Cell, left_words: int, right_words: int) -> _Cell:
    left_bits, right_bits = 2 * left_words - 1, 2 * right_words - 1
    codes = ((1 << left_bits | left.codes) << right_bits)[:, :, None] | right.codes[:, None]
    scores = left.scores[:, :, None] + right.scores[:, None]
    rows = len(scores)
    return _Cell(scores.reshape(rows, -1), codes.reshape(rows, -1), left.total + right.total)
