import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket import Bracketer
from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.training import NOT_MADE, DecisionTable
from npbracket.composition import Constituent
from npbracket.composition.fitting import fit_composer, observed_examples
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.datasets.folds import DEVELOPMENT, FoldSettings
from npbracket.errors import NpbracketError
from npbracket.evaluation.comparison import lauer_baselines
from npbracket.evaluation.coordination import validate_coordinator
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.scoring import Scores, ask
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT


@pytest.fixture(scope="module")
def study(tiny_phrases, tiny_resources):
    return Study(tiny_phrases, tiny_resources, {"name": "svm"}, FoldSettings(5))


def test_the_planted_structure_is_found_outside_the_development_fold(study):
    predictions = study.predict(["pmi", "plausibility"])
    assert predictions.accuracy() > 0.95
    assert (predictions.is_scored == (study.folds != DEVELOPMENT)).all()


def test_shuffled_labels_fall_to_the_majority_baseline(study):
    trees = random.Random(0).sample([p.tree for p in study.phrases], len(study.phrases))
    phrases = [
        Phrase.of_tree(p.words, tree, p.tags) for p, tree in zip(study.phrases, trees, strict=True)
    ]
    predictions = replace(study, phrases=phrases).predict(["pmi", "plausibility"])
    assert predictions.accuracy() == pytest.approx(predictions.always("right").accuracy(), abs=0.05)


def test_shuffled_vectors_lose_what_plausibility_knew(study):
    assert study.predict(["plausibility"]).accuracy() > 0.95
    assert study.with_shuffled_vectors().predict(["plausibility"]).accuracy() < 0.8


def test_the_shuffled_control_leaves_nothing_in_a_words_own_parameters(study):
    """Unless it is fitted again, a modifier's matrix still gives vectors of the right topic."""
    space, cache = study.resources.space, study.resources.cache
    lexfunc, _ = fit_composer(space, {"name": "lexfunc"}, TrainingSettings(), cache)
    control = study.with_composer(lexfunc).with_shuffled_vectors().resources
    examples = observed_examples(space, torch.arange(len(space.phrases)))
    left, right = (Constituent.of_words(control.space.table, rows) for rows in space.phrases.T)
    composed = control.composer(left, right, space.is_adjective[left.head])
    assert (composed.vectors * examples.observed).sum(1).mean() < 0.5


def test_lauers_models_compare_different_pairs(study):
    space = study.resources.space
    counts = {("crude", "oil"): 9000, ("crude", "gas"): 90000, ("hot", "tea"): 9000}
    counts |= {("tea", "milk"): 90000}
    ids = space.finder.find([*counts]).terms
    keys = pack_ids(*ids.T)
    adjacent = PatternCounts(np.sort(keys), np.array([*counts.values()])[keys.argsort()])
    texts = ["crude oil gas", "hot tea milk", "bank fish nurse"]
    phrases = [Phrase.of_tree(tuple(text.split()), LEFT) for text in texts]
    like = Scores(phrases, [])
    baselines = lauer_baselines(replace(space, patterns={"adjacent": adjacent}), like)
    assert baselines["adjacency"].is_correct.tolist() == [True, False, False]
    assert baselines["dependency"].is_correct.tolist() == [False, True, False]


def test_the_labels_of_a_fold_never_reach_its_predictions(study):
    table, is_held = study.table(["pmi"]), study.folds == 2
    flipped = replace(table, labels=np.where(is_held, 1 - table.labels, table.labels))
    spec = {"name": "svm", "strengths": [1]}
    before, after = (Splits(t, study.folds, spec).held_out()[0] for t in (table, flipped))
    assert (before == after)[is_held].all()
    assert (before != after)[~is_held].all()


def test_the_development_fold_picks_the_strength(study):
    spec = {"name": "svm", "strengths": [1e-6, 3]}
    assert Splits(study.table(["basic"]), study.folds, spec).strength() == 3


def test_a_diverged_classifier_is_an_error(study):
    reckless = replace(study, classifier={"name": "mlp", "learning_rate": 1e9, "strengths": [1]})
    with pytest.raises(NpbracketError, match="diverged"):
        reckless.predict(["pmi"])


def test_long_phrases_among_short_ones_keep_their_places(study):
    long = Phrase.of_tree(("crude", "oil", "bank", "loan"), ((0, 1), (2, 3)))
    mixed = replace(study, phrases=[*study.phrases[:50], long, *study.phrases[50:]])
    table = mixed.table(["pmi", "plausibility"])
    assert sorted(table.labels[table.owners == 50]) == [NOT_MADE] * 3 + [0, 1]
    predictions, _ = mixed.validate(table)
    assert predictions.is_correct[50]
    assert predictions.accuracy() > 0.95


def test_a_tables_answers_are_those_that_the_model_gives_its_users(tiny_model_folder):
    texts = [
        "crude oil bank",
        "two crude oil bank",
        "oil of bank",
        "very hot tea zorb",
        "two oil bank",
    ]
    phrases = [Phrase(tuple(text.split())) for text in texts]
    bracketer = Bracketer.load(tiny_model_folder)
    model, trees = bracketer.model, {3: LEFT, 4: (LEFT, 3)}
    phrases = [Phrase.of_tree(phrase.words, trees[len(phrase.words)]) for phrase in phrases]
    table = DecisionTable.build(phrases, model.space, model.composer, model.features)
    answers = table.answers(model.classifier(table.blocks()).numpy(), model.space)
    for own, users in zip(answers, ask(bracketer, phrases), strict=True):
        assert (own.tree, own.unknown) == (users.tree, users.unknown)
        assert own.probability == pytest.approx(users.probability, abs=1e-4)


def test_the_fallback_share_is_of_all_modifiers(study):
    space, cache = study.resources.space, study.resources.cache
    lexfunc, _ = fit_composer(space, {"name": "lexfunc"}, TrainingSettings(), cache)
    phrases = [Phrase.of_tree((first, "oil", "zorb"), LEFT) for first in ("crude", "zorb")]
    assert replace(study, phrases=phrases).with_composer(lexfunc).fallback_share() == 0.25
    assert study.fallback_share() == 0


def test_coordination_is_scored_beside_its_baselines(tiny_space, tiny_composer, tiny_coordinations):
    report = validate_coordinator(tiny_space, tiny_composer, tiny_coordinations)
    assert report.metrics["accuracy"] > 0.95
    assert report.metrics["majority"] == pytest.approx(0.5, abs=0.05)
    assert len(report.predictions) == len(tiny_coordinations)
    with pytest.raises(NpbracketError, match="at least 10 cases"):
        validate_coordinator(tiny_space, tiny_composer, tiny_coordinations[:12])
