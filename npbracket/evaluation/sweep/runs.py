"""One job of a sweep, and what it left in its folder."""

import csv
import json
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from npbracket.common.writing import without_formula_guard
from npbracket.datasets.folds import DEVELOPMENT
from npbracket.evaluation.heads import COMBINED
from npbracket.evaluation.items import Items, read_items
from npbracket.evaluation.metrics import Metrics
from npbracket.evaluation.statistics import bootstrap_interval

FINISHED, FAILED, UNFINISHED = "finished", "failed", "unfinished"
LABEL = "name"
"""The setting by which users name a run."""
KIND = "model"
"""The setting that says what was scored, unless that is the paper's pipeline."""
DATASET = "dataset"
"""The name of the test that a run takes on its dataset, unless that is a test of meaning."""

_OF_THE_RUN = ("origin", "objective", "cost", "curves")


class Answer(NamedTuple):
    """A row of a run's predictions."""

    phrase: str
    gold: str
    predicted: str
    is_correct: bool
    is_scored: bool
    parts: tuple[str, ...]
    """The parts of the test set that the phrase is in: its tags, such as ANN, and its kinds."""


@dataclass(frozen=True, eq=False)
class Run:
    """One job, with the settings that tell the models of its report apart."""

    name: str
    """The path of its folder within the sweep's."""
    settings: Mapping[str, str]
    """A setting that is unset is empty. One that does not bear on this run is missing."""
    status: str
    problem: str = ""
    metrics: Metrics = field(default_factory=lambda: Metrics())
    answers: Sequence[Answer] = ()
    """They are sorted by phrase, so that runs on the same phrases line up."""
    items: Mapping[str, Items] = field(default_factory=dict)
    origin: Mapping[str, str] = field(default_factory=dict)
    """Short hashes of the code, plugins and data that its model was made from."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The name or file of each test. One that is not listed is on the run's `DATASET`."""
    task: str = ""
    is_trial: bool = False
    """Whether a search chose its settings."""
    is_leftover: bool = False
    """Whether an earlier sweep left it in a folder that a later sweep has used."""

    @property
    def seeds(self) -> str:
        return " ".join(f"{k}={v}" for k, v in sorted(self.settings.items()) if is_seed(k))

    @property
    def reason(self) -> str:
        """The last line of the problem, which in a traceback is the error."""
        return self.problem.rpartition("\n")[2]

    @cached_property
    def phrases(self) -> list[str]:
        return [answer.phrase.lower() for answer in self.answers]

    @property
    def development_fold(self) -> frozenset[str]:
        return frozenset(answer.phrase.lower() for answer in self.answers if not answer.is_scored)

    @cached_property
    def test_sets(self) -> dict[str, Hashable]:
        """For each test that it took, a value that is equal only where the questions were."""
        found: dict[str, Hashable] = {
            name: frozenset(zip(own.names, own.groups, own.gold.astype(str), strict=True))
            for name, own in self.items.items()
        }
        if "test_set" in self.metrics:
            found[DATASET] = self.metrics["test_set"]
        elif self.answers and not self.items:
            found[DATASET] = frozenset((answer.phrase, answer.gold) for answer in self.answers)
        elif self.metrics and not self.items:
            data = self.metrics.get("origin", {}).get("data", {}).get(DATASET)
            found[DATASET if "accuracy" in self.metrics else "other scores"] = self.task, data
        return found

    def source_of(self, test: str) -> str:
        """Name the data of one of its tests."""
        return self.sources.get(test) or self.sources.get(DATASET, test)

    def scored_on(self, phrases: Collection[str]) -> "Run":
        """Return the run with its accuracies worked out again, on only these `phrases`."""
        if not self.answers:
            return self
        answers = [answer for answer in self.answers if answer.phrase.lower() in phrases]
        metrics = self.metrics | Metrics(own_accuracy=self.metrics.get("accuracy"))
        if sum(a.is_scored for a in answers) < sum(a.is_scored for a in self.answers):
            for key in ("head_accuracy", "calibration_error", "refused"):
                cast(dict[str, Any], metrics).pop(key, None)
            metrics |= Metrics(
                accuracy=_accuracy(answers),
                interval=_interval(answers),
                accuracy_ann=_accuracy(answers, "ANN"),
                accuracy_nnn=_accuracy(answers, "NNN"),
                by_kind={
                    k: {"accuracy": _accuracy(answers, k)} for k in metrics.get("by_kind", {})
                },
            )
        return replace(self, metrics=metrics, answers=answers)


