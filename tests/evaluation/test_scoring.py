import json

import numpy as np
import pytest

from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Predictions
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT


@pytest.fixture
def predictions():
    cases = [
        ("crude oil bank", "ANN", LEFT, RIGHT),  # in the development fold
        ("crude oil bank", "ANN", LEFT, LEFT),
        ("hot bank zorb", "ANN", RIGHT, LEFT),
        ("tea bank loan", "NNN", RIGHT, RIGHT),
        ("crude oil bank loan", "ANNN", ((0, 1), (2, 3)), (((0, 1), 2), 3)),
    ]
    phrases = [Phrase.of_tree(tuple(text.split()), gold, tags) for text, tags, gold, _ in cases]
    return Predictions(phrases, [(case[-1], 0.75) for case in cases], np.arange(5) > 0)


def test_metrics_leave_out_the_development_fold(predictions, tiny_space):
    assert predictions.metrics(tiny_space) == {
        "accuracy": 0.5,
        "interval": [0, 1],
        "accuracy_ann": 0.5,
        "accuracy_nnn": 1,
        "calibration_error": 0.25,
        "phrases": 5,
        "phrases_scored": 4,
        "phrases_with_unknown_words": 1,
    }


def test_baselines_and_brackets_of_long_phrases(predictions):
    assert predictions.always("right").best[-1][0] == (0, (1, (2, 3)))
    assert predictions.always("left").accuracy() == 0.25
    model, *_ = predictions.long_phrase_rows()
    assert model == {"name": "model", "phrases_of_4_or_more": 1, "accuracy": 0, "bracket_f1": 0.5}


def test_rows_name_a_side_or_show_a_tree(predictions):
    rows = [(row["gold"], row["predicted"], row["correct"]) for row in predictions.rows()]
    assert rows[1] == ("left", "left", 1)
    assert rows[4] == ("((crude oil) (bank loan))", "(((crude oil) bank) loan)", 0)


def test_a_report_writes_its_tables_as_text(tmp_path):
    results = [{"name": "=1+1", "accuracy": 0.5}, {"name": "b", "p": 1e-5}]
    report = Report(results, {"accuracy": 0.5}, tables={"empty": []})
    report.write(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["metrics.json", "results.tsv"]
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"accuracy": 0.5}
    assert (tmp_path / "results.tsv").read_text().splitlines()[1] == "'=1+1\t0.5\t"
    assert str(report).splitlines() == ["name  accuracy  p", "=1+1  0.500", f"b{' ' * 15}1.0e-05"]
