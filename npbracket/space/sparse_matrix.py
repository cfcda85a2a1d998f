"""A sparse matrix on a device, for multiplying with dense ones, and its truncated SVD."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

_STRIP_WIDTH = 48  # so that a strip of the dense matrix stays in the processor's cache


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A matrix in compressed rows: row i has `values[offsets[i]:offsets[i + 1]]`, in `columns`."""

    offsets: Tensor
    columns: Tensor
    values: Tensor
    shape: tuple[int, int]

    @classmethod
    def from_scipy(cls, matrix: sparse.sparray, device: torch.device) -> "SparseMatrix":
        rows = matrix.tocsr()
        offsets, columns = (torch.as_tensor(a, device=device) for a in (rows.indptr, rows.indices))
        values = torch.as_tensor(rows.data.astype("float32", copy=False), device=device)
        return cls(offsets, columns, values, rows.shape)

    @classmethod
    def stack(cls, blocks: Sequence["SparseMatrix"]) -> "SparseMatrix":
        """Put the rows of several matrices one under another."""
        sizes = [len(block.values) for block in blocks]
        index = torch.int32 if sum(sizes) < 2**31 else torch.int64
        starts = accumulate(sizes[:-1], initial=0)
        ends = [b.offsets[1:].to(index) + start for b, start in zip(blocks, starts, strict=True)]
        return cls(
            torch.cat([ends[0].new_zeros(1), *ends]),
            torch.cat([block.columns.to(index) for block in blocks]),
            torch.cat([block.values for block in blocks]),
            (sum(block.shape[0] for block in blocks), blocks[0].shape[1]),
        )

    def without_zeros(self) -> "SparseMatrix":
        """Return the same matrix without the zeros that it stores."""
        kept = self.values.nonzero()[:, 0]
        offsets = torch.searchsorted(kept, self.offsets.long()).to(self.offsets.dtype)
        return SparseMatrix(offsets, self.columns[kept], self.values[kept], self.shape)

    def to_scipy(self) -> sparse.csr_array:
        parts = (self.values, self.columns, self.offsets)
        return sparse.csr_array(tuple(part.cpu().numpy() for part in parts), shape=self.shape)

    def to_dense(self) -> Tensor:
        dense = self.values.new_zeros(self.shape)
        dense[self.spread(torch.arange(self.shape[0], device=dense.device)), self.columns] = (
            self.values
        )
        return dense

    def with_values(self, values: Tensor) -> "SparseMatrix":
        return replace(self, values=values)

    def spread(self, per_row: Tensor) -> Tensor:
        """Repeat each row's entry of `per_row` once for each value that the row stores."""
        return per_row.repeat_interleave(self.offsets.diff(), output_size=len(self.values))

    def row_sums(self) -> Tensor:
        return (self @ self.values.new_ones(self.shape[1], 1))[:, 0]

    @cached_property
    def T(self) -> "SparseMatrix":
        if self.values.device.type == "cpu":  # scipy counts the columns where torch must sort them
            return SparseMatrix.from_scipy(self.to_scipy().T, self.values.device)
        return self._transposed_by_sorting()

    def _transposed_by_sorting(self) -> "SparseMatrix":
        (height, width), (columns, order) = self.shape, self.columns.sort(stable=True)
        numbers = torch.arange(max(height, width + 1), dtype=columns.dtype, device=columns.device)
        offsets = torch.searchsorted(columns, numbers[: width + 1]).to(columns.dtype)
        rows = self.spread(numbers[:height])
        return SparseMatrix(offsets, rows[order], self.values[order], (width, height))

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.device.type != "cpu":
            return self._times(dense)
        return torch.cat([self._times(strip) for strip in dense.split(_STRIP_WIDTH, 1)], 1)

    def _times(self, dense: Tensor) -> Tensor:
        # On a CPU this is six times as fast as torch.sparse.mm.
        return torch.nn.functional.embedding_bag(
            self.columns,
            dense.contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Count how often each (row, column) occurs."""
    return sparse.coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape=shape).tocsr()


def truncated_svd(
    matrix: SparseMatrix, rank: int, seed: int = 0, power_steps: int = 3, spare: int = 40
) -> tuple[Tensor, Tensor, Tensor]:
    """Return U, S and V such that `matrix` is close to `U * S @ V.T`.

    This is the randomised method of Halko, Martinsson and Tropp (2011).
    """
    width = min(rank + spare, *matrix.shape)
    # Drawn on the CPU, so that a seed means the same on every device.
    probes = torch.randn(matrix.shape[1], width, generator=torch.Generator().manual_seed(seed))
    basis = torch.linalg.qr(matrix @ probes.to(matrix.values)).Q
    for _ in range(power_steps):
        basis = torch.linalg.qr(matrix @ torch.linalg.qr(matrix.T @ basis).Q).Q
    right, strengths, rotation = torch.linalg.svd(matrix.T @ basis, full_matrices=False)
    left = basis @ rotation.T
    signs = torch.where(right.sum(0) < 0, -1, 1)
    return (left * signs)[:, :rank], strengths[:rank], (right * signs)[:, :rank]
