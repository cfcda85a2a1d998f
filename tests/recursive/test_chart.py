"""The chart and the losses, against a sum over every tree written out."""

import math

import pytest
import torch
from torch.nn.functional import logsigmoid

from npbracket.bracketing.charts import arcs_of, splits_of, tree_of
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.network import Scores
from npbracket.bracketing.recursive.targets import GoldTargets, TeacherTargets
from npbracket.common.tensors import CPU
from npbracket.language.phrase import Phrase
from npbracket.language.tree import show_tree


def every_tree(start, end):
    """Each binary tree as its set of splits."""
    if end - start == 1:
        return [frozenset()]
    return [
        left | right | {(start, middle, end)}
        for middle in range(start + 1, end)
        for left in every_tree(start, middle)
        for right in every_tree(middle, end)
    ]


def random_scores(chart, seed=0):
    return torch.randn(len(chart.splits), 1, generator=torch.Generator().manual_seed(seed))


def probabilities(chart, scores):
    weights = {
        tree: math.exp(sum(scores[chart.numbers[split], 0] for split in tree))
        for tree in every_tree(0, chart.length)
    }
    return {tree: weight / sum(weights.values()) for tree, weight in weights.items()}


@pytest.mark.parametrize(("length", "count"), [(2, 3), (3, 1), (5, 20), (6, 7), (9, 4)])
def test_the_best_trees_are_exact(length, count):
    chart = chart_of(length, CPU)
    scores = random_scores(chart)
    expected = sorted(probabilities(chart, scores).items(), key=lambda item: -item[1])[:count]
    codes, chances = (values[0].tolist() for values in chart.best(scores, count))
    assert [{*splits_of(c, length)} for c in codes[: len(expected)]] == [t for t, _ in expected]
    assert chances == pytest.approx([chance for _, chance in expected], abs=1e-5)


@pytest.mark.parametrize("length", [5, 9])
def test_a_splits_marginal_sums_the_trees_that_have_it(length):
    chart = chart_of(length, CPU)
    trees = probabilities(chart, scores := random_scores(chart))
    expected = [sum(p for tree, p in trees.items() if split in tree) for split in chart.splits]
    assert chart.marginals(scores)[:, 0].tolist() == pytest.approx(expected, abs=1e-5)


def test_a_coordination_has_one_analysis_for_each_reading():
    words = ["old", "men", "and", "young", "women"]
    chart, flags = chart_of(5, CPU), tuple(word == "and" for word in words)
    codes, chances = chart.best(
        chart.conjunction_penalties(torch.tensor(flags).float()[:, None]), 14
    )
    shown = [show_tree(tree_of(code, flags), words) for code in codes[chances > 0].tolist()]
    assert sorted(shown) == [
        "(((old men) and young) women)",
        "((old (men and young)) women)",
        "((old men) and (young women))",
        "(old ((men and young) women))",
        "(old (men and (young women)))",
    ]


def test_heads_follow_the_side_that_each_split_chooses():
    chart = chart_of(4, CPU)  # cup (of (hot tea))
    scores = torch.tensor([[5.0 * (end == 4)] for _, _, end in chart.splits])
    scores += torch.tensor([[5.0 * (middle - start == 1)] for start, middle, _ in chart.splits])
    assert arcs_of(chart.best(scores, 1)[0].item(), (False, False, True)) == (-1, 3, 3, 0)


def test_the_loss_counts_every_tree_that_has_the_gold_spans_as_right():
    chart = chart_of(5, CPU)
    trees = probabilities(chart, scores := random_scores(chart))
    phrase = Phrase(tuple("abcde"), frozenset({(1, 4)}))
    right = sum(p for tree, p in trees.items() if any((s, e) == (1, 4) for s, _, e in tree))
    loss = GoldTargets.of([phrase], chart).loss(Scores(scores, random_scores(chart, 1)), chart)
    assert loss.item() == pytest.approx(-math.log(right), abs=1e-5)


def test_the_loss_also_asks_for_the_gold_heads():
    chart = chart_of(3, CPU)
    scores, heads = random_scores(chart), random_scores(chart, 1)
    phrase = Phrase(("Windows", "95", "users"), frozenset({(0, 2)}), arcs=(2, 0, -1))
    inner, outer = (0, 1, 2), (0, 2, 3)
    expected = math.log(probabilities(chart, scores)[frozenset([inner, outer])])
    expected += logsigmoid(heads[chart.numbers[inner]]) + logsigmoid(-heads[chart.numbers[outer]])
    loss = GoldTargets.of([phrase], chart).loss(Scores(scores, heads), chart)
    assert loss.item() == pytest.approx(-expected.item(), abs=1e-5)


def test_a_known_head_alone_settles_the_sides_of_the_spans_that_have_it():
    chart = chart_of(3, CPU)
    phrase = Phrase(("bag", "full", "up"), frozenset({(1, 3)}), arcs=(-1, -2, -2))
    sides = dict(
        zip(chart.splits, GoldTargets.of([phrase], chart).head_sides[0].tolist(), strict=True)
    )
    assert sides == {(0, 1, 2): 1, (1, 2, 3): 0, (0, 1, 3): 1, (0, 2, 3): 1}


def test_the_loss_against_a_teacher_is_the_cross_entropy_over_trees():
    chart = chart_of(4, CPU)
    teacher, student = random_scores(chart), random_scores(chart, 1)
    own = probabilities(chart, student)
    expected = -sum(p * math.log(own[tree]) for tree, p in probabilities(chart, teacher).items())
    targets = TeacherTargets(chart.marginals(teacher).T, torch.full((1, len(teacher)), 0.3))
    loss = targets.loss(Scores(student, torch.zeros_like(student)), chart)
    assert loss.item() == pytest.approx(
        expected + 3 * math.log(2), abs=1e-5
    )  # a coin for each head
