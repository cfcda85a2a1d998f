import os
from math import log
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse

from npbracket.common.tensors import CPU
from npbracket.space.sparse_matrix import SparseMatrix
from npbracket.space.weighting import weigh

DISSECT = Path(os.environ.get("NPBRACKET_DATA", ""), "dissect")
# Rows sum to 4, 6 and 0, columns to 4, 6 and 0, and all to 10.
COUNTS = np.array([[3, 1, 0], [1, 5, 0], [0, 0, 0]])
PPMI = np.array([[log(30 / 16), 0, 0], [0, log(50 / 36), 0], [0, 0, 0]])


def weighted(counts, weighting, word_counts):
    matrix = SparseMatrix.from_scipy(sparse.csr_array(counts), CPU)
    return weigh(matrix, weighting, torch.tensor(word_counts.sum(0)).double()).to_dense().numpy()


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [
        ("raw", COUNTS),
        ("log", [[log(3), 0, 0], [0, log(5), 0], [0, 0, 0]]),
        ("ppmi", PPMI),
        ("plmi", COUNTS * PPMI),
    ],
)
def test_weights_worked_by_hand(weighting, expected):
    np.testing.assert_allclose(weighted(COUNTS, weighting, COUNTS), expected, atol=1e-6)


def test_a_phrase_has_its_own_row_sum_and_the_words_column_sums():
    found = weighted(np.array([[3, 1, 1]]), "ppmi", COUNTS)
    np.testing.assert_allclose(found, [[log(3 * 10 / (5 * 4)), 0, 0]], atol=1e-6)


def read_counts(name):
    rows, columns = ((DISSECT / f"{name}.{axis}").read_text().split() for axis in ("rows", "cols"))
    counts = np.zeros((len(rows), len(columns)))
    for row, column, count in np.loadtxt(DISSECT / f"{name}.sm", str):
        counts[rows.index(row), columns.index(column)] = float(count)
    return counts


@pytest.mark.skipif(not os.environ.get("NPBRACKET_DATA"), reason="no NPBRACKET_DATA")
@pytest.mark.parametrize("weighting", ["ppmi", "plmi"])
@pytest.mark.parametrize("prefix", ["", "phrase-"])
def test_weights_match_dissect(weighting, prefix):
    expected = np.loadtxt(DISSECT / f"{prefix}{weighting}.dm", str)[:, 1:].astype(float)
    found = weighted(read_counts(f"{prefix}counts"), weighting, read_counts("counts"))
    np.testing.assert_allclose(found, expected, atol=1e-4)
