"""Word classes induced in place of tags, and what each pair of classes shows about its head."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.stats import entropy
from torch import Tensor

from npbracket.common.artifacts import Arrays, pack_strings, unpack_strings
from npbracket.common.progress import progress
from npbracket.common.tensors import unit
from npbracket.heads.settings import SIGNAL_WEIGHTS
from npbracket.heads.text import BOUNDARY, FIRST_WORD, RARE, Forms, FormStream, form_of
from npbracket.space.sparse_matrix import SparseMatrix, tally, truncated_svd

_SEED_WORDS, _SEED_CONTEXTS, _SEED_DIMENSIONS = 3000, 500, 50
_ROUNDS = 15
_SMOOTHING = 0.1
_NAME_SHARE = 0.9  # a form that has a capital this often is spelled as a name
_PRIOR_CONTEXTS = 5  # a rare pair's neighbours lean on those of its words


def shape_of(form: str, is_capitalised: bool) -> str:
    """Sum up a spelling as a capital, a number, a hyphen, or else its last two letters."""
    if is_capitalised:
        return "<capital>"
    return "<number>" if "0" in form else "<hyphen>" if "-" in form else form[-2:]


@dataclass(frozen=True)
class WordClasses:
    """Several clusterings of the same words. Class 0 holds only the sentence boundary."""

    forms: Forms
    shapes: list[str]
    table: np.ndarray
    """(clusterings, forms + shapes): a form's class, then the usual class of each shape."""

    def of(self, tokens: list[str]) -> np.ndarray:
        """Look up each token's class in each clustering, as (clusterings, tokens)."""
        return self.table[:, self.columns(tokens)].astype(np.int64)

    def columns(self, tokens: Sequence[str]) -> np.ndarray:
        """Find each token's column of `table`: that of its form or, if unknown, of its shape."""
        columns = self.forms.ids(tokens)
        for position in np.flatnonzero(columns == RARE):
            token = tokens[int(position)]
            shape = shape_of(form_of(token), token[:1].isupper())
            columns[position] = self._shape_columns.get(shape, RARE)
        return columns

    @cached_property
    def _shape_columns(self) -> dict[str, int]:
        return {shape: n for n, shape in enumerate(self.shapes, len(self.forms))}

    def to_arrays(self) -> Arrays:
        forms, shapes = pack_strings(self.forms.names), pack_strings(self.shapes)
        return {"forms": forms, "shapes": shapes, "table": self.table}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "WordClasses":
        forms, shapes = unpack_strings(arrays["forms"]), unpack_strings(arrays["shapes"])
        if arrays["table"].shape[1] != len(forms) + len(shapes):
            raise ValueError("the words and their classes differ in number")
        return cls(Forms(forms), shapes, arrays["table"])


def induce_classes(
    text: FormStream, class_count: int, clusterings: int, device: torch.device, seed: int
) -> WordClasses:
    """Cluster the words several times over: by k-means on their neighbours, then by refining."""
    from sklearn.cluster import KMeans  # slow to import, and only training needs it

    shapes, shape_ids = _shapes(text)
    word_count = len(text.forms)
    spelled = tally(np.arange(word_count), shape_ids, (word_count, len(shapes)))
    bigrams, spellings = (SparseMatrix.from_scipy(m, device) for m in (text.bigrams, spelled))
    profiles = _profiles(text.bigrams, device, seed)
    importance = np.sqrt(text.bigrams.sum(1)[FIRST_WORD:][: len(profiles)])
    cluster_count = min(class_count - 1, len(np.unique(profiles.round(3), axis=0)))
    table = []
    for number in progress(range(clusterings), "Inducing word classes"):
        kmeans = KMeans(cluster_count, n_init=1, random_state=(seed * clusterings + number) % 2**32)
        clusters = kmeans.fit_predict(profiles, sample_weight=importance)
        members = np.zeros((word_count, class_count), np.float32)
        members[BOUNDARY, BOUNDARY] = 1
        members[FIRST_WORD + np.arange(len(clusters)), clusters + 1] = 1
        refined = _refine(torch.as_tensor(members, device=device), bigrams, spellings)
        by_shape = 1 + (spellings.T @ refined)[:, 1:].argmax(1)
        table.append(torch.cat([refined.argmax(1), by_shape]).cpu().numpy())
    return WordClasses(text.forms, shapes, np.array(table, np.uint8))


def _shapes(text: FormStream) -> tuple[list[str], np.ndarray]:
    """List the distinct shapes, and give the position of each form's shape in that list."""
    is_name = text.capital_counts > _NAME_SHARE * text.bigrams.sum(1)
    shapes, ids = np.unique(list(map(shape_of, text.forms.names, is_name)), return_inverse=True)
    return shapes.tolist(), ids


def _profiles(bigrams: sparse.csr_array, device: torch.device, seed: int) -> np.ndarray:
    """Give each of the commonest words a vector, from the words just before and after it."""
    from sklearn.preprocessing import normalize

    sides = [side[FIRST_WORD:_SEED_WORDS, :_SEED_CONTEXTS] for side in (bigrams.T.tocsr(), bigrams)]
    # Square roots of shares keep the few commonest neighbours from deciding everything.
    shares = sparse.hstack([normalize(side, "l1") for side in sides]).sqrt()
    left, strengths, _ = truncated_svd(
        SparseMatrix.from_scipy(shares, device), _SEED_DIMENSIONS, seed
    )
    return unit(left * strengths).cpu().numpy()


def _refine(members: Tensor, bigrams: SparseMatrix, spellings: SparseMatrix) -> Tensor:
    """Move all words, rare ones too, to the classes that best predict their neighbours and shape.

    `members` is (words, classes), and each row becomes a distribution.
    """

    def log_shares(counts: Tensor) -> Tensor:
        smoothed = counts + _SMOOTHING
        return (smoothed / smoothed.sum(0)).log()

    boundary = members[BOUNDARY].clone()
    for _ in range(_ROUNDS):
        after, before = bigrams @ members, bigrams.T @ members
        transitions = members.T @ after
        fit = after @ log_shares(transitions.T) + before @ log_shares(transitions)
        fit += spellings @ log_shares(spellings.T @ members) + members.sum(0).log()
        fit[:, BOUNDARY] = -torch.inf
        # Denormal numbers would slow every later product several times.
        members = torch.nn.functional.threshold(fit.softmax(1), 1e-12, 0)
        members[BOUNDARY] = boundary
    return members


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
