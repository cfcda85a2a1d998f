"""Exact sums and searches over all the binary trees of a batch of phrases of one length.

A *split* joins the words from `start` to `middle` with those from `middle` to `end`. A tree's
weight is the exponential of its splits' summed scores, which come as (splits, phrases).
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

import torch
from torch import Tensor

Split = tuple[int, int, int]
"""A start, a middle and an end."""

FORBIDDEN = -1e4  # finite, so that a span with no allowed split still has gradients


@dataclass(frozen=True)
class Level:
    """All the splits of the spans of one width, span by span."""

    width: int
    splits: slice
    left: Tensor
    """The number of each split's left part. Spans are numbered by width, and then by start."""
    right: Tensor
    left_words: Tensor
    """(splits, width - 1): the positions of the left part's words, after a padding of -1."""
    right_words: Tensor

    def by_span(self, values: Tensor) -> Tensor:
        """Turn the first axis, of splits, into one of spans and one of each span's splits."""
        return values.unflatten(0, (-1, self.width - 1))


class Chart:
    """The spans and splits of phrases of one length. Get one from `chart_of`."""

    def __init__(self, length: int, device: torch.device) -> None:
        self.length = length
        self.splits: list[Split] = sorted(
            combinations(range(length + 1), 3), key=lambda split: split[2] - split[0]
        )
        self.numbers = {split: number for number, split in enumerate(self.splits)}
        bounds = torch.tensor(self.splits, dtype=torch.long, device=device).reshape(-1, 3)
        self.starts, self.middles, self.ends = bounds.T
        self.levels = [self._level(width) for width in range(2, length + 1)]

    def _level(self, width: int) -> Level:
        first = self.numbers[0, 1, width]
        own = slice(first, first + (self.length - width + 1) * (width - 1))
        starts, middles, ends = self.starts[own], self.middles[own], self.ends[own]

        def number(start: Tensor, end: Tensor) -> Tensor:
            narrower = end - start - 1
            return narrower * self.length - narrower * (narrower - 1) // 2 + start

        def words(start: Tensor, end: Tensor) -> Tensor:
            positions = end[:, None] + torch.arange(1 - width, 0, device=end.device)
            return positions.masked_fill(positions < start[:, None], -1)

        parts = [(starts, middles), (middles, ends)]
        return Level(width, own, *(number(*p) for p in parts), *(words(*p) for p in parts))

    def split_numbers(self, code: int) -> list[int]:
        """Return the numbers of a tree's splits, in the order of `splits_of`."""
        return [self.numbers[split] for split in splits_of(code, self.length)]

    def log_total(self, scores: Tensor) -> Tensor:
        """Return the log of the summed weight of all trees, for each phrase."""
        inside = scores.new_zeros(self.length, scores.shape[1])
        for level in self.levels:
            totals = scores[level.splits] + inside[level.left] + inside[level.right]
            inside = torch.cat([inside, level.by_span(totals).logsumexp(1)])
        return inside[-1]

    def marginals(self, scores: Tensor) -> Tensor:
        """Return the probability of each split, summed over the trees that have it."""
        with torch.enable_grad():
            scores = scores.detach().clone().requires_grad_()
            return torch.autograd.grad(self.log_total(scores).sum(), scores)[0]

    def conjunction_penalties(self, is_conjunction: Tensor) -> Tensor:
        """Score the splits so that "X and Y" has one analysis, in which "and" joins Y first.

        `is_conjunction` is (words, phrases).
        """
        is_wide = (self.middles - self.starts > 1)[:, None]
        return FORBIDDEN * (is_conjunction[self.ends - 1] | is_conjunction[self.starts] & is_wide)

    def best(self, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Return the codes and probabilities of the likeliest trees, each as (phrases, count).

        Where a phrase has fewer trees, the rest have probability zero. `splits_of` reads a code.
        """
        shape = (self.length, scores.shape[1], count)
        best, codes = scores.new_full(shape, -torch.inf), scores.new_zeros(shape, dtype=torch.long)
        best[:, :, 0] = 0
        # The i-th best left part with the j-th best right part is beaten by i × j - 1 others.
        ranks = [(i, j) for i in range(count) for j in range(count // (i + 1))]
        lefts, rights = torch.tensor(ranks, device=scores.device).T
        for level in self.levels:
            own = level.splits
            totals = best[level.left][..., lefts] + best[level.right][..., rights]
            right_bits = (2 * (self.ends[own] - self.middles[own]) - 1)[:, None, None]
            joined = codes[level.left][..., lefts] << right_bits | codes[level.right][..., rights]
            totals, joined = (
                level.by_span(values).transpose(1, 2).flatten(2)
                for values in (totals + scores[own, :, None], joined | 1 << 2 * level.width - 2)
            )
            kept, places = totals.topk(count)
            best, codes = torch.cat([best, kept]), torch.cat([codes, joined.gather(2, places)])
        return codes[-1], (best[-1] - self.log_total(scores)[:, None]).exp().clamp(max=1)


@cache
def chart_of(length: int, device: torch.device) -> Chart:
    """Return the one chart that all phrases of this length share on this device."""
    return Chart(length, device)


@lru_cache(maxsize=1 << 14)
def splits_of(code: int, length: int) -> tuple[Split, ...]:
    """Read a tree's code as its splits, each after those inside it.

    The code's bits give the tree in prefix order, with 1 for a constituent and 0 for a word.
    """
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
