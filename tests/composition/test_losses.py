import math

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from npbracket import NpbracketError, fit_composition, tracking
from npbracket.common.cache import Cache
from npbracket.composition.fitting import fit_composer, split_phrases
from npbracket.composition.losses import make_loss
from npbracket.composition.minibatch import TrainingSettings


def test_the_contrastive_loss_is_a_softmax_over_the_batchs_cosines():
    composed, observed = torch.tensor([[3.0, 4.0], [0.0, 2.0]]), torch.eye(2)
    expected = [math.log(1 + math.exp((0.8 - 0.6) / 0.5)), math.log(1 + math.exp(-1 / 0.5))]
    loss = make_loss("contrastive", {"temperature": 0.5})
    assert loss(composed, observed).tolist() == pytest.approx(expected)


def test_a_loss_that_no_exact_fit_minimises_is_trained_by_minibatch(tiny_space):
    model = fit_composition(tiny_space, "wadd", training={"loss": "contrastive", "epochs": 1})
    assert model.cost["method"] == "minibatch"
    for training, message in [
        ({"loss": "cosine", "method": "exact"}, "minimises the squared loss"),
        ({"loss_options": {"temperature": 1}}, "option of the squared loss"),
    ]:
        with pytest.raises(NpbracketError, match=message):
            fit_composition(tiny_space, "wadd", training=training)


def test_minibatch_settings_that_an_exact_fit_ignores_are_named(tiny_space, caplog):
    fit_composition(tiny_space, "wadd", training={"learning_rate": 0.5})
    assert "ignores training.learning_rate" in caplog.text


def test_a_limit_samples_the_observed_phrases(tiny_space):
    few, every = (fit_composition(tiny_space, "lexfunc", training={"limit": n}) for n in (50, None))
    assert every.cost["phrases"] == len(split_phrases(tiny_space).training)
    held = sum(len(model.matrices.coefficients) - 1 for model in few.composer.models.values())
    assert few.cost["phrases"] == held == 50


def test_validation_phrases_are_left_out_of_an_exact_fit(tiny_space, tmp_path):
    settings = TrainingSettings(validation_share=0.5)
    _, cost = fit_composer(tiny_space, {"name": "wadd"}, settings, Cache(tmp_path), validate=True)
    assert cost["phrases"] == pytest.approx(len(split_phrases(tiny_space).training) / 2, abs=1)
    assert cost["validation_loss"] < 0.2 < 0.9 < cost["validation_cosine"]


def test_every_epoch_reaches_the_log_and_the_trackers_even_from_the_cache(
    tiny_space, tmp_path, caplog
):
    caplog.set_level("INFO")
    for folder in (tmp_path / "fitted", tmp_path / "cached"):
        with tracking.tensorboard(folder):
            model = fit_composition(
                tiny_space, "matrix", training={"epochs": 2}, cache_dir=tmp_path
            )
        events = EventAccumulator(str(folder)).Reload().Scalars("matrix noun-noun/validation")
        expected = {n: e["validation"] for n, e in enumerate(model.cost["curves"]["noun"], 1)}
        assert {event.step: event.value for event in events} == pytest.approx(expected)
    assert caplog.text.count("matrix noun-noun, epoch 2: training") == 2
    assert caplog.text.count("Reusing the cached composition") == 1


def test_tensorboard_shows_a_resumed_run_whole_and_no_control(tmp_path):
    for last in (2, 3):
        with tracking.tensorboard(tmp_path):
            for epoch in range(1, last + 1):
                tracking.track("model", epoch, {"loss": 1 / epoch})
            with tracking.untracked():
                tracking.track("model", 1, {"loss": 9})
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("model/loss")
    assert [event.step for event in events] == [1, 2, 3]
    assert [event.value for event in events] == pytest.approx([1, 1 / 2, 1 / 3])
