"""Non-negative matrix factorisation by coordinate descent (HALS), and projection onto its basis.

Factors are held as (components, items), so that the component being updated is contiguous.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from npbracket.progress import progress
from npbracket.space.sparse_matrix import SparseMatrix
from npbracket.space.svd import truncated_svd
from npbracket.tensors import unit

Product = Callable[[Tensor], Tensor]

_BLOCK = 32
_MOMENTUM = 0.6
_TINY = 1e-12


def fit_basis(
    matrix: SparseMatrix, rank: int, seed: int = 0, iterations: int = 30, exact_iterations: int = 2
) -> Tensor:
    """H, (rank, columns) with rows of unit length, such that `matrix` is close to W H.

    Most iterations factorise a truncated SVD in the matrix's place, at a fifth of the cost.
    """
    left, strengths, right = truncated_svd(matrix, rank + rank // 3, seed, power_steps=2, spare=0)
    left, right = left * strengths.sqrt(), right * strengths.sqrt()
    factors = _initial_factors(left[:, :rank].T, right[:, :rank].T)
    factors = _alternate(
        *factors, lambda h: h @ right @ left.T, lambda w: w @ left @ right.T, iterations
    )
    _, basis = _alternate(
        *factors, lambda h: (matrix @ h.T).T, lambda w: (matrix.T @ w.T).T, exact_iterations
    )
    return unit(basis)


def project(products: Tensor, basis: Tensor, sweeps: int = 12) -> Tensor:
    """Non-negative least squares: the W closest to X = W H, given `products`, which is X Hᵀ."""
    gram, targets = basis @ basis.T, products.T.contiguous()
    ridge = 1e-3 * torch.eye(len(gram), device=gram.device)
    weights = (torch.linalg.inv_ex(gram + ridge).inverse @ targets).clamp_(min=0)
    for _ in range(sweeps):
        _sweep(weights, targets, gram)
    return weights.T


def _initial_factors(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """NNDSVD (Boutsidis and Gallopoulos 2008): the weightier sign of each singular pair."""

    def weight(sign: int) -> Tensor:
        return (sign * left).relu().norm(dim=1) * (sign * right).relu().norm(dim=1)

    signs = torch.where(weight(1) >= weight(-1), 1, -1)[:, None]
    return (signs * left).relu().contiguous(), (signs * right).relu().contiguous()


def _alternate(
    rows: Tensor, columns: Tensor, row_targets: Product, column_targets: Product, iterations: int
) -> tuple[Tensor, Tensor]:
    """Update each factor in turn, overshooting as in Ang and Gillis (2019)."""
    for iteration in progress(range(iterations), "Factorising"):
        momentum = _MOMENTUM if 0 < iteration < iterations - 1 else 0
        rows = _step(rows, row_targets(columns), columns @ columns.T, momentum)
        columns = _step(columns, column_targets(rows), rows @ rows.T, momentum)
    return rows, columns


def _step(factor: Tensor, targets: Tensor, gram: Tensor, momentum: float) -> Tensor:
    updated = factor.clone()
    _sweep(updated, targets.contiguous(), gram)
    return factor.lerp_(updated, 1 + momentum).clamp_(min=0)


def _sweep(factor: Tensor, targets: Tensor, gram: Tensor) -> None:
    """Solve for each component in place, given the others.

    One matrix product accounts for all the components outside a block, which leaves only a few
    rows to read for each one inside it.
    """
    scales = 1 / gram.diagonal().clamp(min=_TINY)[:, None]
    outside = (gram * scales).fill_diagonal_(0)
    for start in range(0, len(factor), _BLOCK):
        block = slice(start, start + _BLOCK)
        inside = outside[block, block].clone()
        outside[block, block] = 0
        wanted = (targets[block] * scales[block]).addmm_(outside[block], factor, alpha=-1)
        members = factor[block]
        for member, target, couplings in zip(members, wanted, inside, strict=True):
            torch.clamp(target.addmv_(members.T, couplings, alpha=-1), min=0, out=member)
