import numpy as np
import pytest
from scipy import stats

from npbracket.evaluation import statistics


def test_the_interval_is_that_of_resampling():
    is_correct = np.arange(400) < 320
    resampled = stats.bootstrap([is_correct * 1.0], np.mean, method="percentile", rng=0)
    interval = statistics.bootstrap_interval(is_correct)
    assert interval == pytest.approx(tuple(resampled.confidence_interval), abs=0.003)


@pytest.mark.parametrize("value", [False, True])
def test_no_variation_gives_no_width(value):
    assert statistics.bootstrap_interval(np.full(9, value)) == (value, value)


def test_mcnemar_counts_only_disagreements():
    first = np.array([1, 1, 1, 1, 1, 0, 1, 1, 0], bool)
    second = np.array([0, 0, 0, 0, 0, 1, 1, 1, 0], bool)
    assert statistics.mcnemar(first, second) == pytest.approx(2 * (1 + 6) / 2**6)
    assert statistics.mcnemar(first, first) == 1


def test_the_t_test_pairs_the_accuracies_of_folds():
    first, second = np.random.default_rng(0).random((2, 9, 30)) < [[[0.8]], [[0.7]]]
    folds, expected = np.arange(1, 10).repeat(30), stats.ttest_rel(first.mean(1), second.mean(1))
    first, second = first.ravel(), second.ravel()
    assert statistics.paired_t(first, second, folds) == pytest.approx(expected.pvalue)
    assert statistics.paired_t(first, first, folds) == 1
    assert statistics.paired_t(folds > 0, folds < 0, folds) == 0


def test_holm_keeps_the_order_of_p_values():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert statistics.holm([0.7, 0.9]) == [1, 1]


def test_calibration_error_weighs_each_bin_by_its_size():
    is_correct, chances = np.array([1, 0, 1, 1], bool), np.array([0.62, 0.68, 0.9, 1.0])
    assert statistics.calibration_error(is_correct, chances) == pytest.approx(0.15 / 2 + 0.05 / 2)
