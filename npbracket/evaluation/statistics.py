"""Intervals and paired tests over which phrases each model got right."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

_CALIBRATION_BINS = 10


def bootstrap_interval(is_correct: np.ndarray) -> tuple[float, float]:
    """Return the 95% bootstrap interval of an accuracy, for which resampling is binomial."""
    low, high = stats.binom.interval(0.95, len(is_correct), is_correct.mean())
    return float(low / len(is_correct)), float(high / len(is_correct))


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """Return the exact two-sided p value of McNemar's test, given which phrases each got right."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def paired_t(first: np.ndarray, second: np.ndarray, folds: np.ndarray) -> float:
    """Return the p value of the paper's two-sided paired t-test over the folds' accuracies."""
    gains = np.array(
        [np.mean(first[folds == f] * 1 - second[folds == f]) for f in np.unique(folds)]
    )
    if np.ptp(gains) < 1e-12:
        return float(not gains.any())
    return float(stats.ttest_1samp(gains, 0).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p values corrected for making all of these comparisons."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)[np.argsort(order)].tolist()


def calibration_error(is_correct: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = (probabilities * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, is_correct - probabilities)).sum() / max(1, len(bins)))
