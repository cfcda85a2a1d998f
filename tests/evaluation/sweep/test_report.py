"""The report's tables, tests and figures."""

import shutil
import subprocess
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.plots import plot_scores, plot_series
from npbracket.evaluation.sweep.series import find_series

CURVES = {"both": [{"training": 0.5, "validation": 0.6}, {"training": 0.4, "validation": 0.5}]}
CONTROLS = {name: {"accuracy": 0.5, "p": 0.001} for name in ("pmi + pos", "shuffled vectors")}
TRIAL = {"is_trial": True}


def test_seeds_are_pooled_and_a_repeat_counts_once(sweep):
    sweep.train("add", range(20), interval=[0.4, 0.6])
    for seed, mistakes in [(0, 4), (1, 8), (2, 12), (2, 12)]:
        sweep.train("matrix", range(mistakes), seed, interval=[0.6 + seed / 10, 0.95])
    sweep.report()
    matrix, add = sweep.table("results")
    assert [*matrix.values()][:7] == ["matrix", "0.8", "0.7", "0.95", "0.1", "3", "finished"]
    assert (add["name"], add["accuracy"], add["sd"]) == ("add", "0.5", "")
    assert r"matrix & \textbf{80.0} $\pm$ 10.0 & \quad {[}70.0, 95.0{]} \\" in sweep.text(
        "results.tex"
    )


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
    phrases = page.picker["questions"]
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
    sweep.report()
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
        metrics = (
            {"reconstruction": {"held_out": {key: score}}} if key == "cosine" else {key: score}
        )
        sweep.add(name, metrics, [{"first": "a", "second": "b", "cosine": 0.1}])
    sweep.report()
    ranking = [(row["name"], row[key]) for row in sweep.table("results")]
    assert ranking == [("high", "0.7"), ("low", "-0.2"), ("none", ""), ("diverged", "")]


def test_heads_are_tested_on_their_pairs(sweep):
    for side, accuracy in [("left", 0.0), ("right", 1.0)]:
        pair = {"first": "green", "second": "car", "gold": "right", "combined": side}
        sweep.add(side, {"accuracy": accuracy}, [pair] * 7)
    sweep.report()
    assert sweep.numbers("tests", "p") == [2 / 2**7]


def test_text_stays_text_and_the_page_stands_alone(sweep, caplog):
    caplog.set_level("INFO")
    markup, tex = "=1+1</script><img src=x onerror=alert(1)>", "[a_b] $\\input{x}$ 5% & 茶\x01"
    sweep.train(markup, [0], word=markup, curves=CURVES)
    sweep.train(tex, [1, 2], word=markup, curves=CURVES)
    sweep.add("crashed", {}, error=f"{markup}\n{markup}", **{markup: markup})
    page = sweep.report(title=markup, draws=True)

    assert not [line for line in caplog.records if line.name.startswith("fontTools")]
    assert markup in page.texts
    assert page.picker["questions"][0][0] == f"{markup} cup 000"
    assert [tag for tag, _ in page.tags].count("script") == 2
    links = [found for _, found in page.tags if found.get("href", "#")[0] not in "#?"]
    files = {link["download"]: b64decode(link["href"].partition(",")[2]) for link in links}
    assert files.keys() == {f"{n}.{end}" for n in ("scores", "losses") for end in ("pdf", "svg")}
    assert files == {path.name: path.read_bytes() for path in sweep.output.glob("figures/*")}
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


def test_a_label_stands_for_its_settings_and_unset_values_stay_out_of_names(sweep):
    sweep.train("gated", [], given={"name": "mine", "ridge": "1", "epochs": "5", "limit": ""})
    sweep.train("gated", [0], given={"name": "mine", "ridge": "2", "epochs": "5", "limit": ""})
    sweep.train("wadd", [0, 1], given={"name": "", "epochs": "30", "limit": ""})
    sweep.train("wadd", [0, 1, 2], given={"epochs": "30", "limit": "50"})
    sweep.report()
    names = ["mine, ridge=1", "mine, ridge=2", "wadd", "wadd, limit=50"]
    assert [row["name"] for row in sweep.table("results")] == names


