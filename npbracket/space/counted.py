"""Vectors from counts: count each row's contexts, weigh them, fit a basis and project onto it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from npbracket.common.progress import progress
from npbracket.common.tensors import chunks
from npbracket.corpus.corpus import Corpus
from npbracket.space import nmf
from npbracket.space.rows import Rows, choose_rows
from npbracket.space.settings import SpaceSettings
from npbracket.space.sparse_matrix import SparseMatrix, truncated_svd
from npbracket.space.weighting import weigh


@dataclass(frozen=True)
class CountedRows(Rows):
    """The rows of a space, with a reader of their context counts, which stay on disk."""

    read_blocks: Callable[[], Iterator[sparse.csr_array]]


def count_rows(corpus: Corpus, settings: SpaceSettings) -> CountedRows:
    """Choose the words and phrases of a space, and count the terms that share their sentences."""
    rows = choose_rows(corpus, settings)
    contexts = min(settings.contexts, rows.word_count)
    blocks = corpus.cooccurrences(rows.word_count, rows.phrases, rows.phrase_counts, contexts)
    return CountedRows(**vars(rows), read_blocks=blocks)


def _target_rows(rows: CountedRows) -> Iterator[sparse.csr_array]:
    start, targets = 0, rows.targets
    for block in rows.read_blocks():
        stop = start + block.shape[0]
        yield block[targets[(targets >= start) & (targets < stop)] - start]
        if (start := stop) > targets[-1]:
            return


def weighted_targets(
    rows: CountedRows, weighting: str, device: torch.device
) -> tuple[SparseMatrix, Tensor]:
    """Weigh the target words' counts. Also return their column sums, which weigh other rows."""
    counts = list(_target_rows(rows))
    column_sums = torch.as_tensor(sum(b.sum(0, dtype=np.float64) for b in counts), device=device)
    weighted = []
    while counts:
        block = weigh(SparseMatrix.from_scipy(counts.pop(0), device), weighting, column_sums)
        weighted.append(block.without_zeros())
    return SparseMatrix.stack(weighted), column_sums


def reduce_counts(rows: CountedRows, settings: SpaceSettings, device: torch.device) -> Tensor:
    """Fit a basis to the target words, and project every word and then every phrase onto it."""
    matrix, column_sums = weighted_targets(rows, settings.weighting, device)
    weighted = (
        weigh(SparseMatrix.from_scipy(block, device), settings.weighting, column_sums)
        for block in rows.read_blocks()
    )
    if settings.reduction == "none":
        return torch.cat([block.to_dense() for block in weighted])
    rank = min(settings.dimensions, *matrix.shape)
    if settings.reduction == "svd":
        basis = truncated_svd(matrix, rank, settings.seed)[2].T
    else:
        basis = nmf.fit_basis(matrix, rank, settings.seed, settings.iterations)
    del matrix
    columns = basis.T.contiguous()
    vectors = torch.cat([block @ columns for block in progress(weighted, "Weighting")])
    if settings.reduction == "nmf":
        for chunk in progress(chunks(len(vectors), 2 * rank, device), "Projecting"):
            vectors[chunk] = nmf.project(vectors[chunk], basis)
    return vectors
