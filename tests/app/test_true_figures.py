"""No command gives a figure that means something other than it seems to."""

import json

import pytest
import yaml

import npbracket as nb
from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.task import changed_settings
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS
from npbracket.language.tree import LEFT, RIGHT

QUICK = "classifier.strengths=[1]"


def test_the_command_and_python_give_one_accuracy(run_script, tiny_space, tiny_dataset_file):
    run = run_script("train", "features=[pos,length]", "dataset.limit=30", "name=mine")
    result = nb.cross_validate(
        tiny_dataset_file, tiny_space, features=["pos", "length"], limit=30, folds={"count": 3}
    )
    assert run.metrics["accuracy"] == result.accuracy < 1
    assert run.table("results")[0]["name"] == "mine"
    assert "Training the model on 30 phrases" in run.stdout


def test_a_saved_model_is_scored_by_its_answers_to_phrases_that_it_did_not_learn(
    run_script, tiny_model_folder, tiny_phrases, tmp_path
):
    known = next(p for p in tiny_phrases if p.tree == ((0, 1), 2) and p.words[2][-1] not in "tsr")
    (tmp_path / "a.txt").write_text("({} {}) {}s\n".format(*known.words))
    (tmp_path / "b.txt").write_text("(two oil) barrel\n(oil of) bank\n")
    run = run_script("evaluate", f"model={tiny_model_folder}", "dataset.path=[a.txt,b.txt]")
    assert [row["predicted"] for row in run.table("predictions")] == ["right", "refused"]
    assert (run.metrics["phrases_learnt_from"], run.metrics["refused"]) == (1, 1)
    assert "Left out 1 of 3 phrases" in run.stdout
    assert run.metrics["accuracy"] == 0
    learnt = run_script("evaluate", f"model={tiny_model_folder}", "dataset.path=a.txt")
    assert "none is left" in learnt.error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate composition=lexfunc", "not made with the given composition"),
        ("evaluate features=[pos] classifier=mlp", "given classifier and features"),
        ("evaluate dataset.limit=5", "does not use dataset.limit"),
    ],
)
def test_a_setting_that_would_misname_the_result_is_refused(
    run_script, tiny_model_folder, command, message
):
    assert message in run_script(*command.split(), f"model={tiny_model_folder}").error


def test_the_bundled_model_passes_only_for_its_own_composition(run_script, tmp_path):
    (tmp_path / "a.txt").write_text("(crude zorb) barrel\nhot (zorb loan)\n")
    base = ["dataset.path=a.txt", "model=bundled"]
    assert run_script("evaluate", "composition=gated", base=base).error is None
    assert "given composition" in run_script("evaluate", "composition=wadd", base=base).error


@pytest.mark.parametrize(
    ("tasks", "schema"), [(TRAINING_TASKS, TrainConfig), (EVALUATION_TASKS, EvaluateConfig)]
)
def test_tasks_declare_only_settings_that_exist(tasks, schema):
    config = schema(composition={"name": "wadd"}, classifier={"name": "mlp"})
    assert changed_settings(config) == ["classifier"]
    for task in tasks.values():
        for key in task.reads(config) if callable(task.reads) else task.reads:
            group, _, inner = key.partition(".")
            owner = config if hasattr(config, group) else EvaluateConfig()
            assert hasattr(getattr(owner, group), inner or "__class__"), key


@pytest.mark.parametrize(("objective", "sign"), [("validation_loss", -1), ("reconstruction", 1)])
def test_a_search_maximises_its_objective_and_prints_no_test_score(run_script, objective, sign):
    search = ["search=optuna", "hydra.sweeper.n_trials=2", f"objective={objective}", QUICK]
    space = ["composition=lexfunc", "composition.ridge=interval(0.1,9)", "controls=false"]
    run = run_script("train", *search, *space)
    trials = [json.loads((run.folder / n / "metrics.json").read_text()) for n in "01"]
    values = [sign * trial["objective"]["value"] for trial in trials]
    best = yaml.safe_load((run.folder / "optimization_results.yaml").read_text())
    assert best["best_value"] == pytest.approx(max(values))
    assert objective in run.stdout
    assert not any(heading in run.stdout for heading in ("ANN", "held_out", "always choosing"))
    assert trials[0]["objective"]["value"] != trials[0]["reconstruction"]["held_out"]["cosine"]


def test_scores_use_the_taggers_tags_unless_the_files_are_asked_for(
    run_script, tiny_space, tiny_phrases, tmp_path
):
    """These tags give the labels away, and users' phrases have none."""
    sides = {LEFT: "NNN\tleft", RIGHT: "ANN\tright"}
    rows = [f"{phrase.text}\t{sides[phrase.tree]}" for phrase in tiny_phrases]
    (path := tmp_path / "tagged.tsv").write_text("\n".join(["phrase\tpos\tbracketing", *rows]))
    settings = [f"dataset.path={path}", "features=[pos]", QUICK]
    assert run_script("train", *settings).metrics["accuracy"] < 0.8
    assert run_script("train", "experiment=lazaridou2013", *settings).metrics["accuracy"] == 1
    assert nb.cross_validate(path, tiny_space, features=["pos"], folds={"count": 3}).accuracy < 0.8


def test_a_bare_evaluation_scores_shipped_phrases_that_the_model_never_saw(run_script):
    metrics = run_script("evaluate", "dataset.max_words=4", base=[]).metrics
    assert metrics["phrases_learnt_from"] < 0.01 * metrics["phrases"]
    assert metrics["by_kind"]["preposition"]["phrases"] > 10


def test_another_systems_trees_get_the_scores_that_a_model_would(run_script, tmp_path):
    gold = ["(zorb oil) bottle", "zorb (of (hot tea))", "(a zorb (garden hose))", "(zorb and) tea"]
    (tmp_path / "gold.txt").write_text("\n".join(gold))
    run = run_script("evaluate", "dataset.path=gold.txt", base=[])
    answers = nb.Bracketer.load().bracket(row["phrase"] for row in run.table("to_predict"))
    (tmp_path / "parser.txt").write_text("\n".join(a.to_penn() or "" for a in reversed(answers)))
    for path in ("parser.txt", run.folder / "predictions.tsv"):
        other = run_script("evaluate", "dataset.path=gold.txt", f"predictions={path}", base=[])
        for key in ("accuracy", "by_kind", "refused", "test_set"):
            assert other.metrics[key] == run.metrics[key]
        for key in ("phrase", "gold", "predicted", "correct"):
            own, theirs = ([row[key] for row in r.table("predictions")] for r in (run, other))
            assert own == theirs
    both = run_script("evaluate", "predictions=parser.txt", "model=bundled", base=[])
    assert "model or predictions" in both.error
