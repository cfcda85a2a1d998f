"""Runs the code blocks of docs/add-a-model.md, as a reader would. Only the data is smaller."""

import csv
import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from npbracket import Bracketer, NpbracketError
from npbracket.app import cli, evaluate, train
from npbracket.app.task import EVALUATION_TASKS
from npbracket.bracketing.classifiers import CLASSIFIERS
from npbracket.bracketing.features import FEATURE_SETS
from npbracket.composition.base import MODELS
from npbracket.composition.losses import LOSSES

TUTORIAL = (Path(__file__).parents[2] / "docs/add-a-model.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?:`([\w/]+\.(?:py|yaml))`:\n\n)?^```(\w+)\n(.*?)^```", TUTORIAL, re.M | re.S)
PROGRAMS = {"npbracket": cli, "npbracket-train": train, "npbracket-evaluate": evaluate}


def forget_plugins():
    """Each command of the page is a new process, which has imported no plugin."""
    for registry in (MODELS, LOSSES, FEATURE_SETS, CLASSIFIERS):
        for name in [n for n, part in registry.items() if part.__module__ in ("blend", "parts")]:
            del registry[name]
    EVALUATION_TASKS.pop("nearest", None)
    for module in ("blend", "parts"):
        sys.modules.pop(module, None)


@pytest.fixture
def follow(run_in_process, tiny_files, tiny_dataset_file, tmp_path, monkeypatch, request):
    """Run one of the page's commands, and return what it printed."""
    request.addfinalizer(forget_plugins)
    # Like an installed command, it starts without the current folder on its path.
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    monkeypatch.setattr(sys, "path_importer_cache", {})
    small = [f"space.path='{tiny_files}/space'", f"dataset.path='{tiny_dataset_file}'"]
    small += ["cache_dir=cache", "folds.count=3", "classifier.strengths=[1]", "controls=false"]

    def run(line):
        program, *arguments = shlex.split(line.replace("n_trials=6", "n_trials=2"))
        arguments += small if program == "npbracket-train" else []
        arguments += small[:1] if "task=nearest" in arguments else []
        forget_plugins()
        outcome = run_in_process(PROGRAMS[program].main, arguments)
        assert outcome.error is None, line
        return outcome.stdout

    return run


def test_the_page_leads_from_a_new_model_to_a_tuned_named_row_and_a_figure(
    follow, tmp_path, capsys
):
    printed = []
    for file_name, language, text in BLOCKS:
        if file_name:
            (tmp_path / file_name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file_name).write_text(text, encoding="utf-8")
        elif language == "python":
            forget_plugins()
            exec(text, {})
            printed.append(capsys.readouterr().out)
        elif language == "sh":
            if "name=Blend" in text:
                search = tmp_path / "multirun/search/optimization_results.yaml"
                best = yaml.safe_load(search.read_text())["best_params"]
                for key, value in best.items():
                    text, count = re.subn(rf"{re.escape(key)}=\S+", f"{key}={value}", text)
                    assert count == 1
            printed += map(follow, text.replace("\\\n", "").splitlines())

    with (tmp_path / "report/results.tsv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert len(rows) == 3
    runs = [json.loads(path.read_text()) for path in tmp_path.glob("*/paper/blend/*/metrics.json")]
    mean = sum(run["accuracy"] for run in runs) / 2
    assert float(rows["Blend"]["accuracy"]) == pytest.approx(mean, abs=1e-6)
    # Two networks over 8 dimensions, with the YAML file's 32 hidden units and not the class's 64.
    assert float(rows["Blend"]["parameters"]) == 2 * (16 * 32 + 32 + 32 * 8 + 8)
    # The planted phrases have close rivals, so the plugin's loss is about its tuned margin.
    margin = best["+training.loss_options.margin"]
    assert runs[0]["curves"]["noun"][-1]["training"] == pytest.approx(margin, abs=0.03)
    assert "Blend" in (tmp_path / "report/results.tex").read_text(encoding="utf-8")
    assert any(path.read_bytes().startswith(b"%PDF") for path in tmp_path.glob("report/figures/*"))
    assert json.loads((tmp_path / "ridge/metrics.json").read_text())["accuracy"] > 0.9

    *_, from_python, from_command, _, from_task = printed
    assert re.search(r"^(fresh|hot|coffee|cafe|milk|sugar|bread)", from_task, re.M)
    assert re.sub("[()]", "", from_python) == "blood pressure monitor\n"
    assert from_command.startswith(from_python.strip())

    forget_plugins()
    with pytest.raises(NpbracketError, match="import its module"):
        Bracketer.load("blend-model")
    install_entry_point(tmp_path)
    assert follow("npbracket bracket --model blend-model 'blood pressure monitor'") == from_command


def install_entry_point(folder):
    declared = next(tomllib.loads(text) for _, language, text in BLOCKS if language == "toml")
    [(group, points)] = declared["project"]["entry-points"].items()
    (installed := folder / "blend-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: blend\nVersion: 1\n")
    lines = [f"[{group}]", *(f"{name} = {module}" for name, module in points.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines))
    sys.path.append(str(folder))
