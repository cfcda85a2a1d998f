"""Which runs share a leaderboard and a row, and what is said of them."""

import numpy as np
import pytest
from scipy import stats

from npbracket.evaluation.items import Items, paired_test

GOLD = np.arange(60.0)


def rated(noise, prefix="pair"):
    """Give the items and the metrics of a model whose scores are people's ratings plus noise."""
    predicted = GOLD + noise * np.random.default_rng(noise).normal(size=len(GOLD))
    names = np.array([f"{prefix} {n}" for n in range(len(GOLD))])
    items = Items("spearman", names, np.full(60, ""), GOLD, predicted, np.ones(60, bool))
    score = stats.spearmanr(GOLD, predicted).statistic
    return items, {"spearman": score, "interval": [score - 0.1, score + 0.01], "coverage": 1}


def column(sweep, key, table="results"):
    return [row[key] for row in sweep.table(table)]


def test_each_test_set_has_its_own_leaderboard(sweep):
    for word, name, mistakes in [("tea", "a", 9), ("tea", "b", 20), ("gin", "c", 1)]:
        sweep.train(name, range(mistakes), word=word, flags={"sources": {"dataset": word}})
    sweep.add("d", {}, error="No luck.", flags={"sources": {"dataset": "gin"}})
    page = sweep.report()
    assert column(sweep, "name") == ["a", "b", "c", "d"]
    assert column(sweep, "test_set") == ["1. tea, 50 phrases"] * 2 + ["2. gin, 50 phrases"] * 2
    assert [(t["name"], t["against"]) for t in sweep.table("tests")] == [("a", "b")]
    assert sweep.text("results.tex").count(r"\begin{tabular}") == 2
    assert r"a & \textbf{77.5}" in sweep.text("results.tex")
    ids = [found["id"] for _, found in page.tags if "id" in found]
    assert len(ids) == len(set(ids))


def test_runs_that_left_out_learnt_phrases_are_compared_on_those_that_they_share(sweep):
    sweep.train("fresh", range(20), controls={"shuffled": {"accuracy": 0.25, "p": 0.5}})
    sweep.train("tuned", range(20, 25), learnt=range(20))
    page = sweep.report()
    assert column(sweep, "name") == ["fresh", "tuned"]
    assert sweep.numbers("results", "accuracy") == [1, 0.75]
    assert sweep.numbers("results", "own_accuracy") == [0.5, 0.75]
    assert sweep.numbers("tests", "p") == [0.5, 2 / 2**5]
    assert sweep.numbers("tests", "gain") == [0.5 - 0.25, 1 - 0.75]
    assert "control_shuffled" not in sweep.table("results")[0]  # it is of other phrases
    assert "Accuracy is on the 20 phrases that the runs share" in page.text


def test_an_outside_system_is_not_scored_on_its_rivals_development_fold(sweep):
    sweep.train("wadd", range(4))
    rows = [
        {"phrase": f"tea cup {n:03}", "gold": "left", "predicted": "left" if n < 100 else "right"}
        for n in [*range(40), *range(100, 110)]
    ]
    sweep.add("parser", {"accuracy": 0.8, "test_set": "tea"}, rows)
    sweep.report()
    assert column(sweep, "name") == ["parser", "wadd"]
    assert sweep.numbers("results", "accuracy") == [1, 0.9]
    assert sweep.numbers("tests", "gain") == [0.1]


@pytest.mark.parametrize(("phrases", "is_bold"), [(49, False), (50, True)])
def test_with_few_development_phrases_nothing_is_bold(sweep, phrases, is_bold):
    for name, mistakes in [("a", 0), ("b", 9)]:
        sweep.train(name, range(mistakes), development_phrases=phrases)
    classes = {name for _, found in sweep.report().tags for name in found.get("class", "").split()}
    assert ("best" in classes) == (r"\textbf" in sweep.text("results.tex")) == is_bold


def test_the_page_says_whom_the_winner_beats_and_explains_its_headings(sweep):
    controls = {"pmi + pos": {"accuracy": 0.5, "p": 0.002}, "shuffled": {"accuracy": 0.9, "p": 0.3}}
    sweep.train("a", [], controls=controls, accuracy_ann=1)
    sweep.train("b", range(4))
    text = sweep.report().text
    assert (
        "“a” is first, with 100.0. "
        "It does not differ significantly from the runner-up, “b” (+10.0, p = 0.125). "
        "It beats its control, pmi + pos (+50.0, p = 0.002). "
        "It does not differ significantly from its control, shuffled (+10.0, p = 0.300)."
    ) in text
    assert "ANN is adjective, noun, noun" in text


def test_one_table_has_every_model_on_every_test_with_intervals_and_paired_tests(sweep):
    (poor, poor_metrics), (good, good_metrics) = rated(40), rated(3)
    sweep.train("wadd", range(4))
    sweep.add("wadd", poor_metrics, items={"similarity": poor}, seed="0")  # a task of its own
    sweep.train("parser", range(20))
    sweep.add("encoder", {"similarity": good_metrics}, items={"similarity": good})
    page = sweep.report()
    wadd, parser, encoder = sweep.table("results")
    assert (wadd["accuracy"], wadd["seeds"], parser["similarity"]) == ("0.9", "1", "")
    assert (encoder["name"], encoder["accuracy"]) == ("encoder", "")
    for row, metrics in [(wadd, poor_metrics), (encoder, good_metrics)]:
        figures = [float(row[f"similarity{end}"]) for end in ("", "_low", "_high")]
        assert figures == pytest.approx([metrics["spearman"], *metrics["interval"]], rel=1e-4)
    assert column(sweep, "measure", "tests") == ["accuracy", "similarity"]
    gain = good_metrics["spearman"] - poor_metrics["spearman"]
    assert sweep.numbers("tests", "gain") == [0.4, gain]
    assert sweep.numbers("tests", "p") == [2 / 2**16, paired_test(good, poor).p]
    assert "“encoder” is first, with 0.9" in page.text
    assert sweep.text("results.tex").count(r"95\% interval") == 2


def test_ratings_of_other_items_are_another_test_set(sweep):
    for name, prefix in [("wadd", "men"), ("add", "simlex")]:
        items, metrics = rated(9, prefix)
        flags = {"sources": {"dataset": prefix}}
        sweep.add(name, metrics, items={"similarity": items}, flags=flags)
    sweep.report()
    assert column(sweep, "test_set") == ["1. men, 60 items", "2. simlex, 60 items"]
    assert sweep.numbers("results", "spearman") == [metrics["spearman"]] * 2
