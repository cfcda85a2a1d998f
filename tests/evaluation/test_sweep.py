"""The report, from runs whose answers are made up so that the figures are known."""

import csv
import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep.report import summarise
from npbracket.evaluation.sweep.runs import read_run

SCORED = 40
CURVES = {"both": [{"training": 0.5, "validation": 0.6}, {"training": 0.4, "validation": 0.5}]}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)
        found = re.search('<script id="answers"[^>]*>(.*?)</script>', html, re.S)
        self.picker = found and json.loads(found[1])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


class Sweep:
    def __init__(self, folder):
        self.folder, self.runs, self.output = folder, [], folder / "report"

    def add(self, name, metrics, predictions=(), error=None, **settings):
        folder = self.folder / str(len(self.runs))
        Report([], metrics, [*predictions]).write(folder)
        if error:
            (folder / "error.txt").write_text(error, encoding="utf-8")
        self.runs.append((folder, folder.name, {"composition": name} | settings))

    def train(self, name, wrong, seed=0, word="tea", order=1, development="left", **metrics):
        """Phrases are all left-branching. Ten more, numbered from 100, are in fold 1."""
        answers = {n: ("right" if n in wrong else "left", 2) for n in range(SCORED)}
        answers |= dict.fromkeys(range(100, 110), (development, 1))
        rows = [
            {"phrase": f"{word} cup {n:03}", "gold": "left", "predicted": answer, "fold": fold}
            for n, (answer, fold) in answers.items()
        ]
        metrics["accuracy"] = 1 - len(wrong) / SCORED
        self.add(name, metrics, rows[::order], seed=str(seed))

    def report(self, title="sweep"):
        summarise([read_run(*run) for run in self.runs], title).write(self.output)
        return Page(self.text("report.html"))

    def text(self, name):
        return (self.output / name).read_text(encoding="utf-8")

    def table(self, name):
        with (self.output / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
            return [*csv.DictReader(file, delimiter="\t")]

    def numbers(self, name, column):
        return pytest.approx([float(row[column]) for row in self.table(name)], rel=1e-4)


@pytest.fixture
def sweep(tmp_path):
    return Sweep(tmp_path)


def test_seeds_are_pooled_and_a_repeat_counts_once(sweep):
    sweep.train("add", range(20), interval=[0.4, 0.6])
    for seed, mistakes in [(0, 4), (1, 8), (2, 12), (2, 12)]:
        sweep.train("matrix", range(mistakes), seed, interval=[0.6 + seed / 10, 0.95])
    sweep.report()
    matrix, add = sweep.table("results")
    assert [*matrix.values()][:7] == ["matrix", "0.8", "0.7", "0.95", "0.1", "3", "finished"]
    assert (add["name"], add["accuracy"], add["sd"]) == ("add", "0.5", "")
    assert r"matrix & \textbf{80.0} $\pm$ 10.0 \\" in sweep.text("results.tex")


def test_pairs_are_matched_by_phrase_without_the_development_fold_and_corrected(sweep):
    sweep.train("best", [])
    sweep.train("middle", range(4), order=-1, development="right")
    sweep.train("worst", range(12))
    sweep.train("elsewhere", range(30), word="coffee")
    page = sweep.report()
    # With n phrases won and none lost, p is 2 / 2ⁿ.
    assert sweep.numbers("tests", "p") == [2 / 2**4, 2 / 2**12, 2 / 2**8]
    assert sweep.numbers("tests", "p_holm") == [2 / 2**4, 3 * 2 / 2**12, 2 * 2 / 2**8]
    assert sweep.numbers("tests", "gain") == [0.1, 0.3, 0.2]
    assert [t["verdict"] for t in sweep.table("tests")] == ["not significant", "better", "better"]
    [middle] = page.picker["models"][1]
    phrases = page.picker["datasets"][middle["dataset"]]
    mistakes = {*map(int, middle["mistakes"])} - {*middle["unscored"]}
    assert {phrases[n][0] for n in mistakes} == {f"tea cup 00{n}" for n in range(4)}


@pytest.mark.parametrize(("second_seed", "p"), [(range(16), 2 / 2**6), (range(2), 1)])
def test_a_difference_must_hold_for_every_seed(sweep, second_seed, p):
    sweep.train("wadd", range(10))
    sweep.train("matrix", range(30), seed=0)
    sweep.train("matrix", second_seed, seed=1)
    sweep.report()
    assert sweep.numbers("tests", "p") == [p]


def test_controls_are_corrected_over_the_models_that_have_them(sweep):
    for name, mistakes, p in [("a", 2, 0.01), ("b", 4, 0.06), ("c", 20, 0.001)]:
        controls = {c: {"accuracy": 0.8, "p": p} for c in ("pmi + pos", "shuffled vectors")}
        sweep.train(name, range(mistakes), controls=controls)
    sweep.train("without", [])
    assert "1 of 3" in sweep.report().texts
    tests = [row for row in sweep.table("tests") if row["against"] == "pmi + pos"]
    assert [(t["gain"], t["p_holm"], t["verdict"]) for t in tests] == [
        ("0.15", "0.02", "better"),
        ("0.1", "0.06", "not significant"),
        ("-0.3", "0.003", "worse"),
    ]


def test_bad_runs_are_listed_beside_good_ones(sweep):
    for name in ("good", "stopped", "cut metrics", "cut predictions"):
        sweep.train(name, [])
    sweep.add("crashed", {}, error="Traceback\nValueError: no luck\n")
    (sweep.folder / "1/metrics.json").unlink()
    for path in (sweep.folder / "2/metrics.json", sweep.folder / "3/predictions.tsv"):
        path.write_text(path.read_text()[:-9])
    assert "ValueError: no luck" in sweep.report().texts
    statuses = ["finished", "unfinished", "failed", "failed", "failed"]
    assert [row["status"] for row in sweep.table("runs")] == statuses
    assert [row["status"] for row in sweep.table("results")] == statuses


@pytest.mark.parametrize("error", [None, "No such file."])
def test_a_sweep_without_any_score_still_has_a_report(sweep, error):
    sweep.add("add", {}, error=error)
    sweep.report()
    assert [(row["name"], row["accuracy"]) for row in sweep.table("results")] == [("default", "")]


@pytest.mark.parametrize("key", ["spearman", "cosine"])
def test_other_tasks_are_ranked_by_their_own_score(sweep, key):
    for name, score in [("none", None), ("diverged", float("nan")), ("low", -0.2), ("high", 0.7)]:
        sweep.add(name, {key: score}, [{"first": "a", "second": "b", "cosine": 0.1}])
    sweep.report()
    ranking = [(row["name"], row[key]) for row in sweep.table("results")]
    assert ranking == [("high", "0.7"), ("low", "-0.2"), ("none", ""), ("diverged", "")]


def test_heads_are_tested_on_their_pairs(sweep):
    for side, accuracy in [("left", 0.0), ("right", 1.0)]:
        pair = {"first": "green", "second": "car", "gold": "right", "combined": side}
        sweep.add(side, {"accuracy": accuracy}, [pair] * 7)
    sweep.report()
    assert sweep.numbers("tests", "p") == [2 / 2**7]


def test_text_stays_text_and_the_page_stands_alone(sweep):
    markup, tex = "=1+1</script><img src=x onerror=alert(1)>", "[a_b] $\\input{x}$ 5% & 茶\x01"
    sweep.train(markup, [0], word=markup, curves=CURVES)
    sweep.train(tex, [1, 2], word=markup, curves=CURVES)
    sweep.add("crashed", {}, error=f"{markup}\n{markup}", **{markup: markup})
    page = sweep.report(title=markup)

    assert markup in page.texts
    assert page.picker["datasets"][0][0][0] == f"{markup} cup 000"
    assert [tag for tag, _ in page.tags].count("script") == 2
    assert all(found.get("href", "#").startswith("#") for _, found in page.tags)
    plots = [found["src"] for _, found in page.tags if "src" in found]
    assert len(plots) == 2
    for plot in plots:
        svg = ElementTree.fromstring(b64decode(plot.removeprefix("data:image/svg+xml;base64,")))
        assert r"$\input{x}$" in "".join(svg.itertext())

    escaped = r"{[}a\_b{]} \$\textbackslash{}input\{x\}\$ 5\% \& 茶 "
    assert f"\n{escaped} & " in sweep.text("results.tex")
    for name in ("results", "runs", "tests"):
        rows = sweep.table(name)
        assert not any(text.startswith("=") for row in rows for text in (*row, *row.values()))
