"""What a batch of phrases should be bracketed as, and the loss of scores that fall short."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from npbracket.bracketing.recursive.chart import FORBIDDEN, Chart
from npbracket.bracketing.recursive.network import Scores
from npbracket.language.phrase import Phrase
from npbracket.language.tree import UNKNOWN_HEAD


@dataclass(frozen=True)
class GoldTargets:
    """Partial gold, as (phrases, splits). Every tree that crosses no gold span is right."""

    is_allowed: Tensor
    head_sides: Tensor
    """1 where the head lies in the split's left part, -1 in its right, and 0 if it is unknown."""

    @classmethod
    def of(cls, phrases: Sequence[Phrase], chart: Chart) -> "GoldTargets":
        """Read the spans, conventions and arcs of phrases of the chart's length."""
        starts, middles, ends = np.transpose(chart.splits)
        is_gold = np.zeros((len(phrases), chart.length + 1, chart.length + 1), np.float32)
        for row, phrase in zip(is_gold, phrases, strict=True):
            for span in phrase.spans | phrase.conventions:
                row[span] = 1
        a, b = np.indices(is_gold.shape[1:]).reshape(2, -1, 1)
        crosses = (a < starts) & (starts < b) & (b < ends) | (starts < a) & (a < ends) & (ends < b)
        is_allowed = is_gold.reshape(len(phrases), -1) @ crosses == 0

        unknown = (UNKNOWN_HEAD,) * chart.length
        arcs = np.array([phrase.arcs or unknown for phrase in phrases], np.int8)[:, :, None]
        words = np.arange(chart.length)[:, None]
        leaves_span = (starts <= words) & (words < ends) & ((arcs < starts) | (arcs >= ends))
        sides = np.where(leaves_span.argmax(1) < middles, 1, -1) * (leaves_span.sum(1) == 1)
        arrays = is_allowed, sides.astype(np.int8)
        return cls(*(torch.as_tensor(array, device=chart.starts.device) for array in arrays))

    def take(self, index: Tensor) -> "GoldTargets":
        return GoldTargets(self.is_allowed[index], self.head_sides[index])

    def loss(self, scores: Scores, chart: Chart) -> Tensor:
        """Return each phrase's negative log probability of a right tree with the right heads."""
        sides = self.head_sides.T
        right = scores.splits + logsigmoid(sides * scores.head_is_left) * sides.abs()
        right = right + FORBIDDEN * ~self.is_allowed.T
        all_trees, right_trees = chart.log_total(torch.cat([scores.splits, right], 1)).chunk(2)
        # A few gold spans end in a conjunction, which no tree of the chart does.
        return (all_trees - right_trees) * (right_trees > FORBIDDEN / 10)


@dataclass(frozen=True)
class TeacherTargets:
    """Another model's whole distribution over trees and heads, as (phrases, splits)."""

    marginals: Tensor
    head_is_left: Tensor

    def take(self, index: Tensor) -> "TeacherTargets":
        return TeacherTargets(self.marginals[index], self.head_is_left[index])

    def loss(self, scores: Scores, chart: Chart) -> Tensor:
        """Return each phrase's cross-entropy from the teacher's distribution."""
        heads = binary_cross_entropy_with_logits(
            scores.head_is_left, self.head_is_left.T, reduction="none"
        )
        return chart.log_total(scores.splits) + (self.marginals.T * (heads - scores.splits)).sum(0)
