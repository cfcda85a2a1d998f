"""From scores for pairs of words to a dependency tree for each sentence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from npbracket.common.limits import MAX_SENTENCE_WORDS
from npbracket.common.progress import progress
from npbracket.errors import NpbracketError
from npbracket.heads.trees import best_trees


class ArcWeights(NamedTuple):
    """An arc scores log σ(`sharpness` × head score), less `distance` × the log of its length."""

    sharpness: float
    distance: float


def check_length(words: Sequence[str]) -> None:
    """Refuse a sentence that is empty, or too long for its tree to be found quickly."""
    if not 1 <= len(words) <= MAX_SENTENCE_WORDS:
        raise NpbracketError(
            f"A sentence has {len(words):,} words. Give 1 to {MAX_SENTENCE_WORDS} at a time."
        )


def ordered_pairs(sentences: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """List every two words of each sentence as firsts and seconds, in `induce`'s order."""
    for words in sentences:
        check_length(words)
    firsts = [word for words in sentences for n, word in enumerate(words, 1) for _ in words[n:]]
    seconds = [word for words in sentences for n in range(1, len(words)) for word in words[n:]]
    return firsts, seconds


def induce(
    lengths: Sequence[int],
    head_scores: np.ndarray,
    weights: ArcWeights,
    projective: bool,
    priors: np.ndarray | None = None,
) -> list[list[int]]:
    """Find each word's head in each sentence, given a score for each of `ordered_pairs`.

    `priors` is (3, all the words): what a word gains as the head of an earlier word, as the head of
    a later word, and as the root.
    """
    first_words = np.cumsum([0, *lengths])
    starts = np.cumsum([0] + [length * (length - 1) // 2 for length in lengths])
    by_length = defaultdict(list)
    for number, length in enumerate(lengths):
        by_length[length].append(number)
    trees: dict[int, list[int]] = {}
    for length, numbers in progress(by_length.items(), "Finding trees"):
        first, second = np.triu_indices(length, 1)
        pairs = starts[numbers][:, None] + np.arange(len(first))
        link = -weights.distance * np.log(second - first)
        arcs = np.zeros((len(numbers), length, length))
        arcs[:, first, second] = link + log_expit(weights.sharpness * head_scores[pairs])
        arcs[:, second, first] = link + log_expit(-weights.sharpness * head_scores[pairs])
        if priors is not None:
            places = np.arange(length)
            of_earlier, of_later, as_root = priors[:, first_words[numbers][:, None] + places]
            arcs[:, first, second] += of_later[:, first]
            arcs[:, second, first] += of_earlier[:, second]
            arcs[:, places, places] = as_root
        trees.update(zip(numbers, best_trees(arcs, projective), strict=True))
    return [trees[number] for number in range(len(lengths))]
