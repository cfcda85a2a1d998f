"""Reconstruction and human judgements, on words that lie on a circle."""

import math

import numpy as np
import pytest
import torch

from npbracket import NpbracketError, Space
from npbracket.common.tensors import unit
from npbracket.composition.composer import Composer
from npbracket.composition.fitted import FittedComposition
from npbracket.composition.fitting import PhraseSplit
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.datasets.judgements import JudgedPair, JudgedPhrase
from npbracket.evaluation import judgements, reconstruction
from npbracket.evaluation.compositionality import compositionality
from npbracket.evaluation.phrase_vectors import PhraseVectors, words_at

DEGREES = {"crude-j": 0, "oil-n": 20, "gas-n": 50, "bank-n": 90, "tea-n": 140}
ADD = Composer({"name": "add"}, 2)


def at(*degrees):
    angles = torch.tensor(degrees).deg2rad()
    return torch.stack([angles.cos(), angles.sin()], 1)


def cosine(degrees):
    return math.cos(math.radians(degrees))


@pytest.fixture
def space():
    """Every observed phrase is "crude oil", which addition puts at 10 degrees."""
    return Space(
        [*DEGREES],
        at(*DEGREES.values()),
        torch.arange(5),
        torch.tensor([[0, 1]] * 5),
        3 * at(10, 18, 45, 60, 180),
        Vocabulary([*DEGREES], np.ones(5, int), 5),
        {},
    )


@pytest.fixture
def added(space):
    return PhraseVectors.of_composition(FittedComposition(space, ADD))


def test_a_rank_counts_the_words_closer_to_the_observed_phrase(space, monkeypatch):
    split = PhraseSplit(torch.arange(0), torch.arange(5), torch.tensor([2]))
    monkeypatch.setattr(reconstruction, "split_phrases", lambda _: split)
    held_out, new = reconstruction.reconstruction(space, ADD)  # the ranks are 1, 2, 3, 4 and 5
    assert held_out == {
        "name": "held_out",
        "phrases": 5,
        "cosine": pytest.approx(np.mean([*map(cosine, [0, 8, 35, 50, 170])])),
        "rank_q1": 2,
        "rank_median": 3,
        "rank_q3": 4,
        "rank_5_or_better": 1,
        "rank_cap": 1000,
    }
    assert (new["name"], new["rank_median"]) == ("new_modifiers", 3)
    monkeypatch.setattr(reconstruction, "_WORST_RANK", 2)
    assert reconstruction.reconstruction(space, ADD)[0]["rank_q3"] == 2


def test_word_similarity_covers_the_known_pairs(added):
    ratings = {"gas": 9, "banks": 5, "tea": 1, "zorb": 0}
    report = judgements.similarity(
        added, [JudgedPair(("oil",), (word,), score) for word, score in ratings.items()]
    )
    assert (report.metrics["spearman"], report.metrics["coverage"]) == (1, 0.75)
    assert report.metrics["interval"] == pytest.approx([1, 1])
    assert report.items["similarity"].is_covered.tolist() == [True, True, True, False]
    assert report.predictions[3]["cosine"] is None
    cosines = [row["cosine"] for row in report.predictions[:3]]
    assert cosines == pytest.approx([*map(cosine, [30, 70, 120])], abs=1e-6)


def test_phrase_similarity_composes_and_leaves_out_verbs(added):
    pairs = [
        JudgedPair(("crude", "oil"), ("gas", "bank"), 3, "AN"),
        JudgedPair(("oil", "gas"), ("tea",), 2, "NN"),
        JudgedPair(("bank", "tea"), ("gas", "oil"), 1, "VO"),
    ]
    report = judgements.similarity(added, pairs)
    cosines = [row["cosine"] for row in report.predictions]
    assert cosines == pytest.approx([cosine(70 - 10), cosine(140 - 35), None], abs=1e-6)
    coverage = {name: own["coverage"] for name, own in report.metrics["by_type"].items()}
    assert coverage == {"AN": 1, "NN": 1, "VO": 0}
    assert report.metrics["coverage"] == pytest.approx(2 / 3)


