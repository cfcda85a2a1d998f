"""One job of a sweep, and what it left in its folder."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from npbracket.evaluation.folds import DEVELOPMENT
from npbracket.evaluation.heads import COMBINED
from npbracket.storage.writing import without_formula_guard

FINISHED, FAILED, UNFINISHED = "finished", "failed", "unfinished"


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
    name: str
    settings: Mapping[str, str]
    status: str
    problem: str = ""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    answers: Answers | None = None

    @property
    def seeds(self) -> str:
        return " ".join(f"{k}={v}" for k, v in sorted(self.settings.items()) if is_seed(k))

    @property
    def reason(self) -> str:
        """The last line of the problem, which in a traceback is the error."""
        return self.problem.rpartition("\n")[2]


def is_seed(setting: str) -> bool:
    return setting.rpartition(".")[2] == "seed"


def read_run(folder: Path, name: str, settings: Mapping[str, str]) -> Run:
    """One bad run is listed with its problem, and does not cost the others their report."""
    if (error := folder / "error.txt").is_file():
        return Run(name, settings, FAILED, error.read_text("utf-8", "replace").strip())
    if not (folder / "metrics.json").is_file():
        return Run(name, settings, UNFINISHED, "It was stopped, or is still running.")
    try:
        metrics = dict(json.loads((folder / "metrics.json").read_bytes()))
        answers = _read_answers(folder / "predictions.tsv")
    except (OSError, ValueError, TypeError, csv.Error) as damage:
        return Run(name, settings, FAILED, f"Its results cannot be read ({damage}). Run it again.")
    return Run(name, settings, FINISHED, metrics=metrics, answers=answers)


def _read_answers(path: Path) -> Answers | None:
    """None for tasks that do not give each phrase a right or wrong answer."""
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
        np.array([row["predicted"] == row["gold"] for row in rows]),
        np.array([row.get("fold") != str(DEVELOPMENT + 1) for row in rows]),
    )
