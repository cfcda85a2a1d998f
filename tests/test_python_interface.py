"""The public names, as a notebook uses them."""

import doctest
import inspect
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import npbracket as nb
from npbracket.bracketing.features import FEATURE_SETS, FeatureSet
from npbracket.bracketing.paper import trainer
from npbracket.composition import Composition, base
from npbracket.language.phrase import Phrase

QUICK = {"classifier": {"name": "svm", "strengths": [1]}, "folds": {"count": 3}}


class Leaning(Composition):
    def __init__(self, dimensions, power=1):
        super().__init__(dimensions)
        self.power, self.share = power, nn.Parameter(torch.tensor(0.5))

    def forward(self, left, right):
        return self.share**self.power * left.vectors + right.vectors


@pytest.fixture(scope="module")
def bundled():
    return trainer._bundled_space("cpu")


@pytest.fixture
def tiny_is_bundled(monkeypatch, tiny_space):
    monkeypatch.setattr(trainer, "_bundled_space", lambda _: tiny_space)


def test_the_docstrings_examples_hold(bundled, monkeypatch):
    load = nb.Space.load
    monkeypatch.setattr(nb.Space, "load", lambda path=None, *a: load(path, *a) if path else bundled)
    names = {name: getattr(nb, name) for name in nb.__all__}
    runner = doctest.DocTestRunner()
    for name, public in names.items():
        assert public.__doc__ and not public.__doc__.startswith(f"{name}("), name
        for test in doctest.DocTestFinder().find(public, name, module=False, globs=names):
            runner.run(test)
    assert runner.tries > 10
    assert not runner.failures


@pytest.mark.parametrize("owner", [name for name in nb.__all__ if name[0].isupper()])
def test_public_methods_have_docstrings(owner):
    public = getattr(nb, owner)
    methods = (getattr(public, name, None) for name in vars(public) if name[0] != "_")
    assert all(method.__doc__ for method in methods if inspect.isroutine(method))


def test_neighbours_are_the_nearest_other_words(tiny_space):
    words = [key[:-2] for key in tiny_space.keys]
    cosines = {word: float(tiny_space.vector(word) @ tiny_space.vector("Oils")) for word in words}
    found = tiny_space.neighbours("oil", 5)
    best = sorted((cosine for word, cosine in cosines.items() if word != "oil"), reverse=True)
    assert [cosine for _, cosine in found] == pytest.approx(best[:5], abs=1e-5)
    assert all(cosines[word] == pytest.approx(cosine, abs=1e-5) for word, cosine in found)
    assert "oil" not in dict(found)
    assert tiny_space.neighbours(3 * tiny_space.vector("oil"), 1)[0][1] == pytest.approx(1)
    for query, message in [("zorb", "no vector for 'zorb'"), ([1, 2], "8 values")]:
        with pytest.raises(nb.NpbracketError, match=message):
            tiny_space.neighbours(query)


def test_composing_follows_the_brackets_and_the_type_of_each_step(tiny_space):
    model = nb.fit_composition(tiny_space, "wadd")

    def step(kind, u, v):
        a, b = model.composer.models[kind].weights.tolist()
        return (a * u + b * v) / np.linalg.norm(a * u + b * v)

    hot, oil, bank = map(tiny_space.vector, ["hot", "oil", "bank"])
    expected = {
        "(hot oil) bank": step("noun", step("adjective", hot, oil), bank),
        "Oil": oil,
        "(hot (oil banks))": step("adjective", hot, step("noun", oil, bank)),
    }
    assert model.compose(expected) == pytest.approx(np.array([*expected.values()]), abs=1e-5)
    assert model.compose("hot oil") == pytest.approx(step("adjective", hot, oil), abs=1e-5)
    mistakes = {"hot oil bank": "Bracket a", "(hot oil": "do not match", "hot zorb": "for: zorb"}
    for text, message in mistakes.items():
        with pytest.raises(nb.NpbracketError, match=message):
            model.compose(text)


def test_an_instance_is_copied_and_saved_under_its_registered_name(
    tiny_space, tiny_phrases, tmp_path, monkeypatch
):
    own = Leaning(8, 2)
    settings = QUICK | {"composition": own, "training": {"epochs": 1}}
    model = nb.Bracketer.train(tiny_phrases, tiny_space, **settings)
    assert own.share == 0.5 != model.composer.models["noun"].share
    with pytest.raises(nb.NpbracketError, match="register"):
        model.save(tmp_path / "model")
    monkeypatch.setitem(base.MODELS, "leaning", Leaning)
    nb.Bracketer.train(tiny_phrases, tiny_space, **settings).save(tmp_path / "model")
    saved = json.loads((tmp_path / "model/model.json").read_text())
    assert saved["composition"] == {"name": "leaning", "power": 2}
    loaded = nb.Bracketer.load(tmp_path / "model")
    assert loaded.bracket("hot oil bank") == model.bracket("hot oil bank")
    with pytest.raises(nb.NpbracketError, match=r"for 4 dimensions.*has 8"):
        nb.fit_composition(tiny_space, Leaning(4))


