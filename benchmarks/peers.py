"""What one would write with scikit-learn and numpy in place of each stage."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.decomposition import non_negative_factorization
from sklearn.feature_extraction.text import CountVectorizer
from xopen import xopen

from npbracket.common.reading import list_files

_SENTENCE_END = re.compile(r"[.!?] (?=[^a-z])")
_ITERATIONS_BETWEEN_CHECKS = 4
_MOST_ITERATIONS = 200  # scikit-learn's default


def count_cooccurrences(corpus: Path, words: int, contexts: int) -> sparse.spmatrix:
    """Count how often the commonest words that are not stop words share a sentence."""

    def sentences() -> Iterator[str]:
        for path in list_files(corpus):
            with xopen(path, "rt", encoding="utf-8", threads=0) as lines:
                for line in lines:
                    yield from _SENTENCE_END.split(line)

    vectorizer = CountVectorizer(stop_words="english", max_features=words, dtype=np.int32)
    matrix = vectorizer.fit_transform(sentences())
    return matrix.T @ matrix[:, np.argsort(-matrix.sum(0).A1)[:contexts]]


def relative_error(matrix: np.ndarray, weights: np.ndarray, basis: np.ndarray) -> float:
    """Compute ‖X − WH‖ / ‖X‖, a few rows at a time."""
    parts = [slice(start, start + 500) for start in range(0, len(matrix), 500)]
    missed = sum(float(np.square(matrix[rows] - weights[rows] @ basis).sum()) for rows in parts)
    return (missed / sum(float(np.square(matrix[rows]).sum()) for rows in parts)) ** 0.5


def factorise_until(matrix: np.ndarray, rank: int, error: float) -> tuple[float, int, float]:
    """Run scikit-learn's NMF until it reaches `error`. Return its seconds, iterations and error.

    The clock stops while the error is checked, and the time is interpolated between two checks.
    """
    weights = basis = None
    seconds, errors, iterations = [0.0], [1.0], 0
    while errors[-1] > error and iterations < _MOST_ITERATIONS:
        started = time.perf_counter()
        weights, basis, done = non_negative_factorization(
            matrix,
            weights,
            basis,
            rank,
            init="custom" if iterations else None,
            max_iter=_ITERATIONS_BETWEEN_CHECKS,
            tol=0,
            random_state=0,
        )
        seconds.append(seconds[-1] + time.perf_counter() - started)
        errors.append(relative_error(matrix, weights, basis))
        iterations += done
    return float(np.interp(error, errors[::-1], seconds[::-1])), iterations, errors[-1]


def solve_ridge(inputs: np.ndarray, outputs: np.ndarray, ridge: float) -> np.ndarray:
    penalty = ridge * np.eye(inputs.shape[1], dtype=inputs.dtype)
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ outputs)


def fit_each_modifier(
    modifiers: np.ndarray, heads: np.ndarray, observed: np.ndarray, ridge: float, min_phrases: int
) -> dict[int, np.ndarray]:
    matrices = {}
    for modifier in np.unique(modifiers):
        own = modifiers == modifier
        if own.sum() >= min_phrases:
            matrices[modifier] = solve_ridge(heads[own], observed[own], ridge)
    return matrices


def fit_phrase_by_phrase(inputs: np.ndarray, outputs: np.ndarray, ridge: float) -> np.ndarray:
    gram = ridge * np.eye(inputs.shape[1], dtype=inputs.dtype)
    moments = np.zeros((inputs.shape[1], outputs.shape[1]), inputs.dtype)
    for pair, observed in zip(inputs, outputs, strict=True):
        gram += np.outer(pair, pair)
        moments += np.outer(pair, observed)
    return np.linalg.solve(gram, moments)


def density_of_each(phrases: np.ndarray, words: np.ndarray, count: int) -> np.ndarray:
    return np.array([np.partition(words @ phrase, -count)[-count:].mean() for phrase in phrases])
