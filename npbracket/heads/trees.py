"""The best dependency tree under scores for single arcs, found exactly.

`arcs[h, d]` scores word h as the head of word d, and `arcs[d, d]` scores d as the root.
A tree has one root, and is given as each word's head.
"""

import numpy as np

from npbracket.datasets.conllu import ROOT

_FIRST, _LAST = 0, 1  # the end of a span at which its head stands


def best_trees(arcs: np.ndarray, projective: bool) -> list[list[int]]:
    """Find each sentence's best tree. `arcs` is (sentences, words, words), and finite."""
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
