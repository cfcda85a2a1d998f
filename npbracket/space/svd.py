"""Randomised truncated SVD (Halko, Martinsson and Tropp 2011)."""

import torch
from torch import Tensor

from npbracket.space.sparse_matrix import SparseMatrix


def truncated_svd(
    matrix: SparseMatrix, rank: int, seed: int = 0, power_steps: int = 3, spare: int = 40
) -> tuple[Tensor, Tensor, Tensor]:
    """Return U, S and V such that `matrix` is close to `U * S @ V.T`."""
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
