import csv
import io
import json
import logging
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
from hydra._internal.hydra import Hydra

from npbracket.app import cli, evaluate, train
from npbracket.app.task import Task


@dataclass
class Outcome:
    error: str | None
    """The message with which the command exited."""
    stdout: str
    stderr: str
    folder: Path

    @property
    def metrics(self):
        assert self.error is None
        return json.loads((self.folder / "metrics.json").read_text())

    def table(self, name):
        with (self.folder / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(autouse=True)
def _composing_once(monkeypatch):
    """Hydra composes a config only to learn if it asks for a sweep, which only presets do."""
    get_mode = Hydra.get_mode

    def mode(self, config_name, overrides):
        has_preset = any(own.startswith(("experiment=", "search=")) for own in overrides)
        return get_mode(self, config_name, overrides) if has_preset else None

    monkeypatch.setattr(Hydra, "get_mode", mode)


@pytest.fixture
def run_in_process(monkeypatch, capsys, tmp_path):
    """Anything that would end in a traceback is raised."""
    monkeypatch.chdir(tmp_path)

    def run(main, arguments, folder=tmp_path):
        root, error = logging.getLogger(), None
        level = root.level
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["command", *map(str, arguments)])
            patch.setattr(root, "handlers", [])  # Hydra installs its own
            patch.setattr(logging, "raiseExceptions", True)
            try:
                main()
            except SystemExit as stop:
                error = stop.code or None
        root.setLevel(level)
        return Outcome(error, *capsys.readouterr(), folder)

    return run


@pytest.fixture
def run_npbracket(run_in_process, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        return run_in_process(cli.main, arguments)

    return run


@pytest.fixture
def tiny_overrides(tiny_corpus_file, tiny_dataset_file, tiny_space_settings, tiny_cache):
    """Settings for the planted corpus and phrases. Later overrides take their place."""
    return [
        f"corpus.path={tiny_corpus_file}",
        f"dataset.path={tiny_dataset_file}",
        f"space.dimensions={tiny_space_settings.dimensions}",
        f"space.min_phrase_count={tiny_space_settings.min_phrase_count}",
        f"cache_dir={tiny_cache.root}",
        "folds.count=3",
        "workers.processes=1",
        "device=cpu",
    ]


@pytest.fixture
def run_script(run_in_process, tiny_overrides, tmp_path, monkeypatch):
    """Run `train` or `evaluate` into a new folder. A task need not read the settings in `base`."""
    numbers, ignored = count(), Task.ignored

    def keys(overrides):
        return {str(override).partition("=")[0] for override in overrides}

    def run(script, *overrides, base=tiny_overrides):
        spare = keys(base) - keys(overrides)
        monkeypatch.setattr(
            Task, "ignored", lambda *given: [key for key in ignored(*given) if key not in spare]
        )
        folder = tmp_path / f"run-{next(numbers)}"
        arguments = [f"hydra.run.dir={folder}", f"hydra.sweep.dir={folder}", *base, *overrides]
        arguments.sort(key=lambda argument: not argument.startswith("-"))
        return run_in_process(
            {"train": train, "evaluate": evaluate}[script].main, arguments, folder
        )

    return run


@pytest.fixture(scope="session")
def tiny_files(tiny_coordinations, tiny_space, tmp_path_factory):
    """A folder of the other inputs that tasks take."""

    def penn(tree, words):
        if isinstance(tree, int):
            return f"({'CC' if words[tree] == 'and' else 'NN'} {words[tree]})"
        return f"(NML {' '.join(penn(child, words) for child in tree)})"

    folder = tmp_path_factory.mktemp("inputs")
    tiny_space.save(folder / "space")
    texts = {
        "coordination.mrg": [f"(S (NP{penn(c.tree, c.words)[4:]})" for c in tiny_coordinations],
        "words.csv": ["word1,word2,score", "oil,gas,9", "oil,tea,1", "bank,loan,9", "bank,zorb,1"],
        "pairs.csv": ["phrase1,phrase2,score", "crude oil,gas barrel,7", "hot tea,bank loan,1"],
        "phrases.csv": ["phrase,score", "crude oil,0.9", "crude tea,0.1"],
        "heads.dp": ["the\tDT\t3", "crude\tJJ\t3", "oil\tNN\t0", "", "hot\tJJ\t2", "tea\tNN\t0"],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder
