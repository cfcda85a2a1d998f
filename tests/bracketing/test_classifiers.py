import pickle

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

from npbracket import Bracketer
from npbracket.bracketing.classifiers import (
    CLASSIFIERS,
    Classifier,
    make_classifier,
    register_classifier,
    svm_fitting,
)
from npbracket.bracketing.classifiers.trials import Trial, calibration_slope, take_rows
from npbracket.common.tensors import CPU, module_arrays, restore_module, seeded
from npbracket.datasets.folds import FoldSettings
from npbracket.errors import NpbracketError
from npbracket.evaluation.cross_validation import Study


def quadrants(seed, count=300):
    """No straight line separates the labels. The columns differ in scale, and one is constant."""
    points = torch.randn(count, 2, generator=torch.Generator().manual_seed(seed))
    return [points * torch.tensor([1, 100]) + 7, torch.ones(count, 1)], (points.prod(1) > 0).float()


@pytest.mark.parametrize(("most_exact_rows", "tolerance"), [(10, 0.1), (10_000, 0.01)])
def test_the_svm_has_the_margins_of_sklearn(monkeypatch, most_exact_rows, tolerance):
    monkeypatch.setattr(svm_fitting, "MOST_EXACT_ROWS", most_exact_rows)
    monkeypatch.setattr(svm_fitting, "_LANDMARKS", 150)
    (blocks, labels), (new, _) = quadrants(0), quadrants(1)
    logits = make_classifier({"name": "svm"}).fit(blocks, labels, strength=3)(new).numpy()
    scaler = StandardScaler().fit(torch.cat(blocks, 1).numpy())
    known, unseen = (scaler.transform(torch.cat(b, 1).numpy()) for b in (blocks, new))
    margins = SVC(C=3, gamma="scale").fit(known, labels.numpy()).decision_function(unseen)
    slope = logits @ margins / (margins @ margins)
    assert slope > 0
    np.testing.assert_allclose(logits / slope, margins, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_learns_is_seeded_and_can_be_saved(name):
    (blocks, labels), (new, truth) = quadrants(0), quadrants(1)
    first, second = (make_classifier({"name": name}).fit(blocks, labels, 0.3) for _ in range(2))
    assert ((first(new) > 0) == truth).float().mean() > 0.85
    assert torch.equal(first(new), second(new))
    assert torch.equal(blocks[0], quadrants(0)[0][0])

    restored = make_classifier(first.spec)
    restore_module(restored, module_arrays(first))
    assert torch.equal(restored(new), first(new))
    assert torch.equal(pickle.loads(pickle.dumps(first))(new), first(new))


def test_calibration_is_sklearns_logistic_regression():
    random = np.random.default_rng(0)
    margins = random.normal(size=200)
    is_left = margins + random.normal(size=200) > 0
    expected = LogisticRegression(fit_intercept=False).fit(margins[:, None], is_left).coef_.item()
    assert calibration_slope(margins, is_left) == pytest.approx(expected, rel=1e-3)
    assert 0 < calibration_slope(-margins, is_left) < 0.01


@pytest.mark.parametrize("most_exact_rows", [10, 10_000])
def test_an_svms_trials_equal_its_separate_fits(monkeypatch, most_exact_rows):
    monkeypatch.setattr(svm_fitting, "MOST_EXACT_ROWS", most_exact_rows)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    (blocks, labels), rows, svm = quadrants(0), np.arange(300), make_classifier({"name": "svm"})
    trials = [Trial(rows[rows % 3 != n], rows[n::3], [1, 10]) for n in range(3)]
    separate = Classifier.run_trials(svm, blocks, labels, trials)
    torch.testing.assert_close(svm.run_trials(blocks, labels, trials), separate, atol=0.02, rtol=0)


def test_batched_perceptrons_learn_as_torchs_own_do():
    """Without dropout, and with all rows in a batch, only the first weights are random."""
    (blocks, labels), rows = quadrants(0), np.arange(300)
    options = {"hidden": 8, "dropout": 0, "epochs": 200, "batch_size": 150}
    trials = [Trial(rows[:150], rows[150:], [0.1, 2]), Trial(rows[150:], rows[:150], [0.5])]
    results = make_classifier({"name": "mlp", **options}).run_trials(blocks, labels, trials)
    for trial, result in zip(trials, results, strict=True):
        known, unseen = (torch.cat(take_rows(blocks, r), 1) for r in (trial.training, trial.test))
        scaler = StandardScaler().fit(known.numpy())
        known, unseen = (torch.tensor(scaler.transform(x.numpy())) for x in (known, unseen))
        with seeded(0, CPU):
            model = nn.Sequential(nn.Linear(3, 8), nn.GELU(), nn.Linear(8, 1), nn.Flatten(0))
        optimiser = torch.optim.AdamW(model.parameters(), weight_decay=trial.strengths[-1])
        for epoch in range(200):
            optimiser.param_groups[0]["lr"] = 0.005 * (1 - epoch / 200)
            optimiser.zero_grad()
            nn.BCEWithLogitsLoss()(model(known), labels[trial.training]).backward()
            optimiser.step()
        torch.testing.assert_close(result[-1], model(unseen).detach(), atol=1e-3, rtol=0)


def test_a_registered_classifier_is_cross_validated_and_saved(
    train_tiny, tiny_phrases, tiny_resources, tmp_path, request
):
    request.addfinalizer(lambda: CLASSIFIERS.pop("ridge"))

    @register_classifier("ridge")
    class Ridge(Classifier):
        def __init__(self, strengths=(1, 10)):
            super().__init__("ridge", strengths)
            self.register_buffer("weights", torch.zeros(0))

        def _fit(self, features, labels, strength):
            gram = features.T @ features + strength * torch.eye(features.shape[1])
            self.weights = torch.linalg.solve(gram, features.T @ (2 * labels - 1))

        def _logits(self, features):
            return features @ self.weights

    study = Study(tiny_phrases, tiny_resources, {"name": "ridge"}, FoldSettings(3))
    assert study.predict(["pmi"]).accuracy() > 0.9
    (model := train_tiny(classifier="ridge")).save(tmp_path / "model")
    assert Bracketer.load(tmp_path / "model").bracket("hot tea bank") == model.bracket(
        "hot tea bank"
    )


def test_the_mlp_depends_on_its_seed():
    blocks, labels = quadrants(0)
    first, second = (make_classifier({"name": "mlp"}).fit(blocks, labels, 1, n) for n in (0, 1))
    assert not torch.equal(first(blocks), second(blocks))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_features_that_say_nothing_give_the_majority(name):
    blocks, labels = [torch.ones(40, 2)], (torch.arange(40) < 10).float()
    assert (make_classifier({"name": name}).fit(blocks, labels, 1)(blocks) < 0).all()


def test_a_wide_block_of_noise_does_not_swamp_a_narrow_one():
    generator = torch.Generator().manual_seed(0)
    signal, noise = (torch.randn(400, width, generator=generator) for width in (1, 2000))
    labels = (signal[:, 0] > 0).float()
    svm = make_classifier({"name": "svm"}).fit([signal[:200], noise[:200]], labels[:200], 1)
    assert ((svm([signal[200:], noise[200:]]) > 0) == labels[200:]).float().mean() > 0.85


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "forest"}, "there are svm, mlp"),
        ({"name": "svm", "kernel": "linear"}, "kernel"),
        ({"name": "svm", "strengths": [0]}, "above zero"),
        ({"name": "mlp", "dropout": 1}, "dropout"),
    ],
)
def test_bad_options_are_named(spec, message):
    with pytest.raises(NpbracketError, match=message):
        make_classifier(spec)
