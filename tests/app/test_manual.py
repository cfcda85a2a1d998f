"""Runs the commands that the manual shows, with tiny files in place of its data."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.task import find_task

ROOT = Path(__file__).parents[2]
SCRIPTS = {
    "python train.py": "train",
    "npbracket-train": "train",
    "python evaluate.py": "evaluate",
    "npbracket-evaluate": "evaluate",
}
PAGES = sorted({*ROOT.glob("docs/*.md")} - {ROOT / "docs/own-model.md"})  # that has its own test


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [text for name, text in found if re.fullmatch(language, name)]


def commands(page):
    """Each of the package's own commands, as its script and its arguments."""
    for block in blocks(page, "sh|"):
        for line in re.split(r"\n| && ", block.replace("\\\n", "")):
            for start, script in [*SCRIPTS.items(), ("npbracket ", "npbracket")]:
                if line.startswith(start):
                    yield script, shlex.split(line.removeprefix(start), comments=True)


def test_the_readme_can_be_followed_from_top_to_bottom(
    run_npbracket, run_script, tiny_corpus_file, tiny_dataset_file, tiny_files, tmp_path
):
    (tmp_path / "texts").mkdir()
    shutil.copy(tiny_corpus_file, tmp_path / "texts")
    (tmp_path / "phrases.csv").write_text(tiny_dataset_file.read_text().replace("\t", ","))
    quick = ["folds.count=3", "classifier.strengths=[1]", "dataset.path=phrases.csv"]
    quick += ["workers.processes=1"]
    printed = []
    for script, arguments in commands(ROOT / "README.md"):
        if script == "npbracket":
            outcome = run_npbracket(*arguments)
        else:
            is_built = "corpus.path=texts" in arguments
            space = "space.dimensions=8" if is_built else f"space.path={tiny_files / 'space'}"
            outcome = run_script(script, *arguments, base=[*quick, space])
        assert outcome.error is None, arguments
        printed.append(outcome.stdout)
    assert printed[0] == blocks(ROOT / "README.md", "text")[0]
    assert "lexfunc" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


def test_the_readmes_python_runs():
    [code] = blocks(ROOT / "README.md", "python")
    exec(code, names := {})
    assert names["answer"].probability > 0.5


@pytest.mark.parametrize(
    ("script", "arguments"),
    [command for page in PAGES for command in commands(page) if command[0] != "npbracket"],
)
def test_other_pages_use_real_settings(run_script, script, arguments):
    """Their data is not here, so each command goes only as far as its settings."""
    settings = [re.sub(r"^([\w.]+=[\w/]+),.*", r"\1", a) for a in arguments if a != "-m"]
    settings = [re.sub(r"interval\((.*),.*", r"\1", setting) for setting in settings]
    outcome = run_script(script, "--cfg=job", *settings, base=[])
    assert outcome.error is None
    values = OmegaConf.create(outcome.stdout)
    schema = OmegaConf.structured({"train": TrainConfig, "evaluate": EvaluateConfig}[script])
    config = OmegaConf.to_object(OmegaConf.merge(schema, values))
    assert not find_task(script, config.task).ignored(config)
