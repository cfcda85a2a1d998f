"""What a batch of phrases should be bracketed as, and the loss of scores that fall short."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from npbracket.bracketing.recursive.chart import FORBIDDEN, Chart
from npbracket.bracketing.recursive.network import Scores
from npbracket.language.phrase import Phrase
from npbracket.language.tree import OUTSIDE, UNKNOWN_HEAD


@dataclass(frozen=True)
class GoldTargets:
    """Partial gold, as (phrases, splits). Every tree that crosses no gold span is right."""

    is_allowed: Tensor
    head_sides: Tensor
    """1 where the head lies in the split's left part, -1 in its right, and 0 if it is unknown."""

    @classmethod
    def of(cls, phrases: Sequence[Phrase], chart: Chart) -> "GoldTargets":
        """Read the spans, conventions and arcs of phrases of the chart's length."""
        wanted = [phrase.spans | phrase.conventions for phrase in phrases]
        unknown, device = (UNKNOWN_HEAD,) * chart.length, chart.starts.device
        arcs = torch.tensor([phrase.arcs or unknown for phrase in phrases], device=device)
        arcs, words = arcs.char()[:, :, None], torch.arange(chart.length, device=device)[:, None]
        is_inside = (chart.starts <= words) & (words < chart.ends)
        heads_span = is_inside & ((arcs < chart.starts) | (arcs >= chart.ends))
        # The phrase's head is that of every span that has it, whatever else is unknown.
        heads_phrase = is_inside & (arcs == OUTSIDE)
        heads_span = torch.where(heads_phrase.any(1, keepdim=True), heads_phrase, heads_span)
        sides = (heads_span * torch.where(words < chart.middles, 1, -1).char()).sum(1)
        return cls(~chart.crossing(wanted).T, (sides * (heads_span.sum(1) == 1)).char())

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


@dataclass(frozen=True)
class ObservedTargets:
    """The vectors that a corpus gave to two-word phrases, as in the paper's regression."""

    vectors: Tensor
    readout: nn.Linear
    """It learns to map a composed vector into the space, and is not kept after training."""
    weight: float

    def take(self, index: Tensor) -> "ObservedTargets":
        return ObservedTargets(self.vectors[index], self.readout, self.weight)

    def loss(self, scores: Scores, chart: Chart) -> Tensor:
        """Return each phrase's cosine distance from its observed vector, times the weight."""
        assert scores.wholes is not None
        rebuilt = self.readout(scores.wholes[0])
        return self.weight * (1 - nn.functional.cosine_similarity(rebuilt, self.vectors))


Targets = GoldTargets | TeacherTargets | ObservedTargets
