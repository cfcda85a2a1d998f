import json
import subprocess
import sys

import pytest
from omegaconf import OmegaConf

QUICK = ["classifier.strengths=[1]", "controls=false"]


def metrics_in(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*/metrics.json"))]


def test_a_sweep_goes_on_past_a_failed_job_and_becomes_a_report(run_script):
    run = run_script("train", "-m", "composition=lexfunc,wadd", "features=[pim],[plausibility]")
    assert "cannot be 'pim'" in run.error
    assert sorted(path.parent.name for path in run.folder.glob("*/error.txt")) == ["0", "2"]
    lexfunc, wadd = metrics_in(run.folder)
    assert lexfunc["cost"]["parameters"] > wadd["cost"]["parameters"]
    assert wadd["controls"]["shuffled vectors"]["accuracy"] < wadd["accuracy"]

    report = run_script("evaluate", "task=sweep", f"sweep.path={run.folder}", base=[])
    assert report.error is None
    assert "lexfunc" in (report.folder / "results.tsv").read_text()


def test_joblib_jobs_on_an_empty_cache_build_the_space_once(tiny_overrides, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    # In a process of its own, so that no worker outlives the test.
    command = [sys.executable, "-c", "from npbracket.app.train import main; main()", "-m"]
    settings = ["launcher=joblib", "seed=0,1,2", "cache_dir=cache", "hydra.sweep.dir=sweep"]
    subprocess.run([*command, *tiny_overrides, *QUICK, *settings], cwd=tmp_path, check=True)
    assert [metrics["accuracy"] > 0.95 for metrics in metrics_in(tmp_path / "sweep")] == [True] * 3
    logs = "".join(path.read_text() for path in tmp_path.glob("sweep/*/train.log"))
    assert logs.count("Fitting a space") == 1


def test_the_slurm_preset_runs_through_submitit(run_script, monkeypatch):
    submitit = pytest.importorskip("submitit")
    executor = submitit.AutoExecutor
    monkeypatch.setattr(submitit, "AutoExecutor", lambda **o: executor(**o | {"cluster": "local"}))
    run = run_script("train", "-m", "launcher=slurm", "hydra.launcher.gpus_per_node=null", *QUICK)
    assert run.error is None
    assert [metrics["accuracy"] > 0.95 for metrics in metrics_in(run.folder)] == [True]


@pytest.mark.filterwarnings("ignore:::optuna", "ignore:::hydra_plugins")
def test_optuna_maximises_the_development_score(run_script):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ["search=optuna", "hydra.sweeper.n_trials=2", "composition.ridge=interval(0.1,9)"]
    run = run_script("train", "composition=lexfunc", "features=[pos]", *search, *QUICK)
    assert run.error is None
    best, trials = OmegaConf.load(run.folder / "optimization_results.yaml"), metrics_in(run.folder)
    assert len(trials) == 2
    assert best.best_value == max(trial["development_accuracy"] for trial in trials)
    assert best.best_value not in [trial["accuracy"] for trial in trials]
