"""The classifier of relations, against scikit-learn and on relations that are planted."""

from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from npbracket import NpbracketError
from npbracket.datasets.relations import Compound, RelationSplit
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.relations import classify_relations, logistic_path

MODIFIERS, HEADS = [f"m{n}" for n in range(12)], [f"h{n}" for n in range(12)]
AXES = dict(zip([*MODIFIERS, *HEADS], np.eye(24, dtype="f4"), strict=True))


def test_the_path_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 6)) * [3, 1, 1, 0.3, 0.1, 0] + 2
    labels = (features @ random.normal(size=(6, 4)) / 3 + random.gumbel(size=(400, 4))).argmax(1)
    strengths = [0.003, 0.1, 10]
    path = logistic_path(features, labels, strengths)
    for strength, (weights, intercepts) in zip(strengths, path, strict=True):
        expected = LogisticRegression(C=strength, tol=1e-8, max_iter=2000).fit(features, labels)
        chances = np.exp(features @ weights.T + intercepts)
        chances /= chances.sum(1, keepdims=True)
        assert np.abs(chances - expected.predict_proba(features)).mean() < 0.003


@pytest.fixture
def added(tiny_space):
    def find(phrases):
        return {w: sum(AXES[word] for word in w) for w in phrases if AXES.keys() >= {*w}}

    return PhraseVectors(find, tiny_space)


def split_by_modifier(name, extra=()):
    """The modifier alone settles the relation."""
    parts = [[], [], [], []]
    for (m, modifier), (h, head) in product(enumerate(MODIFIERS), enumerate(HEADS)):
        parts[(m + h) % 4].append(Compound((modifier,), (head,), "abc"[m // 4]))
    return RelationSplit(name, parts[0] + parts[1], parts[2], [*parts[3], *extra])


def test_the_phrase_beats_its_head_and_what_is_not_covered_is_wrong(added):
    unknown = [Compound(("zorb",), (head,), "a") for head in HEADS[:4]]
    splits = [split_by_modifier("whole"), split_by_modifier("gaps", unknown)]
    report = classify_relations(added, splits)
    whole, gaps = report.metrics["by_split"].values()
    rows = [row for row in report.predictions if row["split"] == "gaps"]
    gold, answers = ([row[key] for row in rows] for key in ("relation", "by phrase"))
    assert (whole["f1"], gaps["coverage"]) == (1, 0.9)
    assert gaps["f1"] == pytest.approx(f1_score(gold, answers, average="weighted"))
    assert gaps["interval"][0] < gaps["f1"] < 1
    assert report.metrics["f1"] == pytest.approx((1 + gaps["f1"]) / 2)
    assert report.items["relations"].score() == report.metrics["f1"]
    head, both = whole["baselines"].values()
    assert head["f1"] < 0.5
    assert head["p"] < 0.001
    assert (both["f1"], both["gain"], both["p"]) == (1, 0, 1)


def test_the_test_part_does_not_choose_the_strength(added):
    split = split_by_modifier("own")
    wrong = [Compound(c.modifier, c.head, "a") for c in split.test]
    other = RelationSplit("own", split.training, split.validation, wrong)
    first, second = (classify_relations(added, [own]) for own in (split, other))
    assert first.metrics["strength"] == second.metrics["strength"]
    assert (first.items["relations"].predicted == second.items["relations"].predicted).all()


def test_one_covered_relation_is_refused(added):
    split = split_by_modifier("own")
    training = [compound for compound in split.training if compound.relation == "a"]
    with pytest.raises(NpbracketError, match="fewer than two relations"):
        classify_relations(added, [RelationSplit("own", training, split.validation, split.test)])
