import math

import pytest
import torch

from npbracket.common.cache import Cache
from npbracket.composition import minibatch
from npbracket.composition.base import model_class
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings, fit_minibatch
from npbracket.errors import NpbracketError


def leaning(u, v, _):
    return 0.2 * u + 0.8 * v + 0.3 * v.roll(1, 1)


@pytest.fixture
def examples(examples_of):
    return examples_of(leaning, noise=0.1)


@pytest.mark.parametrize("name", ["wadd", "vadd", "dil", "fulladd", "lexfunc", "plf"])
def test_minibatch_training_approaches_the_exact_fit(examples_of, name):
    examples = examples_of(leaning, count=1000, modifiers=20, noise=0.1)
    exact, trained = model_class(name)(4), model_class(name)(4)
    exact.prepare(examples, 60)
    exact.fit_exact(examples)
    rate = 0.01 if name in ("lexfunc", "plf") else 0.03  # a matrix is a sum of many coefficients
    settings = TrainingSettings(learning_rate=rate, batch_size=32, validation_share=0.2)
    fit_minibatch(trained, examples, 60, settings)
    least, reached = (
        (model(examples.left, examples.right) - examples.observed).square().mean()
        for model in (exact, trained)
    )
    assert reached < 1.1 * least


@pytest.mark.parametrize("loss", ["squared", "cosine"])
def test_training_stops_early_with_the_weights_of_its_best_epoch(examples, loss):
    def train(epochs):
        model = model_class("wadd")(4)
        settings = TrainingSettings(loss=loss, learning_rate=0.2, epochs=epochs)
        return model, [
            epoch["validation"] for epoch in fit_minibatch(model, examples, 60, settings)
        ]

    model, losses = train(100)
    best_epoch = losses.index(min(losses)) + 1
    assert best_epoch < len(losses) < 100
    assert torch.equal(model.weights, train(best_epoch)[0].weights)


def test_some_examples_are_always_left_to_train_on(examples):
    settings = TrainingSettings(validation_share=0.99, epochs=1)
    (epoch,) = fit_minibatch(model_class("wadd")(4), examples[:2], 60, settings)
    assert epoch["training"] > 0


@pytest.mark.parametrize("name", ["transweight", "fulllex", "lexfunc"])
@pytest.mark.parametrize(("killed_at", "is_cut_short"), [(3, False), (6, False), (3, True)])
def test_a_killed_training_resumes_to_the_same_result(
    tiny_space, tmp_path, monkeypatch, name, killed_at, is_cut_short
):
    settings = TrainingSettings("minibatch", epochs=4, batch_size=64, patience=4)
    whole, report = fit_composer(tiny_space, {"name": name}, settings, Cache(tmp_path / "whole"))
    train_epoch, started = minibatch.Regression._epoch, []

    def mortal_epoch(*arguments):
        loss = train_epoch(*arguments)
        started.append(loss)
        if len(started) == killed_at:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(minibatch.Regression, "_epoch", mortal_epoch)
    cache = Cache(tmp_path / "killed")
    with pytest.raises(KeyboardInterrupt):
        fit_composer(tiny_space, {"name": name}, settings, cache)
    if is_cut_short:
        (checkpoint,) = cache.root.rglob("*.checkpoint")
        checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    resumed, resumed_report = fit_composer(tiny_space, {"name": name}, settings, cache)

    assert len(started) == 8 + (killed_at if is_cut_short else 1)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
    assert resumed_report["curves"] == report["curves"]
    assert not [*cache.root.rglob("*.checkpoint")]


@pytest.mark.parametrize(
    ("name", "rate"), [("wadd", 1e4), ("fulladd", 1e30), ("matrix", 1e4), ("transweight", 1e30)]
)
def test_a_diverging_fit_is_an_error_and_is_not_cached(tiny_space, tmp_path, name, rate):
    settings = TrainingSettings("minibatch", learning_rate=rate, epochs=3, batch_size=32)
    for _ in range(2):
        with pytest.raises(NpbracketError, match=r"diverged.*training\.learning_rate"):
            fit_composer(tiny_space, {"name": name}, settings, Cache(tmp_path))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("method", "sgd"),
        ("loss", "hinge"),
        ("epochs", 0),
        ("validation_share", 1),
        *(("learning_rate", rate) for rate in (0, -1, math.nan, math.inf)),
    ],
)
def test_bad_settings_are_named(key, value):
    with pytest.raises(NpbracketError, match=key):
        TrainingSettings(**{key: value})
