"""A user's own task, and the origin that every run records."""

import hashlib
import platform
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import torch

from npbracket import NpbracketError
from npbracket.app import origin, task
from npbracket.app.tasks import register_task
from npbracket.common.registry import import_plugins

PLUGIN = """
from npbracket.app.tasks import Report, register_task

@register_task("lines", reads=["dataset.path", "options.weight"])
def count_lines(job):
    lines = sum(len(path.read_text().splitlines()) for path in job.dataset_paths)
    score = lines * job.config.options.get("weight", 1)
    return Report([{"name": "lines", "score": score}], {"score": score})
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "counting.py").write_text(PLUGIN)
    (tmp_path / "data.txt").write_text("a\nb\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("counting", None)
    task.EVALUATION_TASKS.pop("lines", None)


@pytest.fixture
def run(run_script, plugin):
    return lambda *more: run_script("evaluate", "task=lines", *more, base=["dataset.path=data.txt"])


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_a_plugins_task_runs_with_the_settings_that_it_declares(run):
    assert "plugins=[module]" in run().error
    assert run("plugins=[counting]", "options.weight=3").metrics["score"] == 6
    assert "does not use options.wieght" in run("plugins=[counting]", "options.wieght=3").error


def test_an_installed_task_needs_no_plugins_setting(run, monkeypatch):
    installed = [EntryPoint("lines", "counting", "npbracket.tasks")]
    monkeypatch.setattr(task, "entry_points", lambda group, name: installed)
    assert run().metrics["score"] == 2


def test_a_built_in_task_keeps_its_name():
    with pytest.raises(NpbracketError, match="already registered"):
        register_task("similarity", reads=[])(lambda job: None)


def test_a_run_records_its_origin(run):
    found = run("plugins=[counting]").metrics["origin"]
    assert found["data"] == {"dataset": sha256("data.txt")}
    assert found["plugins"] == {"counting": sha256("counting.py")}
    assert found["versions"]["python"] == platform.python_version()
    assert torch.__version__.startswith(found["versions"]["torch"])
    assert found.keys() == {"npbracket", "commit", "code", "versions", "data", "plugins"}


def test_a_plugins_hash_covers_the_modules_that_it_imports(plugin, tmp_path):
    (tmp_path / "counting.py").write_text("def later():\n    import weights\n")
    import_plugins(["counting"])
    hashes = set()
    for weight in (1, 2):
        (tmp_path / "weights.py").write_text(f"WEIGHT = {weight}")
        invalidate_caches()
        hashes.add(origin.plugin_hashes(["counting"])["counting"])
    assert len(hashes) == 2


def test_a_folders_hash_follows_its_content_and_not_its_place(tiny_model_folder, tmp_path):
    copy = shutil.copytree(tiny_model_folder, tmp_path / "copy")
    assert origin.content_hash(copy) == origin.content_hash(tiny_model_folder)
    (copy / "model.json").write_text("{}")
    assert origin.content_hash(copy) != origin.content_hash(tiny_model_folder)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("place", "project", "is_own"),
    [(".", "npbracket", True), (".", "mine", False), ("vendor", "npbracket", False)],
)
def test_the_commit_is_never_that_of_a_users_repository(
    tmp_path, monkeypatch, place, project, is_own
):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    (package := tmp_path / place / "npbracket").mkdir(parents=True)
    (package.parent / "pyproject.toml").write_text(
        f"project = {{name = '{project}', version = '9'}}"
    )
    monkeypatch.setattr(origin, "_PACKAGE", package)
    monkeypatch.chdir(tmp_path)
    assert origin.code_origin.__wrapped__()["commit"] == (head if is_own else None)
