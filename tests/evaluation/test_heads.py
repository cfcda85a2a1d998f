import json
from dataclasses import replace

import numpy as np
import pytest

from npbracket.common.cache import Cache
from npbracket.common.tensors import CPU
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.conllu import ParsedSentence
from npbracket.errors import NpbracketError
from npbracket.evaluation.heads import (
    PAPER,
    HeadStudy,
    attachments,
    evaluate_heads,
    evaluate_induction,
    sign_test,
)
from npbracket.heads.settings import HeadSettings

SETTINGS = HeadSettings(dimensions=5, classes=4, clusterings=1, max_words=4)


def parsed(text, *heads):
    words = tuple(text.split())
    return ParsedSentence(words, heads, tuple(word in ",." for word in words))


SENTENCES = [
    parsed("The dog , barks .", 1, 3, 1, -1, 3),
    parsed("Feed a cat", -1, 2, 0),
    parsed("a dog saw the cat", 1, 2, -1, 4, 2),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heads")
    (folder / "text.txt").write_text("the dog saw a cat\na cat saw the dog\nthe old dog ran\n")
    return Corpus(CorpusSettings(str(folder / "text.txt")), Cache(folder / "cache"))


def test_head_table_by_hand(corpus):
    report = evaluate_heads(HeadStudy(corpus, SENTENCES, SETTINGS, CPU, 0))
    rows, metrics, predictions = report.results, report.metrics, report.predictions
    methods = json.loads(json.dumps(metrics, allow_nan=False))["methods"]
    assert [row["name"] for row in rows][:12] == ["chance", "left", "right", *PAPER, "combined"]
    assert (metrics["sentences"], metrics["pairs"], metrics["adjacent"]) == (2, 4, 0.75)
    assert (methods["left"]["accuracy"], methods["right"]["accuracy"]) == (0.25, 0.75)
    assert methods["right"]["p_chance"] == pytest.approx(10 / 16)
    assert methods["ordered endocentric local"]["coverage"] == 0.75  # not "feed cat"
    tied = methods["unit-sum endocentric global"]
    assert (tied["ties"], tied["accuracy_ties_left"], tied["accuracy_ties_right"]) == (
        1,
        0.25,
        0.75,
    )
    assert metrics["accuracy"] == np.mean([row["combined"] == row["gold"] for row in predictions])


@pytest.mark.parametrize(("ties", "accuracy"), [("left", 0.25), ("right", 0.75)])
def test_tie_rule(corpus, ties, accuracy):
    settings = replace(SETTINGS, ties=ties)
    methods = evaluate_heads(HeadStudy(corpus, SENTENCES, settings, CPU, 0)).metrics["methods"]
    assert methods["unit-sum endocentric local"]["accuracy"] == accuracy


def test_pairs_with_unknown_words_are_scored(corpus):
    settings = replace(SETTINGS, treebank_text=False)
    report = evaluate_heads(HeadStudy(corpus, SENTENCES, settings, CPU, 0))
    metrics, predictions = report.metrics, report.predictions
    assert len(predictions) == 4
    assert metrics["methods"]["combined"]["coverage"] == 0.5  # neither "barks" nor "feed"


def test_gold_heads_never_change_a_tree(corpus):
    relabelled = [replace(s, heads=tuple(range(-1, len(s.words) - 1))) for s in SENTENCES]
    first, second = (
        evaluate_induction(HeadStudy(corpus, s, SETTINGS, CPU, 0)).predictions
        for s in (SENTENCES, relabelled)
    )
    assert [row | {"gold": 0} for row in first] == [row | {"gold": 0} for row in second]


def test_induction_table_by_hand(corpus):
    report = evaluate_induction(HeadStudy(corpus, SENTENCES, SETTINGS, CPU, 0))
    metrics, predictions = report.metrics, report.predictions
    scores = {
        name: (row["accuracy"], row["undirected"]) for name, row in metrics["methods"].items()
    }
    assert scores["next word"] == pytest.approx((4 / 6, 4 / 6))
    assert scores["previous word"] == pytest.approx((1 / 6, 4 / 6))
    assert metrics["accuracy"] == np.mean([row["combined"] == row["gold"] for row in predictions])


def test_a_wrong_root_earns_nothing():
    directed, undirected = attachments([[-1, 0, 1]], [[2, 2, -1]])
    assert (directed.tolist(), undirected.tolist()) == ([0], [1])


def test_sign_test_ignores_draws():
    assert sign_test(np.array([3, 2, 2, 1, 5]), np.array([1, 1, 1, 1, 5])) == pytest.approx(2 / 8)
    assert sign_test(np.ones(3), np.ones(3)) == 1


def test_no_sentence_of_the_chosen_length(corpus):
    with pytest.raises(NpbracketError, match="max_words"):
        evaluate_heads(HeadStudy(corpus, SENTENCES, replace(SETTINGS, max_words=2), CPU, 0))