def is_seed(setting: str) -> bool:
    """Tell whether runs that differ only in this setting are repeats, to be pooled."""
    return setting.rpartition(".")[2] == "seed"


def agreeing(
    runs: Sequence[Run], facts_of: Callable[[Run], Mapping[str, Any]]
) -> list[tuple[dict[str, Any], list[Run]]]:
    """Group the runs that disagree on no fact, and give each group with all its facts.

    A run that is silent on whatever sets some groups apart belongs to each of them.
    """
    facts = {run: facts_of(run) for run in runs}
    groups: list[dict[str, Any]] = []
    for own in sorted(facts.values(), key=len, reverse=True):
        fitting = [g for g in groups if all(g.get(k, value) == value for k, value in own.items())]
        if not fitting:
            groups.append(dict(own))
        elif not any(own.items() <= group.items() for group in fitting):
            for group in fitting:
                group.update(own)
    found = [(g, [run for run in runs if facts[run].items() <= g.items()]) for g in groups]
    return sorted(found, key=lambda group: runs.index(group[1][0]))


def read_run(folder: Path, run: Run) -> Run:
    """Add the results in a job's folder. Damage fails the run, and leaves the others' report."""
    if (error := folder / "error.txt").is_file():
        return replace(run, status=FAILED, problem=error.read_text("utf-8", "replace").strip())
    if not (folder / "metrics.json").is_file():
        return replace(run, status=UNFINISHED, problem="It was stopped, or is still running.")
    try:
        metrics = dict(json.loads((folder / "metrics.json").read_bytes()))
        items = read_items(folder)
        answers = _read_answers(folder / "predictions.tsv") if "accuracy" in metrics else []
    except (OSError, ValueError, TypeError, csv.Error) as damage:
        problem = f"Its results cannot be read ({damage}). Run it again."
        return replace(run, status=FAILED, problem=problem)
    if len(items) == 1 and (task := next(iter(items))) not in metrics:
        # A task's own test goes where `judgements` would have put it, to share their column.
        test = "bird" if run.source_of(task) == "bird" else task
        metrics[test] = {key: metrics.pop(key) for key in [*metrics] if key not in _OF_THE_RUN}
        items = {test: items[task]}
    if answers and "interval" not in metrics:
        metrics["interval"] = _interval(answers)
    results = cast(Metrics, metrics)
    return replace(run, status=FINISHED, problem="", metrics=results, answers=answers, items=items)


def _read_answers(path: Path) -> list[Answer]:
    """Read the predictions, unless the task gives no phrase a right or wrong answer."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    if any(None in row.values() for row in rows):
        raise ValueError(f"{path.name} is cut short")
    if rows and {"first", "second", COMBINED} <= rows[0].keys():  # the heads of pairs
        for row in rows:
            row |= {"phrase": f"{row['first']} {row['second']}", "predicted": row[COMBINED]}
    if not rows or not {"phrase", "gold", "predicted"} <= rows[0].keys():
        return []
    return sorted(map(_answer, rows), key=lambda a: (a.phrase.lower(), a.gold.lower()))


def _answer(row: Mapping[str, str]) -> Answer:
    # A gold tree may leave some brackets open, and then several predictions are right.
    is_correct = row["correct"] == "1" if "correct" in row else row["predicted"] == row["gold"]
    return Answer(
        phrase=without_formula_guard(row["phrase"]),
        gold=without_formula_guard(row["gold"]),
        predicted=without_formula_guard(row["predicted"]),
        is_correct=is_correct,
        is_scored=row.get("fold") != str(DEVELOPMENT + 1),
        parts=(row.get("pos", ""), *row.get("kinds", "").split(", ")),
    )


def _accuracy(answers: Sequence[Answer], part: str | None = None) -> float | None:
    chosen = [a.is_correct for a in answers if a.is_scored and (part is None or part in a.parts)]
    return sum(chosen) / len(chosen) if chosen else None


def _interval(answers: Sequence[Answer]) -> tuple[float, float] | None:
    scored = [answer.is_correct for answer in answers if answer.is_scored]
    return bootstrap_interval(np.array(scored)) if scored else None
