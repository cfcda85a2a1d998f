"""Runs the code blocks of docs/own-model.md, as a reader would."""

import csv
import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from npbracket import Bracketer, NpbracketError

TUTORIAL = (Path(__file__).parents[2] / "docs/own-model.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^(?:`([\w/.]+)`[^\n]*:\n\n)?```(\w+)\n(.*?)^```", TUTORIAL, re.M | re.S)
MODULES = {"npbracket": "cli", "npbracket-train": "train", "npbracket-evaluate": "evaluate"}


def python(folder, code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def followed(tmp_path_factory, tiny_space, tiny_dataset_file):
    """The reader's folder, and what each step printed. Only the data is smaller."""
    folder, printed = tmp_path_factory.mktemp("tutorial"), []
    tiny_space.save(folder / "space")
    small = ["space.path=space", f"dataset.path='{tiny_dataset_file}'", "cache_dir=cache"]
    small += ["folds.count=3", "classifier.strengths=[1]"]
    for file_name, language, text in BLOCKS:
        if file_name:
            (folder / file_name).parent.mkdir(parents=True, exist_ok=True)
            (folder / file_name).write_text(text, encoding="utf-8")
        elif language == "python":
            printed.append(python(folder, text))
        elif language == "sh":
            for program, *arguments in map(shlex.split, text.replace("\\\n", "").splitlines()):
                arguments += small if program == "npbracket-train" else []
                # Like an installed command, it starts without the current folder on its path.
                start = "import sys; sys.path.remove('')"
                code = f"{start}; from npbracket.app.{MODULES[program]} import main; main()"
                printed.append(python(folder, code, *arguments))
    return folder, printed


def test_the_report_compares_the_new_model_with_built_in_ones(followed):
    folder, _ = followed
    with (folder / "report/results.tsv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert rows.keys() == {"gated", "wadd", "add"}
    trained = json.loads((folder / "multirun/gated/0/metrics.json").read_text())
    assert float(rows["gated"]["accuracy"]) == pytest.approx(trained["accuracy"], abs=1e-6)
    # Two gates over 8 dimensions, with the YAML file's 32 hidden units and not the class's 64.
    assert int(rows["gated"]["parameters"]) == 2 * (16 * 32 + 32 + 32 * 8 + 8)
    page = (folder / "report/report.html").read_text(encoding="utf-8")
    assert all(f'id="{part}"' in page for part in ("controls", "disagreements", "losses"))


def test_the_saved_model_answers_alike_from_python_and_the_command(followed):
    *_, from_python, from_command = followed[1]
    assert re.sub("[()]", "", from_python) == "blood pressure monitor\n"
    assert from_command.startswith(from_python.strip())


def test_the_saved_model_imports_nothing_by_itself(followed, monkeypatch):
    monkeypatch.syspath_prepend(followed[0])
    with pytest.raises(NpbracketError, match="import its module"):
        Bracketer.load(followed[0] / "gated-model")


def test_the_entry_point_takes_the_place_of_the_import(followed):
    folder, printed = followed
    declared = next(tomllib.loads(text) for _, language, text in BLOCKS if language == "toml")
    [(group, points)] = declared["project"]["entry-points"].items()
    (installed := folder / "gated-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: gated\nVersion: 1\n")
    lines = [f"[{group}]", *(f"{name} = {module}" for name, module in points.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines))
    arguments = "bracket", "--model", "gated-model", "blood pressure monitor"
    assert python(folder, "from npbracket.app.cli import main; main()", *arguments) == printed[-1]
