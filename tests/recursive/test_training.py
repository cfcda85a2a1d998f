import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression

from npbracket import Bracketer, NpbracketError, tracking
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.examples import labelled_examples
from npbracket.bracketing.recursive.fine_tuning import replayed_labels
from npbracket.bracketing.recursive.fitting import calibrate
from npbracket.bracketing.recursive.splitting import Split, joined, split_sources
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.common.tensors import unit
from npbracket.composition import Composition, Constituent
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


def test_a_vector_is_the_networks_own_composition_of_the_reading(tiny_recursive):
    words = tiny_recursive.compose(["crude", "oil", "bank"])
    compose = tiny_recursive.model.network.composition

    def joined(left, right):
        parts = (Constituent(torch.tensor(vector)[None], None) for vector in (left, right))
        return unit(compose(*parts))[0].numpy()

    readings = [joined(joined(*words[:2]), words[2]), joined(words[0], joined(*words[1:]))]
    own = tiny_recursive.compose(["(crude oil) bank", "the crude (oil bank)"])
    np.testing.assert_allclose(own, readings, atol=1e-5)
    assert np.linalg.norm(tiny_recursive.compose("crude oil bank")) == pytest.approx(1)


@pytest.mark.parametrize("name", ["add", "dil", "wmask", "fulllex", "transweight"])
def test_other_composition_models_serve_and_are_saved(train_recursive, tmp_path, name):
    model = train_recursive(composition=name, limit=30)
    model.save(tmp_path / "model")
    assert type(model.model.network.composition) is MODELS[name]
    assert answers(Bracketer.load(tmp_path / "model")) == answers(model)


def test_models_that_cannot_serve_are_refused_by_name(train_recursive, registered):
    class Joined(Composition):
        def forward(self, left, right):
            return torch.cat([left.vectors, right.vectors], 1)

    for name in ("lexfunc", "plf", "hybrid", registered("joined", Joined)):
        with pytest.raises(NpbracketError, match=f"{name} cannot serve"):
            train_recursive(composition=name)


def test_a_killed_training_resumes_to_the_same_model(train_recursive, tmp_path, caplog):
    caplog.set_level("INFO")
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
    assert epochs == [1, 2, 1, 2, 3]  # the first two are told again, and not trained again
    assert "Resuming recursive after epoch 2" in caplog.text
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
    own = pickle.loads(pickle.dumps(replace(tiny_recursive.model, detector=None)))
    model = Bracketer(own)
    noisy = [
        Phrase.of_tree(p.words, p.tree if n % 4 else {LEFT: RIGHT, RIGHT: LEFT}[p.tree])
        for n, p in enumerate(tiny_phrases)
    ]
    calibrate(own.network, own.reader, own.space.table, noisy)
    stated = np.mean([answer.probability for answer in model.bracket(p.text for p in noisy)])
    assert stated == pytest.approx(0.75, abs=0.07)
    assert accuracy(model, tiny_phrases) == accuracy(tiny_recursive, tiny_phrases)


def test_init_goes_on_from_a_model_and_leaves_it_alone(
    train_recursive, tiny_recursive, tiny_phrases
):
    before = answers(tiny_recursive)
    tuned = train_recursive(
        limit=8, init=tiny_recursive, training={"epochs": 1}, recursive={"replay": 0}
    )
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


def test_an_epoch_shows_every_label_unless_it_is_limited(tiny_recursive, tiny_phrases):
    many = tiny_phrases * (1 + 11_000 // len(tiny_phrases))
    trainer = RecursiveTrainer(tiny_recursive.space)
    assert trainer._per_epoch(Split([many, tiny_phrases], [], [])) == [len(many), len(tiny_phrases)]
    examples = labelled_examples(
        [many, tiny_phrases], [len(many), 7], tiny_recursive.model.reader, 0.5
    )
    assert sum(map(len, examples.draw(64, np.random.default_rng(0)))) == len(many) + 7


def test_a_list_corrects_a_treebank(tiny_space, tiny_phrases, tmp_path):
    words = [phrase.words for phrase in tiny_phrases]
    trees = (f"(S (NP (NML (JJ {a}) (NN {b})) (NN {c})))" for a, b, c in words)
    (tmp_path / "bank.mrg").write_text("\n".join(trees))
    (tmp_path / "fixes.csv").write_text(f"phrase,bracketing\n{' '.join(words[0])},right\n")
    split = RecursiveTrainer(tiny_space).split([tmp_path / "bank.mrg", tmp_path / "fixes.csv"])
    phrases = joined([*split.training, *split.validation, *split.test])
    assert [phrase.words for phrase in phrases if phrase.tree == RIGHT] == words[:1]


def test_fine_tuning_replays_shipped_labels_but_none_of_the_users_phrases(
    tiny_recursive, tiny_phrases, monkeypatch, tmp_path
):
    shipped = [*tiny_phrases, Phrase.of_tree(["green", "tea", "cup"], LEFT)]
    monkeypatch.setattr(
        "npbracket.bracketing.recursive.fine_tuning._shipped_labels", lambda: shipped
    )
    trainer = RecursiveTrainer(init=tiny_recursive, training={"epochs": 2}, cache_dir=tmp_path)
    model, _ = trainer.train(split := trainer.split(tiny_phrases))
    assert replayed_labels(split, 10_000, 0) == shipped[-1:]
    assert model.learnt.contains([shipped[-1].words]).all()


def test_no_is_a_determiner_until_a_model_has_learnt_it_as_a_modifier(
    train_recursive, tiny_recursive, tiny_phrases, tmp_path
):
    pairs = sorted({phrase.words[1:] for phrase in tiny_phrases})[:40]
    (tmp_path / "labels.txt").write_text("".join(f"(no {a}) {b}\n" for a, b in pairs))
    model = train_recursive(tmp_path / "labels.txt", epochs=3)
    model.save(tmp_path / "model")
    texts = ["no oil bank", "no oil"]
    assert [a.determiners for a in tiny_recursive.bracket(texts)] == [["no"], ["no"]]
    answers = Bracketer.load(tmp_path / "model").bracket(texts, noun_phrases=True)
    assert [(a.determiners, a.tree) for a in answers] == [
        ([], "((no oil) bank)"),
        (["no"], "(no oil)"),
    ]


def test_the_regression_brings_composed_vectors_closer_to_the_observed_ones(train_recursive):
    def explained(weight):
        model = train_recursive(
            limit=8, epochs=3, recursive={"width": 8, "vectors": False, "regression_weight": weight}
        )
        space = model.space
        texts = [" ".join(space.keys[row][:-2] for row in rows) for rows in space.phrases.tolist()]
        vectors, observed = model.compose(texts), unit(space.phrase_vectors).numpy()
        return LinearRegression().fit(vectors, observed).score(vectors, observed)

    assert explained(1.0) > explained(0.0) + 0.1


def test_bracketing_in_inference_mode_does_not_break_training(
    train_recursive, tiny_recursive, tmp_path
):
    chart_of.cache_clear()
    with torch.inference_mode():
        tiny_recursive.bracket("crude oil bank")
    assert train_recursive(limit=20, cache_dir=tmp_path).bracket("crude oil bank")[0].tree
