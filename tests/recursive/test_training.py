import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from npbracket import Bracketer, NpbracketError, tracking
from npbracket.bracketing.recursive.calibration import calibrate
from npbracket.bracketing.recursive.splitting import split_sources
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.composition import Composition
from npbracket.composition.base import MODELS
from npbracket.datasets.folds import FoldSettings
from npbracket.language.phrase import KINDS, Phrase
from npbracket.language.tree import LEFT, RIGHT

PHRASES = ["crude oil signal", "the hot tea of the bank loan", "oil and gas pipeline", "tea"]


def accuracy(model, phrases):
    answers = model.bracket(phrase.text for phrase in phrases)
    return np.mean([a.structure == p.tree for a, p in zip(answers, phrases, strict=True)])


def answers(model):
    return [
        (a.tree, pytest.approx(a.probability, abs=1e-5), a.arcs) for a in model.bracket(PHRASES)
    ]


@pytest.fixture
def registered(monkeypatch):
    def register(name, model):
        monkeypatch.setitem(MODELS, name, model)
        return name

    return register


def test_it_learns_the_planted_structure_for_new_phrases(train_recursive, tiny_phrases):
    assert accuracy(train_recursive(tiny_phrases[::2], epochs=8), tiny_phrases[1::2]) > 0.9


def test_log_odds_are_those_of_the_answers(tiny_recursive, tiny_phrases):
    model, phrases = replace(tiny_recursive, screen=None), tiny_phrases[:20]
    lefts = [
        a.probability if a.bracketing == "left" else 1 - a.probability
        for a in model.bracket(phrase.text for phrase in phrases)
    ]
    log_odds = model.log_odds([phrase.words for phrase in phrases])
    assert expit(log_odds[:, 0]) == pytest.approx(lefts, abs=1e-5)
    assert model.log_odds([["hot", "tea", "bank", "loan"]]).shape == (1, 5)


@pytest.mark.parametrize("name", ["add", "dil", "wmask", "fulllex", "transweight"])
def test_other_composition_models_serve_and_are_saved(train_recursive, tmp_path, name):
    model = train_recursive(composition=name, limit=30)
    model.save(tmp_path / "model")
    assert type(model.network.composition) is MODELS[name]
    assert answers(Bracketer.load(tmp_path / "model")) == answers(model)


def test_models_that_cannot_serve_are_refused_by_name(train_recursive, registered):
    class Joined(Composition):
        def forward(self, left, right):
            return torch.cat([left.vectors, right.vectors], 1)

    for name in ("lexfunc", "plf", "hybrid", registered("joined", Joined)):
        with pytest.raises(NpbracketError, match=f"{name} cannot serve"):
            train_recursive(composition=name)


def test_a_killed_training_resumes_to_the_same_model(train_recursive, tmp_path):
    epochs = []

    def kill_once(series, epoch, values):
        epochs.append(epoch)
        if epochs == [1, 2]:
            raise KeyboardInterrupt

    expected = train_recursive(epochs=3, limit=40)
    tracking.add_tracker(kill_once)
    try:
        with pytest.raises(KeyboardInterrupt):
            train_recursive(epochs=3, limit=40, cache_dir=tmp_path)
        resumed = train_recursive(epochs=3, limit=40, cache_dir=tmp_path)
    finally:
        tracking.remove_tracker(kill_once)
    assert epochs == [1, 2, 2, 3]
    assert answers(resumed) == answers(expected)


def test_another_process_finds_what_one_has_trained(tiny_space, tiny_phrases, tmp_path, caplog):
    """A killed job resumes in a new process, whose strings have other hashes."""
    trainer = RecursiveTrainer(
        tiny_space, recursive={"width": 8}, training={"epochs": 1}, limit=40, cache_dir=tmp_path
    )
    split = trainer.split(tiny_phrases)
    phrases = [replace(phrase, kinds=frozenset(KINDS)) for phrase in split.training[0]]
    split = replace(split, training=[phrases])
    program = "import pickle, sys; own, split = pickle.load(sys.stdin.buffer); own.train(split)"
    subprocess.run(
        [sys.executable, "-c", program],
        input=pickle.dumps((trainer, split)),
        env=os.environ | {"PYTHONHASHSEED": "random"},
        check=True,
    )
    caplog.set_level("INFO")
    trainer.train(split)
    assert "Reusing the cached recursive" in caplog.text


def test_training_stops_when_validation_does_not_improve(tiny_space, tiny_phrases, tiny_cache):
    training = {"epochs": 30, "patience": 2, "learning_rate": 0.05}
    trainer = RecursiveTrainer(
        tiny_space, recursive={"width": 8}, training=training, cache_dir=tiny_cache.root
    )
    split = trainer.split(tiny_phrases)
    contrary = [
        replace(p, spans=frozenset({(0, 2), (1, 3)}) - p.spans) for p in split.validation[0]
    ]
    curve = trainer.train(replace(split, validation=[contrary]))[1]["curves"]["recursive"]
    assert len(curve) == np.argmin([epoch["validation"] for epoch in curve]) + 3 < 30


