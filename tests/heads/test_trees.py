from itertools import combinations, product

import numpy as np
import pytest

from npbracket.common.limits import MAX_SENTENCE_WORDS
from npbracket.errors import NpbracketError
from npbracket.heads.induction import ArcWeights, best_trees, induce, ordered_pairs


def is_tree(heads):
    ancestors = list(heads)
    for _ in heads:
        ancestors = [-1 if word == -1 else heads[word] for word in ancestors]
    return heads.count(-1) == 1 and set(ancestors) == {-1}


def is_projective(heads):
    spans = sorted(sorted(arc) for arc in enumerate(heads))
    return not any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))


def total(arcs, heads):
    return sum(arcs[word if head == -1 else head, word] for word, head in enumerate(heads))


@pytest.mark.parametrize("projective", [True, False])
@pytest.mark.parametrize("length", range(1, 6))
def test_trees_match_brute_force(length, projective):
    trees = [
        heads
        for heads in product(range(-1, length), repeat=length)
        if is_tree(heads) and (is_projective(heads) or not projective)
    ]
    assert len(trees) == ([1, 2, 7, 30, 143][length - 1] if projective else length ** (length - 1))
    random = np.random.default_rng(length)
    shape = (25, length, length)
    # Small whole numbers give many ties.
    batch = np.concatenate([random.normal(size=shape), random.integers(0, 3, shape)])
    for arcs, heads in zip(batch, best_trees(batch, projective), strict=True):
        assert tuple(heads) in trees
        assert total(arcs, heads) == pytest.approx(max(total(arcs, tree) for tree in trees))


@pytest.mark.parametrize("projective", [True, False])
def test_the_longest_sentence_gets_a_tree(projective):
    arcs = np.random.default_rng(0).normal(size=(MAX_SENTENCE_WORDS, MAX_SENTENCE_WORDS))
    assert is_tree(best_trees((arcs + arcs.T)[None], projective)[0])


def test_scores_reach_their_own_sentence_and_pair():
    sentences = [["the", "dog", "barks"], ["go"], ["eat", "fish"], ["dog", "eat", "fish"]]
    rank = {"the": 0, "dog": 1, "fish": 1, "barks": 2, "eat": 2}
    scores = [rank[a] - rank[b] for a, b in zip(*ordered_pairs(sentences), strict=True)]
    trees = induce([3, 1, 2, 3], np.sign(scores), ArcWeights(5, 1), projective=True)
    assert trees == [[1, 2, -1], [-1], [-1, 0], [1, -1, 1]]


@pytest.mark.parametrize("length", [0, MAX_SENTENCE_WORDS + 1])
def test_absurd_lengths_are_refused(length):
    with pytest.raises(NpbracketError, match="Give 1 to"):
        ordered_pairs([["word"] * length])


@pytest.mark.parametrize(("row", "tree"), [(0, [2, 2, -1]), (1, [-1, 0, 0]), (2, [1, -1, 1])])
def test_priors_reach_their_own_word_and_role(row, tree):
    priors = np.zeros((3, 4))
    priors[row, 1 + tree.index(-1)] = 9
    assert induce([1, 3], np.zeros(3), ArcWeights(1, 1), True, priors) == [[-1], tree]
