"""Finding the runs, and their settings, in folders that Hydra wrote."""

import shutil
import subprocess
import sys

import pytest

from npbracket import NpbracketError
from npbracket.app.tasks.sweep import find_runs
from npbracket.evaluation.sweep.leaderboard import Leaderboard

APP = """
import hydra
from hydra.core.hydra_config import HydraConfig
from pathlib import Path

@hydra.main(".", "config", version_base="1.3")
def run(config):
    Path(HydraConfig.get().runtime.output_dir, "metrics.json").write_text('{"accuracy": 0.5}')
    return 0.5

run()
"""
CONFIG = """
task: bracketing
seed: 0
rate: 1
features: [pmi]
note: ${oc.env:HOME}
hydra: {sweeper: {params: {rate: "1,2"}}}
"""
COMMANDS = [
    "-m features=[pmi],[pmi,pos] seed=range(3) hydra.sweep.dir=grid",
    "note='a,b=c' hydra.run.dir=single",
    "task=sweep hydra.run.dir=grid/report",
]


def launch(folder, command):
    (folder / "app.py").write_text(APP)
    (folder / "config.yaml").write_text(CONFIG)
    subprocess.run([sys.executable, "app.py", *command.split()], cwd=folder, check=True)


def given(run):
    return {key: value for key, value in run.settings.items() if value}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hydra")
    for command in COMMANDS:
        launch(folder, command)
    return folder


@pytest.fixture
def root(written, tmp_path):
    return shutil.copytree(written, tmp_path / "copy")


def test_a_grid_is_read_in_order_without_an_earlier_report(root):
    runs = find_runs(root / "grid")
    assert [run.name for run in runs] == [str(number) for number in range(12)]
    assert given(runs[10]) == {"rate": "2", "features": "[pmi,pos]", "seed": "1"}
    assert [len(row.runs) for row in Leaderboard(runs).contenders] == [3] * 4


def test_jobs_that_never_started_are_found(root):
    settings = {run.name: run.settings for run in find_runs(root / "grid")}
    for name in ("4", "11"):
        shutil.rmtree(root / "grid" / name)
    missing = [run for run in find_runs(root / "grid") if run.status == "unfinished"]
    assert [(run.name, run.settings) for run in missing] == [(n, settings[n]) for n in ("4", "11")]


def test_runs_that_a_smaller_sweep_did_not_replace_are_flagged(root):
    for name in ("0", "1"):
        (root / "grid" / name / ".hydra/launch.json").write_text('{"started": 1}')
    assert [run.name for run in find_runs(root / "grid") if not run.is_leftover] == ["0", "1"]


def test_separate_launches_are_filled_in_with_unresolved_defaults(root):
    runs = {run.name: given(run) for run in find_runs(root)}
    assert runs["single"] == {"rate": "1", "features": "[pmi]", "seed": "0", "note": "a,b=c"}
    assert runs["grid/0"]["note"] == "${oc.env:HOME}"


def test_a_switch_is_one_value_in_a_sweep_and_in_a_single_run(tmp_path):
    launch(tmp_path, "-m rate=1 +quick=false hydra.sweep.dir=runs/sweep")
    launch(tmp_path, "+quick=false seed=1 hydra.run.dir=runs/single")
    assert [run.settings["quick"] for run in find_runs(tmp_path / "runs")] == ["false"] * 2


def test_damaged_settings_lose_no_run(root, caplog):
    (root / "grid/1/.hydra/hydra.yaml").write_text("hydra: [")
    assert [run.status for run in find_runs(root / "grid")] == ["finished"] * 12
    assert "Cannot read the settings" in caplog.text


def test_a_search_is_ranked_under_short_names(tmp_path):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = "-m hydra/sweeper=optuna hydra.sweeper.n_trials=3 hydra.sweeper.sampler.seed=0"
    launch(tmp_path, f"{search} rate=interval(0.1,0.9) hydra.sweep.dir=search")
    rows = Leaderboard(find_runs(tmp_path / "search")).contenders
    assert [run.is_trial for row in rows for run in row.runs] == [True] * 3
    for row in rows:
        assert row.name == f"rate={round(float(row.settings['rate']), 4)}"


def test_a_folder_without_runs_is_refused(tmp_path):
    with pytest.raises(NpbracketError, match="holds no runs"):
        find_runs(tmp_path)
