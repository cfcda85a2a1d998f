"""A sparse matrix on a device, for multiplying with dense ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from scipy import sparse
from torch import Tensor

_STRIP_WIDTH = 48  # so that a strip of the dense matrix stays in the processor's cache


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Compressed rows: row i has `values[offsets[i]:offsets[i + 1]]` in those `columns`."""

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
        """Each stored value's entry of `per_row`."""
        return per_row.repeat_interleave(self.offsets.diff(), output_size=len(self.values))

    def row_sums(self) -> Tensor:
        return (self @ self.values.new_ones(self.shape[1], 1))[:, 0]

    @cached_property
    def T(self) -> "SparseMatrix":
        return SparseMatrix.from_scipy(self.to_scipy().T, self.values.device)

    def __matmul__(self, dense: Tensor) -> Tensor:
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
