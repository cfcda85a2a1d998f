"""The columns of a leaderboard, and where a run's metrics keep each."""

import math
from dataclasses import dataclass
from typing import Any

from npbracket.evaluation.statistics import bootstrap_interval
from npbracket.evaluation.sweep.runs import Run


@dataclass(frozen=True)
class Measure:
    key: str
    """Its column in results.tsv."""
    group: str
    label: str
    paths: tuple[str, ...]
    """Dotted keys into the metrics. The first that is there counts."""
    style: str = ".1%"
    best: int = 1
    """1 if more is better, -1 if less is, and 0 if it says nothing about the model."""

    def of(self, run: Run) -> float | None:
        values = (look_up(run, path) for path in self.paths)
        return next((v for v in values if isinstance(v, int | float) and math.isfinite(v)), None)

    def show(self, value: float | None, sign: str = "") -> str:
        """Percentages go without their sign, which the heading has."""
        return "" if value is None else format(value, sign + self.style).removesuffix("%")


def look_up(run: Run, path: str) -> Any:
    value: Any = run.metrics
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def interval(run: Run) -> tuple[float, float] | None:
    """Of the accuracy, over phrases."""
    if stated := run.metrics.get("interval"):
        return stated[0], stated[1]
    answers = run.answers
    return bootstrap_interval(answers.is_correct[answers.is_scored]) if answers else None


_ACCURACY, _CONTROLS, _RATINGS = "Accuracy (%)", "Controls (%)", "Ratings (ρ)"
_HELD_OUT, _NEW, _COST = "Reconstruction", "New modifiers", "Cost"
_HELD, _UNSEEN = "reconstruction.held_out", "reconstruction.new_modifiers"

ACCURACY = Measure("accuracy", _ACCURACY, "all", ("accuracy",))
_SPEARMAN = Measure("spearman", _RATINGS, "Spearman", ("spearman",), ".3f")
_COSINE = Measure("cosine", _HELD_OUT, "cosine", ("cosine", f"{_HELD}.cosine"), ".3f")
HEADLINES = {ACCURACY: _ACCURACY, _SPEARMAN: "Spearman's ρ", _COSINE: "Held-out cosine"}
"""A sweep is ranked by the first of these that it has. The values are titles."""
CONTROLS = {
    name: Measure(key, _CONTROLS, label, (f"controls.{name}.accuracy",), best=0)
    for name, key, label in [
        ("pmi + pos", "pmi_pos", "pmi + pos"),
        ("shuffled vectors", "shuffled_vectors", "shuffled"),
    ]
}
MEASURES = (
    ACCURACY,
    Measure("ANN", _ACCURACY, "ANN", ("accuracy_ann",)),
    Measure("NNN", _ACCURACY, "NNN", ("accuracy_nnn",)),
    Measure("adjacent", _ACCURACY, "adjacent", ("methods.combined.accuracy_adjacent",)),
    Measure("undirected", _ACCURACY, "undirected", ("methods.combined.undirected",)),
    Measure("development", _ACCURACY, "dev.", ("development_accuracy",)),
    *CONTROLS.values(),
    Measure("always_right", _CONTROLS, "right", ("methods.right.accuracy",), best=0),
    _COSINE,
    Measure("rank", _HELD_OUT, "rank", (f"{_HELD}.rank_median",), ",.0f", -1),
    Measure("new_modifiers_cosine", _NEW, "cosine", (f"{_UNSEEN}.cosine",), ".3f"),
    Measure("new_modifiers_rank", _NEW, "rank", (f"{_UNSEEN}.rank_median",), ",.0f", -1),
    _SPEARMAN,
    Measure("coverage", _RATINGS, "coverage", ("coverage",), ".3f"),
    Measure("similarity", _RATINGS, "similarity", ("similarity.spearman",), ".3f"),
    Measure("plausibility", _RATINGS, "plausibility", ("plausibility.spearman",), ".3f"),
    Measure("parameters", _COST, "params", ("cost.parameters",), ",.0f", -1),
    Measure("seconds", _COST, "seconds", ("cost.seconds",), ",.1f", -1),
    Measure("memory_mb", _COST, "MB", ("cost.memory_mb",), ",.0f", -1),
)
