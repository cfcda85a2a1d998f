from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket.bracketing.classifiers import Mlp
from npbracket.bracketing.paper import strength
from npbracket.bracketing.paper.training import DecisionTable
from npbracket.evaluation.cross_validation import cross_validate

SVM = {"name": "svm", "strengths": [0.01, 1, 100]}
MLP = {"name": "mlp", "strengths": [0.1, 30], "hidden": 4}


def noisy_table(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 4)).astype(np.float32)
    labels = (points[:, 0] + random.normal(size=count) / 3 > 0.4).astype(np.float32)
    return DecisionTable([], {"points": [torch.tensor(points)]}, np.arange(count), labels)


def flipped(table, rows):
    return replace(table, labels=np.where(rows, 1 - table.labels, table.labels))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_small_unlucky_first_fold_does_not_spoil_the_others(seed):
    """On these samples the first ten phrases favour C=100, which costs ten points."""
    table, folds = noisy_table(100, seed), np.arange(100) % 10
    logits = cross_validate(table, folds, SVM).logits
    assert ((logits > 0) == table.labels)[folds > 0].mean() > 0.82


def test_with_few_labels_a_folds_own_labels_choose_nothing_for_it():
    table, folds = noisy_table(90), np.arange(90) % 3
    before = cross_validate(table, folds, SVM)
    for fold in (0, 2):
        after = cross_validate(flipped(table, folds == fold), folds, SVM)
        assert (before.logits == after.logits)[folds == fold].all()
        assert before.fold_strengths != after.fold_strengths
    assert strength.choose_strength(table, folds, SVM) == before.strength


def test_a_large_first_fold_chooses_for_all_by_its_log_loss():
    table, folds = noisy_table(600), np.arange(600) % 3
    signs, fixed = 2 * table.labels - 1, {}
    for value in SVM["strengths"]:
        fixed[value] = cross_validate(table, folds, SVM | {"strengths": [value]}).logits
    best = min(fixed, key=lambda c: np.logaddexp(0, -signs * fixed[c])[folds == 0].sum())
    held_out = cross_validate(table, folds, SVM)
    assert held_out.fold_strengths == (best,) * 3
    assert strength.choose_strength(table, folds, SVM) == best
    np.testing.assert_allclose(held_out.logits, fixed[best], atol=1e-3)


def test_one_batch_of_perceptrons_answers_as_two_do(monkeypatch):
    table, folds = noisy_table(600), np.arange(600) % 3
    at_once = cross_validate(table, folds, MLP)
    monkeypatch.setattr(Mlp, "prefers_one_batch", lambda *_: False)
    np.testing.assert_allclose(cross_validate(table, folds, MLP).logits, at_once.logits, atol=1e-3)
    assert at_once.strength == 0.1


@pytest.mark.parametrize(("spec", "kept"), [(SVM, 40), (SVM, 3), (MLP, 40)])
def test_labels_that_are_not_trainable_change_nothing(spec, kept):
    table, folds, trainable = noisy_table(600), np.arange(600) % 3, np.arange(600) < kept
    before, after = (
        cross_validate(t, folds, spec, trainable=trainable).logits
        for t in (table, flipped(table, ~trainable))
    )
    assert (before == after).all()
