"""From scores for pairs of words to a dependency tree for each sentence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from npbracket.errors import NpbracketError
from npbracket.heads.trees import best_trees
from npbracket.limits import MAX_SENTENCE_WORDS
from npbracket.progress import progress


class ArcWeights(NamedTuple):
    """`HeadSettings` describes them."""

    sharpness: float
    distance: float


def ordered_pairs(sentences: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """Every two words of each sentence, as firsts and seconds, in the order `induce` expects."""
    for words in sentences:
        if not 1 <= len(words) <= MAX_SENTENCE_WORDS:
            raise NpbracketError(
                f"A sentence has {len(words):,} words. Give 1 to {MAX_SENTENCE_WORDS} at a time."
            )
    firsts = [word for words in sentences for n, word in enumerate(words, 1) for _ in words[n:]]
    seconds = [word for words in sentences for n in range(1, len(words)) for word in words[n:]]
    return firsts, seconds


def induce(
    lengths: Sequence[int], head_scores: np.ndarray, weights: ArcWeights, projective: bool
) -> list[list[int]]:
    """Each sentence's heads. `head_scores` has a value for each of `ordered_pairs`."""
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
        trees.update(zip(numbers, best_trees(arcs, projective), strict=True))
    return [trees[number] for number in range(len(lengths))]
