"""Turning co-occurrence counts into association scores."""

import math

import torch
from torch import Tensor

from npbracket.space.sparse_matrix import SparseMatrix

WEIGHTINGS = ("ppmi", "plmi", "log", "log-entropy", "raw")


def weigh(counts: SparseMatrix, weighting: str, column_sums: Tensor) -> SparseMatrix:
    """Weigh any rows against the word matrix's `column_sums`, so that all share one scale."""
    if weighting == "raw":
        return counts
    if weighting == "log":
        return counts.with_values(counts.values.log().clamp_(min=0))
    if weighting == "log-entropy":
        return log_entropy(counts)
    rarities = torch.where(column_sums > 0, column_sums.sum() / column_sums, 0).float()
    ratios = rarities.index_select(0, counts.columns).mul_(counts.values)
    ppmi = ratios.div_(counts.spread(counts.row_sums())).clamp_(min=1).log_()
    return counts.with_values(ppmi if weighting == "ppmi" else ppmi.mul_(counts.values))


def log_entropy(counts: SparseMatrix) -> SparseMatrix:
    """Weigh by log(1 + count), shrunk towards zero the more evenly a row is spread."""
    shares = counts.values / counts.spread(counts.row_sums()).clamp_(min=1e-30)
    entropies = counts.with_values(torch.special.entr(shares)).row_sums()
    focus = 1 - entropies / math.log(max(2, counts.shape[1]))
    return counts.with_values(counts.values.log1p() * counts.spread(focus))
