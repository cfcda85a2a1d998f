"""Evidence about which of two words is the head, as tables over pairs of word classes."""

import numpy as np
from scipy.stats import entropy

from npbracket.heads.settings import SIGNAL_WEIGHTS
from npbracket.heads.text import BOUNDARY, FormStream

_PRIOR_CONTEXTS = 5  # a rare pair's neighbours lean on those of its words


def measure_signals(text: FormStream, clusterings: np.ndarray, class_count: int) -> np.ndarray:
    """Measure every class signal under each clustering.

    The result is (clusterings, signals, first word's class, second word's class).
    """
    trigrams = np.zeros((len(clusterings), class_count, class_count, class_count))
    for ids in text.blocks("Counting class trigrams"):
        # A block ends as the next begins, so its last bigram gets a boundary to follow it.
        ids = np.append(ids, BOUNDARY)
        for counts, classes in zip(trigrams, clusterings, strict=True):
            run = classes.astype(np.int32)[ids]
            keys = (run[:-2] * class_count + run[1:-1]) * class_count + run[2:]
            counts += np.bincount(keys, minlength=counts.size).reshape(counts.shape)
    word_counts = text.bigrams.sum(1)
    signals = [
        class_signals(counts, _log_frequencies(classes, word_counts, class_count))
        for counts, classes in zip(trigrams, clusterings[:, : len(word_counts)], strict=True)
    ]
    return np.array(signals, np.float32)


def class_signals(trigrams: np.ndarray, log_frequencies: np.ndarray) -> np.ndarray:
    """Turn counts of class trigrams into one (first class, second class) table for each signal.

    Each table has mean 0 and variance 1 over the text's adjacent words.
    """
    bigrams = trigrams.sum(2) + 1
    pmi = np.log(bigrams * bigrams.sum() / np.outer(bigrams.sum(1), bigrams.sum(0)))
    signals = {
        "first_opens": pmi[BOUNDARY][:, None],
        "second_opens": pmi[BOUNDARY],
        "second_closes": pmi[:, BOUNDARY],
        "diversity": entropy(bigrams, axis=0)[:, None],
        "frequency": log_frequencies[:, None] - log_frequencies,
        "substitution": _likeness(trigrams, bigrams) - _likeness(trigrams.T, bigrams.T).T,
    }
    tables = np.array([np.broadcast_to(signals[name], pmi.shape) for name in SIGNAL_WEIGHTS])
    shares = bigrams.copy()
    shares[BOUNDARY] = shares[:, BOUNDARY] = 0
    shares /= shares.sum()
    tables -= (shares * tables).sum((1, 2), keepdims=True)
    return tables / np.sqrt((shares * tables**2).sum((1, 2), keepdims=True)).clip(min=1e-6)


def _likeness(trigrams: np.ndarray, bigrams: np.ndarray) -> np.ndarray:
    """Measure how well a can stand for a b, by the overlap of the classes that follow each."""
    after_word = bigrams / bigrams.sum(1, keepdims=True)
    after_pair = trigrams + _PRIOR_CONTEXTS * after_word
    after_pair /= after_pair.sum(2, keepdims=True)
    return np.sqrt(after_pair * after_word[:, None]).sum(2)


def _log_frequencies(classes: np.ndarray, word_counts: np.ndarray, class_count: int) -> np.ndarray:
    """Average the log counts of each class's words, over all their occurrences."""
    totals = np.bincount(classes, word_counts * np.log1p(word_counts), class_count)
    return totals / np.bincount(classes, word_counts, class_count).clip(min=1)