def test_phrase_types_are_not_pooled(added):
    """Within each type the cosines run against the ratings. Pooled, they would run with them."""
    cases = [("AN", "oil", 8), ("AN", "gas", 9), ("NN", "bank", 1), ("NN", "tea", 2)]
    pairs = [JudgedPair(("crude", "oil"), (word,), score, kind) for kind, word, score in cases]
    metrics = judgements.similarity(added, pairs).metrics
    assert metrics["by_name"]["all"] > 0
    assert metrics["spearman"] == pytest.approx(-1)
    assert [own["spearman"] for own in metrics["by_type"].values()] == pytest.approx([-1, -1])


def test_acceptability_leads_with_the_head_cosine(added):
    ratings = {"oil": 1, "gas": 2, "tea": 3}
    phrases = [JudgedPhrase(("crude", word), score) for word, score in ratings.items()]
    report = judgements.acceptability(added, phrases)
    assert (report.results[0]["name"], report.metrics["spearman"]) == ("head_cosine", -1)
    assert report.predictions[1]["head_cosine"] == pytest.approx(cosine(25))
    with pytest.raises(NpbracketError, match="at most two"):
        added([("crude", "oil", "bank")])


def test_plausibility_is_measured_among_a_model_s_own_vectors(space):
    """This model is wider than the space. A word has an axis, and a phrase is nearer its head."""
    axes = dict(zip(["crude", "oil", "gas", "bank", "tea"], np.eye(5, dtype="f4"), strict=True))

    def find(phrases):
        return {
            w: axes[w[0]] if len(w) == 1 else 0.6 * axes[w[0]] + 0.8 * axes[w[1]] for w in phrases
        }

    report = judgements.acceptability(PhraseVectors(find, space), [JudgedPhrase(("gas", "oil"), 1)])
    [row] = report.predictions
    entropy = -(3 / 7) * math.log(3 / 7) - (4 / 7) * math.log(4 / 7)
    assert [row["head_cosine"], row["density"], row["entropy"]] == pytest.approx(
        [0.8, 0.28, entropy]
    )


def test_a_saved_model_gives_the_vectors_of_compose(tiny_bracketer):
    vectors = PhraseVectors.of_model(tiny_bracketer)
    texts = ["crude oil", "tea", "crude oil barrel", "zorb oil", "oil of", "(oil", "oil and gas"]
    rows, is_covered = vectors([tuple(text.split()) for text in texts])
    assert is_covered.tolist() == [True] * 3 + [False] * 4
    np.testing.assert_allclose(rows[:3], tiny_bracketer.compose(texts[:3]))
    assert vectors.composition.composer is tiny_bracketer.composer


def test_a_readout_takes_other_vectors_into_the_space(tiny_space):
    """The model is a rotation of the observed vectors, but has a wrong one for an "idiom"."""
    size, phrases = tiny_space.dimensions, words_at(tiny_space, tiny_space.phrases)
    observed = unit(tiny_space.phrase_vectors).numpy()
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(size + 3, size)))[0]
    known = dict(zip(phrases, observed @ turn.T, strict=True))
    literal, idiom, unknown = phrases[:3]
    other = (observed @ observed[1]).argmin()
    known[idiom] = observed[other] @ turn.T
    del known[unknown]
    vectors = PhraseVectors(lambda asked: {w: known[w] for w in asked if w in known}, tiny_space)
    rated = [JudgedPhrase(words, 1) for words in (literal, idiom, unknown)]
    scores = compositionality(vectors, rated, None, 1)
    expected = [1, observed[other] @ observed[1], None]
    assert [score.cosine for score in scores] == pytest.approx(expected, abs=1e-3)
    assert "no vector" in scores[2].problem
