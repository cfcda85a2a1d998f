"""One job of a sweep, and what it left in its folder."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from npbracket.common.writing import without_formula_guard
from npbracket.datasets.folds import DEVELOPMENT
from npbracket.evaluation.heads import COMBINED
from npbracket.evaluation.metrics import Metrics

FINISHED, FAILED, UNFINISHED = "finished", "failed", "unfinished"
LABEL = "name"
"""The setting by which users name a run."""


@dataclass(frozen=True)
class Answers:
    """A run's predictions, sorted by phrase so that runs on the same phrases line up."""

    questions: tuple[tuple[str, str], ...]
    """Each phrase with its gold label."""
    predicted: list[str]
    is_correct: np.ndarray
    is_scored: np.ndarray


@dataclass(frozen=True, eq=False)
class Run:
    """One job, with the settings that were given to any job of its report."""

    name: str
    """The path of its folder within the sweep's."""
    settings: Mapping[str, str]
    status: str
    problem: str = ""
    metrics: Metrics = field(default_factory=lambda: Metrics())
    answers: Answers | None = None
    is_trial: bool = False
    """Whether a search chose its settings."""
    is_leftover: bool = False
    """Whether an earlier sweep left it in a folder that a later sweep has used."""

    def value_of(self, setting: str) -> str:
        """Give the value of a setting, or the empty string if it is unset."""
        value = self.settings.get(setting, "")
        return "" if value.lower() in ("null", "[]") else value

    @property
    def seeds(self) -> str:
        return " ".join(f"{k}={v}" for k, v in sorted(self.settings.items()) if is_seed(k))

    @property
    def reason(self) -> str:
        """The last line of the problem, which in a traceback is the error."""
        return self.problem.rpartition("\n")[2]


def is_seed(setting: str) -> bool:
    """Tell whether runs that differ only in this setting are repeats, to be pooled."""
    return setting.rpartition(".")[2] == "seed"


def read_run(folder: Path, name: str, settings: Mapping[str, str]) -> Run:
    """Read a job's folder. Damage makes it a failed run, so that the others keep their report."""
    if (error := folder / "error.txt").is_file():
        return Run(name, settings, FAILED, error.read_text("utf-8", "replace").strip())
    if not (folder / "metrics.json").is_file():
        return Run(name, settings, UNFINISHED, "It was stopped, or is still running.")
    try:
        metrics = cast(Metrics, dict(json.loads((folder / "metrics.json").read_bytes())))
        answers = _read_answers(folder / "predictions.tsv")
    except (OSError, ValueError, TypeError, csv.Error) as damage:
        return Run(name, settings, FAILED, f"Its results cannot be read ({damage}). Run it again.")
    return Run(name, settings, FINISHED, metrics=metrics, answers=answers)


def _read_answers(path: Path) -> Answers | None:
    """Read the predictions, unless the task gives no phrase a right or wrong answer."""
    if not path.is_file():
        return None
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    if any(None in row.values() for row in rows):
        raise ValueError(f"{path.name} is cut short")
    if rows and {"first", "second", COMBINED} <= rows[0].keys():  # the heads of pairs
        for row in rows:
            row |= {"phrase": f"{row['first']} {row['second']}", "predicted": row[COMBINED]}
    if not rows or not {"phrase", "gold", "predicted"} <= rows[0].keys():
        return None
    rows.sort(key=lambda row: (row["phrase"], row["gold"]))
    return Answers(
        tuple((without_formula_guard(row["phrase"]), row["gold"]) for row in rows),
        [row["predicted"] for row in rows],
        np.array([_is_correct(row) for row in rows]),
        np.array([_is_scored(row) for row in rows]),
    )


def _is_correct(row: Mapping[str, str]) -> bool:
    # A gold tree may leave some brackets open, and then several predictions are right.
    return row["correct"] == "1" if "correct" in row else row["predicted"] == row["gold"]


def _is_scored(row: Mapping[str, str]) -> bool:
    return row.get("scored") != "0" and row.get("fold") != str(DEVELOPMENT + 1)
