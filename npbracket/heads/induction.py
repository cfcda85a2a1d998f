"""From scores for pairs of words to a dependency tree for each sentence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from npbracket.common.limits import MAX_SENTENCE_WORDS
from npbracket.common.progress import progress
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError

_FIRST, _LAST = 0, 1  # the end of a span at which its head stands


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


def best_trees(arcs: np.ndarray, projective: bool) -> list[list[int]]:
    """Find each sentence's best tree. `arcs` is (sentences, words, words), and finite.

    `arcs[n, h, d]` scores word h as the head of word d, and `arcs[n, d, d]` scores d as the root.
    A tree has one root, and is given as each word's head.
    """
    return _projective_trees(arcs) if projective else [_any_tree(scores) for scores in arcs]


def _projective_trees(arcs: np.ndarray) -> list[list[int]]:
    """Run Eisner's (1996) algorithm on all sentences and all spans of one width at once."""
    count, length, _ = arcs.shape
    # A closed span has all its head's dependents on that side; an open one joins its two ends.
    closed, opened = np.zeros((2, 2, count, length, length))
    closed_cuts = np.zeros(closed.shape, np.int32)
    open_cuts = np.zeros(arcs.shape, np.int32)
    for width in range(1, length):
        first = np.arange(length - width)
        last = first + width
        start, end, cuts = first[:, None], last[:, None], first[:, None] + np.arange(width)
        halves = closed[_FIRST][:, start, cuts] + closed[_LAST][:, cuts + 1, end]
        open_cuts[:, first, last] = first + halves.argmax(2)
        opened[_FIRST][:, first, last] = halves.max(2) + arcs[:, first, last]
        opened[_LAST][:, first, last] = halves.max(2) + arcs[:, last, first]
        for side, options, lowest in (
            (_FIRST, opened[_FIRST][:, start, cuts + 1] + closed[_FIRST][:, cuts + 1, end], 1),
            (_LAST, closed[_LAST][:, start, cuts] + opened[_LAST][:, cuts, end], 0),
        ):
            closed[side][:, first, last] = options.max(2)
            closed_cuts[side][:, first, last] = first + lowest + options.argmax(2)
    roots = (closed[_LAST][:, 0] + closed[_FIRST][:, :, -1] + arcs.diagonal(0, 1, 2)).argmax(1)
    return [_follow_cuts(int(r), closed_cuts[:, n], open_cuts[n]) for n, r in enumerate(roots)]


def _follow_cuts(root: int, closed_cuts: np.ndarray, open_cuts: np.ndarray) -> list[int]:
    heads = [ROOT] * len(open_cuts)
    spans = [(root, 0), (root, len(heads) - 1)]  # closed ones, as (head, far end)
    while spans:
        head, end = spans.pop()
        if head == end:
            continue
        child = int(closed_cuts[_FIRST, head, end] if head < end else closed_cuts[_LAST, end, head])
        heads[child] = head
        left, right = sorted((head, child))
        cut = int(open_cuts[left, right])
        spans += [(child, end), (left, cut), (right, cut + 1)]
    return heads


def _any_tree(arcs: np.ndarray) -> list[int]:
    length = len(arcs)
    graph = np.full((length + 1, length + 1), -np.inf)
    graph[1:, 1:] = arcs
    # Each root costs more than any tree can gain, so the best tree has only one.
    graph[0, 1:] = arcs.diagonal() - (length * np.ptp(arcs) + 1)
    return (_arborescence(graph)[1:] - 1).tolist()


def _arborescence(graph: np.ndarray) -> np.ndarray:
    """Find each node's head in the best tree from node 0 (Chu and Liu 1965; Edmonds 1967)."""
    np.fill_diagonal(graph, -np.inf)
    heads = graph.argmax(0)
    cycle = _find_cycle(heads.tolist())
    if not cycle.size:
        return heads
    rest = np.delete(np.arange(len(graph)), cycle)
    entering = graph[rest][:, cycle] - graph[heads[cycle], cycle]
    leaving = graph[cycle][:, rest]
    # The cycle becomes one node, the last.
    smaller = np.empty((len(rest) + 1, len(rest) + 1))
    smaller[:-1, :-1] = graph[rest][:, rest]
    smaller[:-1, -1], smaller[-1, :-1] = entering.max(1), leaving.max(0)
    chosen = _arborescence(smaller)
    outer, entry = chosen[:-1], chosen[-1]
    heads[rest] = np.where(outer == len(rest), cycle[leaving.argmax(0)], np.append(rest, 0)[outer])
    heads[cycle[entering[entry].argmax()]] = rest[entry]
    return heads


def _find_cycle(heads: list[int]) -> np.ndarray:
    rooted = {0}
    for node in range(1, len(heads)):
        path: list[int] = []
        while node not in rooted:
            if node in path:
                return np.array(path[path.index(node) :])
            path.append(node)
            node = heads[node]
        rooted.update(path)
    return np.empty(0, int)
