"""Options in sweeps, failed trials and reruns, with a stand-in for the task."""

import json

import pytest
from omegaconf import OmegaConf

from npbracket import NpbracketError
from npbracket.app.task import Task, changed_settings
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS
from npbracket.app.tasks.sweep import find_runs
from npbracket.common.artifacts import replacing
from npbracket.composition.composer import resolve_spec
from npbracket.composition.minibatch import DivergedError
from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep.leaderboard import Leaderboard

searches = pytest.mark.filterwarnings("ignore:::optuna", "ignore:::hydra_plugins")


def stand_in(job):
    """Save a model and only then look at the settings, as a late failure would."""
    with replacing(job.output / "model", "model") as folder:
        (folder / "model.json").write_text(str(job.config.seed))
    resolve_spec(job.config.composition)
    if job.config.dataset.path:
        raise NpbracketError("No such file.")
    if (rate := job.config.training.learning_rate or 0) > 1:
        raise DivergedError("Training diverged.")
    return Report([], {"development_accuracy": rate, "composition": job.config.composition})


@pytest.fixture
def run(run_script, monkeypatch, tmp_path):
    monkeypatch.setitem(TRAINING_TASKS, "bracketing", Task(stand_in, changed_settings))
    folders = [f"hydra.run.dir={tmp_path}/out", f"hydra.sweep.dir={tmp_path}/out"]
    return lambda command, script="train": run_script(script, *command.split(), base=folders)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_an_option_goes_to_the_models_of_a_sweep_that_have_it(run, out):
    assert run("-m composition=wadd,plf composition.ridge=1,2").error is None
    runs = find_runs(out)
    assert [r.metrics["composition"].get("ridge") for r in runs] == [None, None, 1, 2]
    names = {row.name: len(row.runs) for row in Leaderboard(runs).contenders}
    assert names == {"wadd": 1, "plf, composition.ridge=1": 1, "plf, composition.ridge=2": 1}


def test_an_option_of_every_model_but_the_default_needs_no_prefix(run, out):
    assert run("-m composition=lexfunc,plf composition.ridge=1").error is None
    assert [r.metrics["composition"]["ridge"] for r in find_runs(out)] == [1, 1]


@pytest.mark.parametrize(
    "command", ["composition.ridge=1", "-m composition=add,dil composition.ridge=1"]
)
def test_an_option_that_no_model_has_is_refused(run, command):
    assert "cannot be 'ridge'" in run(command).error


def test_a_failed_rerun_leaves_the_finished_run_alone_and_a_good_one_replaces_it(run, out):
    run("seed=1 name=seed-${seed}")
    before = contents(out)
    assert run("seed=2 dataset.path=typo").error == "Error: No such file."
    assert {
        path: data for path, data in contents(out).items() if "rerun" not in path.parts
    } == before
    kept, failed = find_runs(out)
    assert (kept.status, kept.settings["name"], kept.seeds) == ("finished", "seed-1", "seed=1")
    assert (failed.name, failed.problem, failed.seeds) == ("rerun", "No such file.", "seed=2")

    assert run("seed=3").error is None
    assert contents(out).keys() == before.keys()
    assert (out / "model/model.json").read_text() == "3"
    assert [r.seeds for r in find_runs(out)] == ["seed=3"]


def test_a_rerun_spares_a_folder_that_only_has_the_name_of_a_model(run, out):
    (out / "model").mkdir(parents=True)
    for name in ("metrics.json", "model/mine.py"):
        (out / name).write_text("{}")
    assert "is not a saved model" in run("seed=1").error
    assert (out / "model/mine.py").exists() and (out / "metrics.json").exists()


@searches
def test_a_diverged_trial_does_not_end_a_search_but_a_mistake_does(run, out):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = "search=optuna training.learning_rate=choice(0.1,0.2,9) hydra.sweeper.n_trials="
    assert run(f"{search}4").error is None
    trials = find_runs(out)
    assert len(trials) == 4
    assert {trial.problem for trial in trials} == {"", "Training diverged."}
    best = max(trial.metrics.get("development_accuracy", 0) for trial in trials)
    assert OmegaConf.load(out / "optimization_results.yaml").best_value == best

    assert run(f"{search}2").error is None
    assert [trial.name for trial in find_runs(out) if trial.is_leftover] == ["2", "3"]
    assert "No such file" in run(f"{search}2 dataset.path=typo").error


@searches
def test_evaluate_searches_on_the_score_of_its_task(run, out, monkeypatch):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    monkeypatch.setitem(
        EVALUATION_TASKS,
        "similarity",
        Task(lambda job: Report([], {"spearman": job.config.seed / 10}), []),
    )
    command = "task=similarity search=optuna seed=range(9) hydra.sweeper.n_trials=2"
    assert run(command, "evaluate").error is None
    scores = [json.loads(path.read_text())["spearman"] for path in out.glob("*/metrics.json")]
    assert OmegaConf.load(out / "optimization_results.yaml").best_value == max(scores)