def test_calibration_lowers_the_confidence_of_a_model_that_is_often_wrong(
    tiny_recursive, tiny_phrases
):
    model = pickle.loads(pickle.dumps(replace(tiny_recursive, screen=None)))
    noisy = [
        Phrase.of_tree(p.words, p.tree if n % 4 else {LEFT: RIGHT, RIGHT: LEFT}[p.tree])
        for n, p in enumerate(tiny_phrases)
    ]
    calibrate(model.network, model.space, noisy)
    stated = np.mean([answer.probability for answer in model.bracket(p.text for p in noisy)])
    assert stated == pytest.approx(0.75, abs=0.07)
    assert accuracy(model, tiny_phrases) == accuracy(tiny_recursive, tiny_phrases)


def test_init_goes_on_from_a_model_and_leaves_it_alone(
    train_recursive, tiny_recursive, tiny_phrases
):
    before = answers(tiny_recursive)
    tuned = train_recursive(limit=8, init=tiny_recursive, training={"epochs": 1})
    from_nothing = train_recursive(limit=8)
    assert accuracy(tuned, tiny_phrases) > max(0.9, accuracy(from_nothing, tiny_phrases))
    assert answers(tiny_recursive) == before != answers(tuned)


def test_init_refuses_what_would_change_the_model(
    train_recursive, tiny_recursive, tiny_model_folder
):
    with pytest.raises(NpbracketError, match=r"recursive\.width or composition"):
        train_recursive(init=tiny_recursive, composition="add", recursive={"width": 32})
    with pytest.raises(NpbracketError, match="needs a recursive model"):
        train_recursive(init=tiny_model_folder)


def test_a_phrase_stays_with_its_parts_and_inflections(tiny_phrases):
    family = ["crude oil price", "Crude Oil Prices", "low crude oil price", "crude oil prices rise"]
    phrases = [Phrase.of_tree(text.split(), LEFT) for text in family]
    phrases += [Phrase.of_tree(p.words, p.tree) for p in tiny_phrases[:20]]
    for seed in range(8):
        split = split_sources([phrases], FoldSettings(3, seed=seed))
        parts = [{phrase.text for phrase in own} for [own] in vars(split).values()]
        assert sorted(len(part & {*family}) for part in parts) == [0, 0, 4]
        assert sum(map(len, parts)) == len(phrases)
    smaller, larger = (split.sampled(limit, 0) for limit in (4, 8))
    assert {*smaller.training[0]} < {*larger.training[0]}
    assert (len(smaller.training[0] + smaller.validation[0]), smaller.test) == (4, split.test)


def test_a_saved_model_that_declares_a_huge_network_is_refused(tiny_recursive, tmp_path):
    tiny_recursive.save(folder := tmp_path / "model")
    settings = json.loads((folder / "model.json").read_text())
    settings["network"]["width"] = 10**6
    (folder / "model.json").write_text(json.dumps(settings))
    with pytest.raises(NpbracketError, match="declares"):
        Bracketer.load(folder)


def test_an_encoder_is_fine_tuned_reads_sentences_and_moves_with_the_model(
    train_recursive, encoder_folder, tmp_path
):
    import transformers

    source = shutil.copytree(encoder_folder, tmp_path / "source")
    model = train_recursive(encoder={"models": [str(source)]}, limit=30)
    pretrained = transformers.AutoModel.from_pretrained(source).state_dict()
    weights = model.network.encoder.model.state_dict()
    changed = {name for name in weights if not torch.equal(weights[name], pretrained[name])}
    assert {name[:15] for name in changed} == {"encoder.layer.1"}  # the upper of the two in use

    model.save(tmp_path / "model")
    shutil.rmtree(source)
    loaded = Bracketer.load(tmp_path / "model")
    assert answers(loaded) == answers(model)
    sentences = [None, "the fish of crude oil signal tea", "it is not here"]
    alone, inside, absent = (a.probability for a in loaded.bracket(PHRASES[:1] * 3, sentences))
    assert absent == pytest.approx(alone, abs=1e-6)
    assert inside != pytest.approx(alone, abs=1e-6)
    (tmp_path / "model/encoder/model.safetensors").write_bytes(b"")
    with pytest.raises(NpbracketError, match="damaged"):
        Bracketer.load(tmp_path / "model")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_an_encoder_model_learns_on_a_gpu_and_answers_alike_on_the_cpu(
    train_recursive, encoder_folder, tiny_space, tmp_path
):
    tiny_space.save(tmp_path / "space")
    encoder = {"models": [str(encoder_folder)]}
    model = train_recursive(space=tmp_path / "space", encoder=encoder, limit=30, device="cuda")
    assert model.network.encoder.model.device.type == "cuda"
    model.save(tmp_path / "model")
    on_gpu, on_cpu = (m.bracket(PHRASES) for m in (model, Bracketer.load(tmp_path / "model")))
    assert [a.probability for a in on_gpu] == pytest.approx([a.probability for a in on_cpu], 1e-3)
