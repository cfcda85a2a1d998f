import numpy as np
import pytest
import torch
from scipy import sparse

from npbracket.common.tensors import CPU
from npbracket.space.sparse_matrix import SparseMatrix, truncated_svd


def on_cpu(dense):
    return SparseMatrix.from_scipy(sparse.csr_array(dense), CPU)


@pytest.mark.parametrize(("shape", "width"), [((30, 20), 1), ((2500, 90), 150), ((0, 4), 3)])
def test_sparse_products_match_dense_ones(shape, width):
    random = np.random.default_rng(0)
    dense = random.random(shape) * (random.random(shape) < 0.05)
    matrix = on_cpu(dense)
    right, left = (random.random((size, width), np.float32) for size in shape[::-1])
    np.testing.assert_allclose(matrix.to_dense(), dense, atol=1e-6)
    np.testing.assert_allclose(matrix.row_sums(), dense.sum(1), atol=1e-4)
    np.testing.assert_allclose(matrix @ torch.tensor(right), dense @ right, atol=1e-4)
    np.testing.assert_allclose(matrix.T @ torch.tensor(left), dense.T @ left, atol=1e-4)


@pytest.mark.parametrize("shape", [(200, 120), (120, 200), (8, 30)])
def test_svd_matches_numpy(shape):
    random = np.random.default_rng(0)
    left, _, right = np.linalg.svd(random.normal(size=shape), full_matrices=False)
    strengths = 1 / np.arange(1, min(shape) + 1)
    dense = left * strengths @ right
    u, s, v = truncated_svd(on_cpu(dense), 8)
    np.testing.assert_allclose(s, np.linalg.svd(dense).S[:8], rtol=1e-4)
    np.testing.assert_allclose(u * s @ v.T, left[:, :8] * strengths[:8] @ right[:8], atol=1e-4)
    np.testing.assert_allclose(v.T @ v, np.eye(8), atol=1e-5)


def test_a_rank_past_the_matrixs_own_adds_only_zeros():
    dense = np.outer([1, 2, 0, 2], [3, 0, 4])
    u, s, v = truncated_svd(on_cpu(dense), 3)
    np.testing.assert_allclose(s, [15, 0, 0], atol=1e-5)
    np.testing.assert_allclose(u * s @ v.T, dense, atol=1e-5)
