"""Exact sums and searches over all the binary trees of a batch of phrases of one length.

A *split* joins the words from `start` to `middle` with those from `middle` to `end`. A tree's
weight is the exponential of its splits' summed scores, which come as (splits, phrases).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

import torch
from torch import Tensor

from npbracket.bracketing.charts import Split, crossed_spans, every_code, splits_of
from npbracket.language.tree import Span

FORBIDDEN = -1e4  # finite, so that a span with no allowed split still has gradients
_LONGEST_LISTED = 8  # its 429 trees are scored in one product, which is quicker than a search


@dataclass(frozen=True)
class Level:
    """All the splits of the spans of one width, span by span."""

    width: int
    splits: slice
    parts: Tensor
    """(2, splits): the left and right parts. Spans are numbered by width, and then by start."""
    words: Tensor
    """(2, splits, width - 1): the positions of each part's words, after a padding of -1."""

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
        self.level_sizes = [level.parts.shape[1] for level in self.levels]
        self.pair_words = torch.tril_indices(length, length, -1, device=device)
        self.later_words, self.earlier_words = self.pair_words
        self.split_pairs = self._split_pairs()
        self._against_conjunctions = self._conjunction_rule()
        self._codes = self._trees = None
        if length <= _LONGEST_LISTED:
            codes = every_code(length)
            self._codes = torch.tensor(codes, device=device)
            trees = torch.tensor([self.split_numbers(code) for code in codes], dtype=torch.long)
            self._trees = torch.zeros(len(codes), len(self.splits)).scatter_(1, trees, 1).to(device)

    def _level(self, width: int) -> Level:
        first = self.numbers[0, 1, width]
        own = slice(first, first + (self.length - width + 1) * (width - 1))
        starts, middles, ends = self.starts[own], self.middles[own], self.ends[own]

        def number(start: Tensor, end: Tensor) -> Tensor:
            narrower = end - start - 1
            return narrower * self.length - narrower * (narrower - 1) // 2 + start

        def words(start: Tensor, end: Tensor) -> Tensor:
            positions = end[..., None] + torch.arange(1 - width, 0, device=end.device)
            return positions.masked_fill(positions < start[..., None], -1)

        bounds = torch.stack([starts, middles]), torch.stack([middles, ends])
        return Level(width, own, number(*bounds), words(*bounds))

    def _split_pairs(self) -> Tensor:
        """Number each split's three pairs: its neighbours, its parts' last words, and their first.

        The pairs come in the order of `later_words`, and each has a number for each of the roles.
        """
        earlier = torch.stack([self.middles - 1, self.middles - 1, self.starts], 1)
        later = torch.stack([self.middles, self.ends - 1, self.middles], 1)
        roles = torch.arange(3, device=later.device)
        return (3 * (later * (later - 1) // 2 + earlier) + roles).flatten()

    def _conjunction_rule(self) -> Tensor:
        """Return, as (splits, words), what each split costs if each word is a conjunction."""
        words = torch.arange(self.length, device=self.starts.device)
        opens_wide_part = (words == self.starts[:, None]) & (self.middles - self.starts > 1)[
            :, None
        ]
        return (opens_wide_part | (words == self.ends[:, None] - 1)).float()

    def split_numbers(self, code: int) -> tuple[int, ...]:
        """Return the numbers of a tree's splits, in the order of `splits_of`."""
        return _split_numbers(self, code)

    def log_total(self, scores: Tensor) -> Tensor:
        """Return the log of the summed weight of all trees, for each phrase."""
        if self._trees is not None:
            return (self._trees @ scores).logsumexp(0)
        inside = scores.new_zeros(self.length, scores.shape[1])
        for level in self.levels:
            totals = scores[level.splits] + inside[level.parts].sum(0)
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
        return (self._against_conjunctions @ is_conjunction).clamp_(max=1).mul_(FORBIDDEN)

    def crossing(self, spans: Sequence[Collection[Span]]) -> Tensor:
        """Say, as (splits, phrases), whether each split's span crosses one of a phrase's spans."""
        is_crossed = crossed_spans(spans, self.length)
        return torch.as_tensor(is_crossed, device=self.starts.device)[self.starts, self.ends]

    def best(self, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Return the codes and probabilities of the likeliest trees, each as (phrases, trees).

        There are up to `count` trees, and some may have probability zero. `splits_of` reads a code.
        """
        if self._trees is None or self._codes is None:
            return self._search(scores, count)
        chances = (scores.T @ self._trees.T).softmax(1)
        kept, places = chances.topk(min(count, len(self._codes)))
        return self._codes[places], kept

    def _search(self, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
        shape = (self.length, scores.shape[1], count)
        best, codes = scores.new_full(shape, -torch.inf), scores.new_zeros(shape, dtype=torch.long)
        best[:, :, 0] = 0
        # The i-th best left part with the j-th best right part is beaten by i × j - 1 others.
        ranks = [(i, j) for i in range(count) for j in range(count // (i + 1))]
        lefts, rights = torch.tensor(ranks, device=scores.device).T
        for level in self.levels:
            own, (left, right) = level.splits, level.parts
            totals = best[left][..., lefts] + best[right][..., rights]
            right_bits = (2 * (self.ends[own] - self.middles[own]) - 1)[:, None, None]
            joined = codes[left][..., lefts] << right_bits | codes[right][..., rights]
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
    with torch.inference_mode(False):  # or no later training could use it
        return Chart(length, device)


@lru_cache(maxsize=1 << 14)
def _split_numbers(chart: Chart, code: int) -> tuple[int, ...]:
    return tuple(chart.numbers[split] for split in splits_of(code, chart.length))
