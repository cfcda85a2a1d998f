import numpy as np
import pytest
from scipy.special import expit

from npbracket.bracketing.features.triples import decisions
from npbracket.bracketing.paper.chart import best_trees
from npbracket.language.tree import LEFT, RIGHT, is_binary, spans, tree_decisions


def all_trees(start, end):
    if end - start == 1:
        return [start]
    return [
        (left, right)
        for split in range(start + 1, end)
        for left in all_trees(start, split)
        for right in all_trees(split, end)
    ]


def test_a_tree_makes_a_decision_for_each_inner_constituent():
    assert tree_decisions(LEFT) == {(0, 1, 2, 3): True}
    assert tree_decisions(RIGHT) == {(0, 1, 2, 3): False}
    assert tree_decisions(((0, 1), (2, 3))) == {(0, 1, 2, 4): True, (0, 2, 3, 4): False}
    assert is_binary(LEFT) and not is_binary((0, (1, 2, 3)))


def test_three_words_get_the_probability_of_their_one_decision():
    ((first, second),) = best_trees(np.log([[4.0]]), 3, count=5)
    assert (first, second) == ((LEFT, pytest.approx(0.8)), (RIGHT, pytest.approx(0.2)))


@pytest.mark.parametrize("length", range(1, 8))
@pytest.mark.parametrize("count", [1, 3, 200])
def test_the_chart_agrees_with_brute_force(length, count):
    random, numbers, trees = np.random.default_rng(length), decisions(length), all_trees(0, length)
    logits = random.normal(0, 2, (3, len(numbers)))
    bonuses = random.normal(size=(3, length + 1, length + 1))
    for row, found in enumerate(best_trees(logits, length, count, bonuses)):
        chances = expit(logits[row])
        weights = np.ones(len(trees))
        for n, tree in enumerate(trees):
            for bounds, is_left in tree_decisions(tree).items():
                weights[n] *= chances[numbers[bounds]] if is_left else 1 - chances[numbers[bounds]]
            weights[n] *= np.exp(sum(bonuses[row][span] for span in spans(tree)))
        order = np.argsort(-weights)[:count]
        assert [tree for tree, _ in found] == [trees[n] for n in order]
        assert [chance for _, chance in found] == pytest.approx(weights[order] / weights.sum())


def test_sure_decisions_give_their_tree_at_the_longest_length():
    tree = (((0, 1), (2, (3, 4))), ((5, (6, 7)), (((8, 9), 10), 11)))
    made = tree_decisions(tree)
    logits = np.array([[-1e4 if not made.get(b) else 1e4 for b in decisions(12)]])
    logits[0, [n for bounds, n in decisions(12).items() if bounds not in made]] = 0
    ((found, probability),) = best_trees(logits, 12)[0]
    assert found == tree
    assert 0 < probability <= 1
