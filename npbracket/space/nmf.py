"""Non-negative matrix factorisation and projection onto its basis.

A CPU solves for one component at a time (HALS), which takes the least arithmetic. A GPU would idle
between such small steps, so it updates the whole factor at once. `whole_matrix` forces either way.
Factors are held as (components, items), so that the component being updated is contiguous.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from npbracket.common.progress import progress
from npbracket.common.tensors import unit
from npbracket.space.sparse_matrix import SparseMatrix, truncated_svd

Product = Callable[[Tensor], Tensor]
Update = Callable[[Tensor, Tensor, Tensor, int], Tensor]

_BLOCK = 32
_MOMENTUM = 0.6
_TINY = 1e-12
_STEPS_PER_SWEEP = 4
_RELAXATION = 0.85


def fit_basis(
    matrix: SparseMatrix,
    rank: int,
    seed: int = 0,
    iterations: int = 30,
    exact_iterations: int = 2,
    whole_matrix: bool | None = None,
) -> Tensor:
    """Find H, (rank, columns) with rows of unit length, such that `matrix` is close to W H.

    Most iterations factorise a truncated SVD in the matrix's place, at a fifth of the cost.
    """
    update = _choose_update(matrix.values.device, whole_matrix)
    left, strengths, right = truncated_svd(matrix, rank + rank // 3, seed, power_steps=2, spare=0)
    left, right = left * strengths.sqrt(), right * strengths.sqrt()
    factors = _initial_factors(left[:, :rank].T, right[:, :rank].T)
    factors = _alternate(
        *factors, lambda h: h @ right @ left.T, lambda w: w @ left @ right.T, iterations, update
    )
    _, basis = _alternate(
        *factors, lambda h: (matrix @ h.T).T, lambda w: (matrix.T @ w.T).T, exact_iterations, update
    )
    return unit(basis)


def project(
    products: Tensor, basis: Tensor, sweeps: int = 12, whole_matrix: bool | None = None
) -> Tensor:
    """Find the non-negative W that brings W H closest to X, given `products`, which is X Hᵀ."""
    gram, targets = basis @ basis.T, products.T.contiguous()
    ridge = 1e-3 * torch.eye(len(gram), device=gram.device)
    weights = (torch.linalg.inv_ex(gram + ridge).inverse @ targets).clamp_(min=0)
    return _choose_update(gram.device, whole_matrix)(weights, targets, gram, sweeps).T


def _choose_update(device: torch.device, whole_matrix: bool | None) -> Update:
    is_whole = device.type != "cpu" if whole_matrix is None else whole_matrix
    return _update_whole if is_whole else _update_by_components


def _initial_factors(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """Keep the weightier sign of each singular pair (NNDSVD; Boutsidis and Gallopoulos 2008)."""

    def weight(sign: int) -> Tensor:
        return (sign * left).relu().norm(dim=1) * (sign * right).relu().norm(dim=1)

    signs = torch.where(weight(1) >= weight(-1), 1, -1)[:, None]
    return (signs * left).relu().contiguous(), (signs * right).relu().contiguous()


def _alternate(
    rows: Tensor,
    columns: Tensor,
    row_targets: Product,
    column_targets: Product,
    iterations: int,
    update: Update,
) -> tuple[Tensor, Tensor]:
    """Update each factor in turn, overshooting as in Ang and Gillis (2019)."""
    for iteration in progress(range(iterations), "Factorising"):
        momentum = _MOMENTUM if 0 < iteration < iterations - 1 else 0
        updated = update(rows, row_targets(columns), columns @ columns.T, 1)
        rows.lerp_(updated, 1 + momentum).clamp_(min=0)
        updated = update(columns, column_targets(rows), rows @ rows.T, 1)
        columns.lerp_(updated, 1 + momentum).clamp_(min=0)
    return rows, columns


def _update_whole(factor: Tensor, targets: Tensor, gram: Tensor, sweeps: int) -> Tensor:
    """Move towards the non-negative solution of `gram @ factor = targets` by relaxed ADMM.

    One matrix holds the whole state: its positive part is the factor, and its negative part the
    multipliers of the constraints. A step is then one product with the state's absolute values.
    """
    shifts = gram.diagonal().clamp(min=_TINY)
    inverse = torch.linalg.inv_ex(gram + shifts.diag()).inverse * (2 * _RELAXATION)
    constant, mixing = inverse @ targets, inverse * shifts
    mixing.diagonal().sub_(_RELAXATION)
    gradient = torch.addmm(targets, gram, factor, beta=-1).div_(shifts[:, None])
    state = torch.where(factor > 0, factor, gradient.relu_().neg_())
    for _ in range(sweeps * _STEPS_PER_SWEEP):
        state = torch.addmm(state, mixing, state.abs(), beta=1 - _RELAXATION).add_(constant)
    return state.relu_()


def _update_by_components(factor: Tensor, targets: Tensor, gram: Tensor, sweeps: int) -> Tensor:
    updated, targets = factor.clone(), targets.contiguous()
    for _ in range(sweeps):
        _sweep(updated, targets, gram)
    return updated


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
