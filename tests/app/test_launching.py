"""Options in sweeps, failed trials and reruns, with a stand-in for the task."""

import json
import logging
from pathlib import Path
from unittest.mock import Mock

import pytest
from omegaconf import OmegaConf

from npbracket import NpbracketError
from npbracket.app.run_folder import RunFolder
from npbracket.app.task import Task, changed_settings
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS
from npbracket.app.tasks.sweep import find_runs
from npbracket.common.artifacts import replacing
from npbracket.common.epochs import DivergedError
from npbracket.composition.composer import resolve_spec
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
    logging.getLogger(__name__).info("Seed %d.", job.config.seed)
    tables = {name: [{"seed": job.config.seed}] for name in job.config.options.get("tables", [])}
    metrics = {"development_accuracy": rate, "composition": job.config.composition}
    return Report([], metrics, tables={"empty": [], **tables})


@pytest.fixture
def run(run_script, monkeypatch, tmp_path):
    monkeypatch.setitem(TRAINING_TASKS, "bracketing", Task(stand_in, changed_settings))
    folders = [f"hydra.run.dir={tmp_path}/out", f"hydra.sweep.dir={tmp_path}/out"]
    return lambda command, script="train": run_script(script, *command.split(), base=folders)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_an_option_goes_to_the_models_of_a_sweep_that_have_it(run, out):
    assert run("-m composition=wadd,plf composition.ridge=1,2").error is None
    runs = find_runs(out)
    assert [r.metrics["composition"].get("ridge") for r in runs] == [None, None, 1, 2]
    names = {row.name: row.seed_count for row in Leaderboard(runs).contenders}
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


@pytest.mark.parametrize("name", ["model/mine.py", "metrics.json", "train.log", "predictions.tsv"])
def test_a_folder_in_which_a_users_file_is_in_the_way_is_refused(run, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    assert name in run("seed=1").error
    assert contents(out) == {Path(name): b"mine"}


def test_a_rerun_keeps_users_files_and_removes_only_its_own_stale_ones(run, out):
    run("+options.tables=[stale,edited]")
    for name in ("heads.tsv", "curves.png", "edited.tsv", "empty.tsv"):
        (out / name).write_text("mine")
    for _ in range(2):
        assert run("+options.tables=[heads]").error is None
    tables = {path.name: path.read_text() for path in out.glob("*.tsv")}
    mine = dict.fromkeys(["heads.tsv", "edited.tsv", "empty.tsv"], "mine")
    assert tables == mine | {"new-heads.tsv": "seed\n0\n"}
    assert (out / "curves.png").read_text() == "mine"


@pytest.mark.parametrize(("script", "task"), [("evaluate", "bracketing"), ("train", "heads")])
def test_another_task_does_not_replace_a_finished_run(run, out, script, task):
    run("seed=1")
    before = contents(out)
    assert "holds the results of train.py task=bracketing" in run(f"task={task}", script).error
    assert contents(out) == before


def test_a_mistyped_task_does_not_spoil_its_folder(run, out):
    assert "task cannot be" in run("task=bracketng").error
    assert run("seed=1").error is None
    assert not (out / "error.txt").exists()


def test_a_second_run_in_a_busy_folder_touches_nothing(run, out):
    with RunFolder.open(out, "train", "bracketing"):
        assert "Another run is using" in run("seed=2").error
        assert not contents(out)


@pytest.mark.parametrize("is_rerun", [False, True])
def test_a_stopped_run_resumes_and_its_log_says_so(run, out, monkeypatch, is_rerun):
    if is_rerun:
        run("seed=0")
    with monkeypatch.context() as patch:
        patch.setattr(Report, "write", Mock(side_effect=KeyboardInterrupt))
        assert run("seed=1").error == 130
    assert run("seed=1").error is None
    log = (out / "train.log").read_text()
    assert (log.count("Resuming"), log.count("Seed 1"), log.count("Seed 0")) == (1, 2, 0)
    assert "Resuming" not in run("seed=1").stdout


def test_a_full_disk_gives_one_line_and_keeps_the_earlier_run(run, out):
    resource = pytest.importorskip("resource")
    run("seed=1")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        outcome = run("seed=2")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "free space" in outcome.error and "\n" not in outcome.error
    assert not outcome.stderr
    assert (out / "model/model.json").read_text() == "1"
    assert run("seed=2").error is None


@searches
def test_a_stored_search_goes_on_with_new_trials(run, out):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = "search=optuna training.learning_rate=interval(0.1,0.9) hydra.sweeper.n_trials=2"
    for _ in range(2):
        assert run(f"{search} hydra.sweeper.storage=sqlite:///search.db").error is None
    trials = find_runs(out)
    scores = {trial.metrics["development_accuracy"] for trial in trials}
    assert len(scores) == 4
    assert not any(trial.is_leftover for trial in trials)
    assert OmegaConf.load(out / "optimization_results.yaml").best_value == max(scores)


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