@pytest.mark.parametrize("by_loss", [False, True])
def test_after_a_search_the_best_trial_is_the_best_on_development_data(sweep, by_loss):
    for name, mistakes, score in [("lucky", 0, 0.6), ("chosen", 8, 0.9), ("poor", 4, 0.5)]:
        loss = {"objective": {"name": "validation_loss", "value": 1 - score, "maximise": False}}
        scores = {"development_accuracy": 1 - score} | loss if by_loss else {}
        sweep.train(name, range(mistakes), flags=TRIAL, **{"development_accuracy": score} | scores)
    text = sweep.report().text
    assert [row["name"] for row in sweep.table("results")] == ["chosen", "lucky", "poor"]
    assert '"best": "chosen"' in sweep.text("metrics.json")
    assert "“chosen” is first, with 80.0. It is worse than the runner-up, “lucky”" in text
    assert r"\textbf{100.0}" not in sweep.text("results.tex")


def test_the_correct_column_judges_partial_gold_and_any_control_or_kind_is_shown(sweep):
    for name, correct in [("gated", 1), ("add", 0)]:
        row = {"phrase": "a b c d", "gold": "(a b c) d", "predicted": name, "correct": correct}
        metrics = {"accuracy": correct, "by_kind": {"name": {"phrases": 7, "accuracy": correct}}}
        metrics["controls"] = {"no vectors": {"accuracy": 0.5, "p": 0.01}} if correct else {}
        sweep.add(name, metrics, [row] * 7)
    page = sweep.report()
    assert [test["against"] for test in sweep.table("tests")] == ["no vectors", "add"]
    assert sweep.numbers("tests", "p") == [0.01, 2 / 2**7]
    assert sweep.numbers("results", "kind_name") == [1, 0]
    assert page.picker["models"][0][0]["alternatives"]["0"] == "gated"


def test_a_numeric_setting_is_a_curve_on_which_no_limit_is_all_the_labels(sweep):
    for name, more in [("wadd", 0), ("add", 4)]:
        for limit, mistakes in [("100", 8), ("", 4), ("20", 12)]:
            given = {"dataset.limit": limit}
            sweep.train(name, range(mistakes + more), given=given, labels=900, controls=CONTROLS)
    board = Leaderboard(sweep.read())
    [series] = find_series(board)
    plot_series(figure := Figure(), board, series, most_lines=9)
    lines = {line.get_label(): line.get_xydata().round(6).tolist() for line in figure.axes[0].lines}
    assert lines["wadd"] == [[20, 70], [100, 80], [900, 90]]
    assert lines["add"] == [[20, 60], [100, 70], [900, 80]]
    assert lines["pmi + pos"] == [[20, 50], [100, 50], [900, 50]]


def test_a_control_that_ties_with_its_model_is_not_hidden_under_it(sweep):
    sweep.train("wadd", range(20), controls=CONTROLS)
    board = Leaderboard(sweep.read())
    plot_scores(figure := Figure(dpi=72), board, board.contenders)
    axes = figure.axes[0]
    marks = {line.get_label(): axes.transData.transform(line.get_xydata()) for line in axes.lines}
    [(across, down)] = marks["mean"] - marks["pmi + pos"]
    assert across == 0 and down > 6  # points; a mark is 5.5 wide


def test_the_latex_table_has_intervals_marks_and_the_cap_on_ranks_and_compiles(sweep):
    held_out = {"held_out": {"cosine": 0.5, "rank_median": 1000, "rank_cap": 1000}}
    sweep.train("best", [], interval=[0.9, 1], controls=CONTROLS, reconstruction=held_out)
    sweep.train("close", [0], flags={"is_leftover": True})
    sweep.train("[a_b] $\\input{x}$ 5% & ~^#*é", range(20))
    sweep.add("crashed", {}, error="No luck.")
    sweep.report()
    table = sweep.text("results.tex")
    assert r"best & \textbf{100.0}\rlap{$^{\dagger \ddagger}$} & \quad {[}90.0, 100.0{]} &" in table
    assert r"close \emph{(earlier sweep)} & 97.5 & " in table
    assert r"50.0\rlap{$^{\downarrow}$}" in table
    assert "capped at 1,000" in table
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    paper = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{results}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", paper]
    subprocess.run(command, cwd=sweep.output, check=True)
