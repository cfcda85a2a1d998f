import numpy as np
import pytest
import torch
from scipy import optimize, sparse
from sklearn.decomposition import NMF

from npbracket.common.tensors import CPU, unit
from npbracket.space import nmf
from npbracket.space.sparse_matrix import SparseMatrix

RANK = 70  # more than one block of components


def sparse_factor(rows, columns, seed):
    random = np.random.default_rng(seed)
    return random.random((rows, columns), np.float32) * (random.random((rows, columns)) < 0.1)


def factorise(dense, rank, device=CPU, seed=0, whole_matrix=None):
    matrix = SparseMatrix.from_scipy(sparse.csr_array(dense), device)
    basis = nmf.fit_basis(matrix, rank, seed, whole_matrix=whole_matrix)
    weights = nmf.project(matrix @ basis.T, basis, whole_matrix=whole_matrix)
    return weights.cpu().numpy(), basis.cpu().numpy()


@pytest.fixture(scope="module")
def planted():
    return sparse_factor(400, RANK, 0) @ sparse_factor(RANK, 300, 1)


@pytest.fixture(scope="module")
def noisy(planted):
    return planted + sparse_factor(400, 300, 2) / 2


@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_the_error_is_as_low_as_scikit_learns(noisy):
    weights, basis = factorise(noisy, RANK)
    expected = NMF(RANK, random_state=0).fit(noisy).reconstruction_err_
    assert np.linalg.norm(noisy - weights @ basis) < 1.02 * expected
    assert min(weights.min(), basis.min()) >= 0
    np.testing.assert_allclose(np.linalg.norm(basis, axis=1), 1, atol=1e-5)


def test_the_whole_matrix_update_is_as_accurate(noisy):
    by_components, whole = (
        np.linalg.norm(noisy - np.matmul(*factorise(noisy, RANK, whole_matrix=choice)))
        for choice in (False, True)
    )
    assert whole < 1.005 * by_components


def test_planted_components_are_recovered(planted):
    cosines = (
        unit(torch.tensor(sparse_factor(RANK, 300, 1))).numpy() @ factorise(planted, RANK)[1].T
    )
    assert np.median(cosines.max(1)) > 0.99


def test_a_seed_gives_the_same_basis(noisy):
    assert np.array_equal(factorise(noisy, 10, seed=3)[1], factorise(noisy, 10, seed=3)[1])


@pytest.mark.parametrize("whole_matrix", [False, True])
def test_projection_matches_scipys_nnls(noisy, whole_matrix):
    basis, rows = unit(torch.tensor(sparse_factor(RANK, 300, 1))), noisy[:40]
    expected = [optimize.nnls(basis.T.numpy(), row)[0] for row in rows]
    np.testing.assert_allclose(
        nmf.project(torch.tensor(rows) @ basis.T, basis, whole_matrix=whole_matrix),
        expected,
        atol=1e-3,
    )


@pytest.mark.parametrize("dense", [np.zeros((5, 4)), np.outer([1, 2, 0, 2, 1], [3, 0, 4, 1])])
@pytest.mark.parametrize("whole_matrix", [False, True])
def test_more_components_than_the_matrix_needs(dense, whole_matrix):
    weights, basis = factorise(dense, 4, whole_matrix=whole_matrix)
    np.testing.assert_allclose(weights @ basis, dense, atol=0.02, rtol=0.005)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_reaches_the_cpus_error(noisy):
    cpu, cuda = (np.matmul(*factorise(noisy, RANK, torch.device(d))) for d in ("cpu", "cuda"))
    assert np.linalg.norm(noisy - cuda) == pytest.approx(np.linalg.norm(noisy - cpu), rel=0.01)