def test_training_gives_the_model_that_cross_validation_ends_with(tiny_space, tiny_dataset_file):
    settings = {"folds": {"count": 3}, "features": ["basic"], "limit": 60}
    result = nb.cross_validate(str(tiny_dataset_file), tiny_space, **settings)
    model = nb.Bracketer.train(tiny_dataset_file, tiny_space, **settings)
    texts = [row["phrase"] for row in result.predictions]
    assert model.bracket(texts) == result.model.bracket(texts)
    assert len(model.learnt) == result.metrics["labels"] == 60


def test_labels_beyond_the_limit_reach_no_prediction(tiny_space, tiny_phrases):
    result = nb.cross_validate(tiny_phrases, tiny_space, limit=40, folds={"count": 3})
    table, is_labelled = result.table, result.study.labelled
    flipped = replace(table, labels=np.where(is_labelled, table.labels, 1 - table.labels))
    assert result.study.validate(flipped)[0].answers == result.held_out.answers
    whole = nb.cross_validate(tiny_phrases, tiny_space, **QUICK)
    assert [row["fold"] for row in whole.predictions] == [row["fold"] for row in result.predictions]


def test_cross_validation_answers_as_the_model_would(tiny_space, tiny_phrases):
    """A refusal is wrong, a determiner stands outside, and an adverb goes with its adjective."""
    texts = ["oil of bank", "several oil barrel", "very hot tea", "several crude oil bank"]
    trees = [(0, (1, 2)), ((0, 1), 2), ((0, 1), 2), (0, ((1, 2), 3))]
    odd = [Phrase.of_tree(tuple(t.split()), tree) for t, tree in zip(texts, trees, strict=True)]
    result = nb.cross_validate([*odd, *tiny_phrases], tiny_space, **QUICK)
    rows = [(row["predicted"], row["correct"]) for row in result.predictions[:4]]
    assert rows == [("refused", 0), ("right", 0), ("left", 1), ("(several ((crude oil) bank))", 1)]
    assert [a.whole_structure() for a in result.model.bracket(texts)] == result.held_out.trees[:4]


def test_a_registered_feature_set_is_trained_with_saved_and_named(
    tiny_space, tiny_phrases, tmp_path, monkeypatch
):
    class Letters(FeatureSet):
        columns = ("of_a",)

        def __call__(self, triples):
            lengths = np.array([len(words[0]) for words in triples.phrases])
            return [triples.tensor(lengths[triples.owners])]

    monkeypatch.setitem(FEATURE_SETS, "letters", Letters)
    features = nb.PhraseFeatures(["letters"], space=tiny_space)
    assert features.fit_transform(["crude oil bank"]).tolist() == [[5]]
    assert features.get_feature_names_out().tolist() == ["letters_of_a"]
    model = nb.Bracketer.train(tiny_phrases, tiny_space, features=["pmi", "letters"], **QUICK)
    model.save(tmp_path / "model")
    assert [*nb.Bracketer.load(tmp_path / "model").model.features] == ["pmi", "letters"]


@pytest.mark.parametrize("classifier", ["svm", "mlp"])
def test_a_model_that_has_been_used_pickles(train_tiny, tiny_coordinations, classifier):
    features = ["plausibility", "smoothed", "supervised"]
    model = train_tiny(features, classifier, coordination=tiny_coordinations)
    texts = ["crude oil bank", "tea and oil barrel"]
    assert model.bracket(texts) == pickle.loads(pickle.dumps(model)).bracket(texts)


def test_a_missing_value_is_a_problem(tiny_bracketer):
    phrases = [None, "crude oil bank", float("nan")]
    answers = tiny_bracketer.bracket(phrases, [None, float("nan"), "A sentence."])
    assert [answer.problem is not None for answer in answers] == [True, False, True]


def test_several_files_are_read_as_one(tmp_path):
    for name, line in {"a.txt": "(crude oil) bank", "b.txt": "hot (bank loan)"}.items():
        (tmp_path / name).write_text(line)
    phrases = nb.read_phrases([tmp_path / "b.txt", str(tmp_path / "a.txt")])
    assert [phrase.text for phrase in phrases] == ["hot bank loan", "crude oil bank"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"training": {"epoch": 1}}, "cannot be 'epoch'"),
        ({"classifier": {"strengths": [1]}}, "a name"),
        ({"composition": Leaning}, "Give an instance"),
        ({"limit": 1}, "at least 2"),
        ({"phrases": ["crude oil bank"]}, "BracketingClassifier"),
    ],
)
def test_a_mistaken_argument_is_named(tiny_space, tiny_phrases, settings, message):
    with pytest.raises(nb.NpbracketError, match=message):
        nb.Bracketer.train(**{"phrases": tiny_phrases, "space": tiny_space} | settings)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_the_interface_works_on_a_gpu(tiny_space, tiny_phrases, tmp_path):
    tiny_space.save(tmp_path / "space")
    space = nb.Space.load(tmp_path / "space", "cuda")
    training = {"loss": "contrastive", "epochs": 1, "limit": 100, "mixed_precision": False}
    model = nb.fit_composition(space, "wadd", training=training)
    assert space.neighbours(model.compose("(hot tea) bank"), 1)[0][1] > 0.5
    result = nb.cross_validate(tiny_phrases, composition=model, limit=90, **QUICK)
    assert result.accuracy > 0.9
    assert len(result.controls()) == 2
    features = nb.PhraseFeatures(composition=model).fit_transform(["crude oil bank"])
    assert features.shape == (1, 14)
