import json
from dataclasses import replace

import numpy as np
import pytest

from npbracket import Bracketer
from npbracket.bracketing.answer import Bracketing
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Scores, answer_with
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT, read_spans


def phrase_of(written, **fields):
    words, spans = read_spans(written)
    return Phrase(tuple(words), spans, **fields)


@pytest.fixture
def scores():
    cases = [
        ("crude oil bank", "ANN", LEFT, RIGHT),  # in the development fold
        ("crude oil bank", "ANN", LEFT, LEFT),
        ("hot bank zorb", None, RIGHT, LEFT),
        ("hot bank loan", "NNN", RIGHT, RIGHT),
        ("crude oil bank loan", "ANNN", ((0, 1), (2, 3)), (((0, 1), 2), 3)),
    ]
    phrases = [Phrase.of_tree(tuple(text.split()), gold, tags) for text, tags, gold, _ in cases]
    answers = [answer_with(p, case[-1], 0.75) for p, case in zip(phrases, cases, strict=True)]
    answers[2] = replace(answers[2], unknown=["zorb"])
    return Scores(phrases, answers, folds=np.arange(5))


def test_metrics_leave_out_the_development_fold(scores):
    metrics = scores.metrics()
    assert metrics.pop("test_set") == scores.always("left").metrics()["test_set"]
    assert metrics == {
        "accuracy": 0.5,
        "interval": [0, 1],
        "accuracy_ann": 0.5,
        "accuracy_nnn": 1,
        "calibration_error": 0.25,
        "phrases": 5,
        "phrases_scored": 4,
        "phrases_with_unknown_words": 1,
        "refused": 0,
    }


def test_baselines_and_brackets_of_long_phrases(scores):
    assert scores.always("right").trees[-1] == (0, (1, (2, 3)))
    assert scores.always("left").accuracy() == 0.25
    model, *_ = scores.report("").tables["long_phrases"]
    assert model == {"name": "model", "phrases_of_4_or_more": 1, "accuracy": 0, "bracket_f1": 0.5}


def test_rows_name_a_side_or_show_a_tree(scores):
    rows = [(row["gold"], row["predicted"], row["correct"]) for row in scores.predictions()]
    assert rows[1] == ("left", "left", 1)
    assert rows[4] == ("((crude oil) (bank loan))", "(((crude oil) bank) loan)", 0)


def test_a_hedge_a_refusal_and_other_words_are_wrong():
    gold = phrase_of("tax (on oil) (in May)", hedges=frozenset({(1, 5)}))
    right = answer_with(gold, phrase_of("(tax (on oil)) (in May)").tree)
    hedged = answer_with(gold, phrase_of("tax ((on oil) (in May))").tree)
    other = replace(right, words=["tax", "on", "gas", "in", "May"])
    scores = Scores([gold] * 4, [right, hedged, other, Bracketing(gold.text, problem="no")])
    assert scores.is_correct.tolist() == [True, False, False, False]
    assert scores.metrics()["refused"] == 2


def test_a_lists_own_kinds_follow_the_built_in_ones():
    phrases = [
        phrase_of("(olive oil) bottle", kinds=frozenset({"base", "a product"})),
        phrase_of("cheap (garden hose)", kinds=frozenset({"base"})),
    ]
    by_kind = Scores(phrases, []).always("left").metrics()["by_kind"]
    accuracies = [(kind, row["accuracy"]) for kind, row in by_kind.items()]
    assert accuracies == [("base", 0.5), ("a product", 1)]


def test_learnt_phrases_are_counted_and_not_scored(tiny_model_folder, tiny_phrases):
    model, new = Bracketer.load(tiny_model_folder), phrase_of("(oil of) bank")
    report = Scores.of(model, [*tiny_phrases[:9], new]).report("model")
    assert [row["phrase"] for row in report.predictions] == [new.text]
    keys = "accuracy", "phrases", "phrases_scored", "phrases_learnt_from"
    assert [report.metrics[key] for key in keys] == [0, 10, 1, 9]
    whole = Scores([new, *tiny_phrases[:9]], []).always("left").metrics()
    assert report.metrics["test_set"] == whole["test_set"]
    with pytest.raises(NpbracketError, match="learnt from all 9"):
        Scores.of(model, tiny_phrases[:9])


def test_a_report_writes_its_tables_as_text(tmp_path):
    results = [{"name": "=1+1", "accuracy": 0.5}, {"name": "b", "p": 1e-5}]
    report = Report(results, {"accuracy": 0.5}, tables={"empty": []})
    report.write(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["metrics.json", "results.tsv"]
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"accuracy": 0.5}
    assert (tmp_path / "results.tsv").read_text().splitlines()[1] == "'=1+1\t0.5\t"
    assert str(report).splitlines() == ["name  accuracy  p", "=1+1  0.500", f"b{' ' * 15}1.0e-05"]
