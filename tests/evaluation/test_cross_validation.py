from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket.bracketing.classifiers import Mlp
from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.training import DecisionTable

SVM = {"name": "svm", "strengths": [0.01, 1, 100]}
MLP = {"name": "mlp", "strengths": [0.1, 30], "hidden": 4}


def noisy_table(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 4)).astype(np.float32)
    labels = (points[:, 0] + random.normal(size=count) / 3 > 0.4).astype(np.float32)
    return DecisionTable([], {"points": [torch.tensor(points)]}, np.arange(count), labels)


def held_out(*arguments, **options):
    return Splits(*arguments, **options).held_out()[0]


def flipped(table, rows):
    return replace(table, labels=np.where(rows, 1 - table.labels, table.labels))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_small_unlucky_first_fold_does_not_spoil_the_others(seed):
    """On these samples the first ten phrases favour C=100, which costs ten points."""
    table, folds = noisy_table(100, seed), np.arange(100) % 10
    logits = held_out(table, folds, SVM)
    assert ((logits > 0) == table.labels)[folds > 0].mean() > 0.82


def test_with_few_labels_a_folds_own_labels_choose_nothing_for_it():
    table, folds = noisy_table(90), np.arange(90) % 3
    before, chosen = Splits(table, folds, SVM).held_out()
    for fold in (0, 2):
        after = held_out(flipped(table, folds == fold), folds, SVM)
        assert (before == after)[folds == fold].all()
    assert Splits(table, folds, SVM).strength() == chosen


def test_a_large_first_fold_chooses_for_all_by_its_log_loss():
    table, folds = noisy_table(600), np.arange(600) % 3
    signs, fixed = 2 * table.labels - 1, {}
    for value in SVM["strengths"]:
        fixed[value] = held_out(table, folds, SVM | {"strengths": [value]})
    best = min(fixed, key=lambda c: np.logaddexp(0, -signs * fixed[c])[folds == 0].sum())
    logits, chosen = Splits(table, folds, SVM).held_out()
    assert Splits(table, folds, SVM).strength() == chosen == best
    np.testing.assert_allclose(logits, fixed[best], atol=1e-3)


def test_one_batch_of_perceptrons_answers_as_two_do(monkeypatch):
    table, folds = noisy_table(600), np.arange(600) % 3
    at_once, chosen = Splits(table, folds, MLP).held_out()
    monkeypatch.setattr(Mlp, "prefers_one_batch", lambda *_: False)
    np.testing.assert_allclose(held_out(table, folds, MLP), at_once, atol=1e-3)
    assert chosen == 0.1


@pytest.mark.parametrize(("spec", "kept"), [(SVM, 40), (SVM, 3), (MLP, 40)])
def test_labels_that_are_not_trainable_change_nothing(spec, kept):
    table, folds, trainable = noisy_table(600), np.arange(600) % 3, np.arange(600) < kept
    before, after = (
        held_out(t, folds, spec, trainable=trainable) for t in (table, flipped(table, ~trainable))
    )
    assert (before == after).all()
