"""No command gives a figure that means something other than it seems to."""

import json

import pytest
import yaml

import npbracket as nb
from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.task import changed_settings
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS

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


def test_an_ignored_setting_is_named(run_script, tiny_model_folder):
    run = run_script("evaluate", f"model={tiny_model_folder}", "training.epochs=2")
    [warning] = (line for line in run.stdout.splitlines() if "ignores" in line)
    assert all(key in warning for key in ("corpus.path", "training.epochs", "folds.count"))
    assert "ignores" not in run_script("train", QUICK).stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate composition=lexfunc", "not made with the given composition"),
        ("evaluate features=[pos] classifier=mlp", "given features and classifier"),
        ("evaluate dataset.limit=5", "does not use dataset.limit"),
    ],
)
def test_a_setting_that_would_misname_the_result_is_refused(
    run_script, tiny_model_folder, command, message
):
    assert message in run_script(*command.split(), f"model={tiny_model_folder}").error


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
