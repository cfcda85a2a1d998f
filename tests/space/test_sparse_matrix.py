import numpy as np
import pytest
from scipy import sparse

from npbracket.common.tensors import CPU
from npbracket.space.sparse_matrix import SparseMatrix

DENSE = np.array([[0, 2, 0, 0], [0, 0, 0, 0], [1, 3, 0, 0], [0, 1, 4, 0], [0, 0, 0, 0]])


def matrix_of(dense):
    return SparseMatrix.from_scipy(sparse.csr_array(dense), CPU)


@pytest.mark.parametrize("dense", [DENSE, DENSE.T, 0 * DENSE])
def test_the_transpose_for_gpus_is_numpys(dense):
    assert (matrix_of(dense)._transposed_by_sorting().to_scipy().toarray() == dense.T).all()


def test_blocks_stack_and_drop_their_zeros():
    blocks = [matrix_of(part) for part in np.split(DENSE, [1, 2, 2])]
    stacked = SparseMatrix.stack([b.with_values(b.values - 1).without_zeros() for b in blocks])
    assert (stacked.to_scipy().toarray() == (DENSE - 1).clip(0)).all()
    assert stacked.values.tolist() == [1, 2, 3]
