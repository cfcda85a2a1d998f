"""The columns of a leaderboard, each with its place in a run's metrics."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from npbracket.evaluation.metrics import NO_VECTORS, PMI_AND_POS, SHUFFLED_VECTORS
from npbracket.evaluation.sweep.runs import DATASET, Run

# Each of these has the columns of those after it.
TSV, PAGE, LATEX = range(3)


@dataclass(frozen=True)
class Measure:
    """One number that runs may report, and how to show it."""

    key: str
    """The name of its column in results.tsv."""
    group: str
    label: str
    path: tuple[str, ...]
    """The keys that lead to it in metrics.json."""
    style: str = ".1%"
    best: int = 1
    """This is 1 if more is better, -1 if less is, and 0 if it says nothing about the model."""
    shown_in: int = LATEX
    """The narrowest table that has room for it."""
    test: str = ""
    """The test whose main score it is, if any. Such a score has an interval and paired tests."""
    title: str = ""
    """For a measure that can rank rows, words that can stand alone, as on an axis."""

    def of(self, run: Run) -> float | None:
        """Read the run's value, or None if it has no finite one."""
        value = _look_up(run, self.path)
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    def beside(self, run: Run, key: str) -> Any:
        """Read what stands next to the value in the run's metrics, such as its `interval`."""
        return _look_up(run, (*self.path[:-1], key))

    def show(self, value: float | None, sign: str = "") -> str:
        """Format a value. A percentage goes without its sign, which the heading has."""
        return "" if value is None else format(value, sign + self.style).removesuffix("%")


_ACCURACY, _KINDS, _CONTROLS = "Accuracy (%)", "By kind (%)", "Controls (%)"
_RELATIONS, _RATINGS, _COVERAGE = "Relations (F1, %)", "Ratings (ρ)", "Coverage"
_HYPERNYMS, _HELD_OUT, _NEW, _COST = "Kind of (AUC)", "Reconstruction", "New modifiers", "Cost"
_OF_MEANING = (_RELATIONS, _RATINGS, _COVERAGE, _HYPERNYMS)
_GROUPS = (_ACCURACY, _KINDS, _CONTROLS, *_OF_MEANING, _HELD_OUT, _NEW, _COST)
_CONTROL_COLUMNS = {
    PMI_AND_POS: ("pmi_pos", "pmi + pos"),
    SHUFFLED_VECTORS: ("shuffled_vectors", "shuffled"),
    NO_VECTORS: ("no_vectors", "no vectors"),
}
_TEST_LABELS = {"bird": "BiRD", "compositionality": "literalness"}


def _column(key: str, group: str, label: str, path: str = "", **look: Any) -> Measure:
    return Measure(key, group, label, tuple((path or key).split(".")), **look)


def _score(key: str, group: str, label: str, path: str = "", **look: Any) -> Measure:
    return _column(key, group, label, path, style=".3f", **look)


def _count(key: str, group: str, label: str, path: str = "", **look: Any) -> Measure:
    return _column(key, group, label, path, style=",.0f", best=-1, **look)


ACCURACY = _column("accuracy", _ACCURACY, "all", test=DATASET, title=_ACCURACY)
OWN_ACCURACY = _column("own_accuracy", _ACCURACY, "own phrases", best=0, shown_in=PAGE)
DEVELOPMENT = _column(
    "development",
    _ACCURACY,
    "dev.",
    "development_accuracy",
    shown_in=PAGE,
    title="Development accuracy (%)",
)
RANK = _count("rank", _HELD_OUT, "rank", "reconstruction.held_out.rank_median")

_OF_ACCURACY = (
    ACCURACY,
    _column("ANN", _ACCURACY, "ANN", "accuracy_ann", shown_in=PAGE),
    _column("NNN", _ACCURACY, "NNN", "accuracy_nnn", shown_in=PAGE),
    _column("head", _ACCURACY, "head", "head_accuracy"),
    _column("adjacent", _ACCURACY, "adjacent", "methods.combined.accuracy_adjacent"),
    _column("undirected", _ACCURACY, "undirected", "methods.combined.undirected"),
    OWN_ACCURACY,
    DEVELOPMENT,
    _count("refused", _ACCURACY, "refused", shown_in=TSV),
    _score("calibration_error", _ACCURACY, "ECE", best=-1, shown_in=TSV),
    _column("always_right", _CONTROLS, "right", "methods.right.accuracy", best=0),
)
_OTHERS = (
    _column("f1", _RELATIONS, "F1", title="F1 (%)"),
    _score("spearman", _RATINGS, "Spearman", title="Spearman's ρ"),
    _score("composition_auc_last", _HYPERNYMS, "composed, last", title="AUC of composed vectors"),
    _score("composition_auc_first", _HYPERNYMS, "composed, first"),
    _score("auc_last", _HYPERNYMS, "last", title="AUC"),
    _score("auc_first", _HYPERNYMS, "first"),
    _score(
        "cosine", _HELD_OUT, "cosine", "reconstruction.held_out.cosine", title="Held-out cosine"
    ),
    RANK,
    _score(
        "new_modifiers_cosine", _NEW, "cosine", "reconstruction.new_modifiers.cosine", shown_in=PAGE
    ),
    _count(
        "new_modifiers_rank",
        _NEW,
        "rank",
        "reconstruction.new_modifiers.rank_median",
        shown_in=PAGE,
    ),
    _count("parameters", _COST, "params", "cost.parameters"),
    _column("seconds", _COST, "seconds", "cost.seconds", style=",.1f", best=-1),
    _count("memory_mb", _COST, "MB", "cost.memory_mb", shown_in=PAGE),
)


def measures_of(runs: Sequence[Run]) -> list[Measure]:
    """Find the measures that any of the runs has, with those of a group side by side."""
    candidates = [*_OF_ACCURACY, *controls_of(runs, ACCURACY).values()]
    for kind in _names(runs, "by_kind"):
        candidates.append(Measure(f"kind_{kind}", _KINDS, kind, ("by_kind", kind, "accuracy")))
    statistics = {test: items.statistic for run in runs for test, items in run.items.items()}
    for test, statistic in statistics.items():
        candidates += _of_meaning(runs, test, statistic)
    found = [m for m in (*candidates, *_OTHERS) if any(m.of(run) is not None for run in runs)]
    return sorted(found, key=lambda measure: _GROUPS.index(measure.group))


def _of_meaning(runs: Sequence[Run], test: str, statistic: str) -> list[Measure]:
    """Make the columns of a test of meaning: its score, that of each part, and its coverage."""
    label = _TEST_LABELS.get(test, test)
    is_alone = all(run.test_sets.keys() <= {test} for run in runs)
    key, path = statistic if is_alone else test, (test, statistic)
    if statistic == "f1":
        main = Measure(key, _RELATIONS, label, path, test=test, title=f"F1 on {label} (%)")
    else:
        title = f"Spearman's ρ on {label}"
        main = Measure(key, _RATINGS, label, path, ".3f", test=test, title=title)
    parts = [
        _part(main, part, (test, parting, part, statistic), LATEX if is_alone else PAGE)
        for parting in ("by_type", "by_split")
        if len(names := _names(runs, test, parting)) > 1
        for part in names
    ]
    coverage_key = "coverage" if is_alone else f"{test}_coverage"
    coverage = Measure(coverage_key, _COVERAGE, label, (test, "coverage"), ".3f", 0, PAGE)
    return [main, *parts, *controls_of(runs, main).values(), coverage]


def controls_of(runs: Sequence[Run], measure: Measure) -> dict[str, Measure]:
    """Find the controls of a test's score that any of the runs has, by name."""
    controls = {}
    if measure == ACCURACY:
        for name in _names(runs, "controls"):
            key, label = _CONTROL_COLUMNS.get(name, (f"control_{name}", name))
            controls[name] = Measure(key, _CONTROLS, label, ("controls", name, "accuracy"), best=0)
    elif measure.test:
        for name in _names(runs, measure.test, "baselines"):
            path = (measure.test, "baselines", name, measure.path[-1])
            controls[name] = replace(_part(measure, name, path, PAGE), best=0)
    return controls


def objective_of(runs: Sequence[Run]) -> Measure | None:
    """Find the development score by which the trials of a search can all be compared."""
    objectives = [run.metrics["objective"] for run in runs if "objective" in run.metrics]
    names = {objective["name"] for objective in objectives}
    if len(names) == 1 and names != {"development_accuracy"}:
        label, best = names.pop().replace("_", " "), 1 if objectives[0]["maximise"] else -1
        path = ("objective", "value")
        return Measure("objective", "Search", label, path, ".4g", best, title=label.capitalize())
    return DEVELOPMENT if any(DEVELOPMENT.of(run) is not None for run in runs) else None


def _part(main: Measure, name: str, path: tuple[str, ...], shown_in: int) -> Measure:
    return Measure(f"{main.key}_{name}", main.group, name, path, main.style, shown_in=shown_in)


def _names(runs: Sequence[Run], *path: str) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in _look_up(run, path) or ()))


def _look_up(run: Run, path: Iterable[str]) -> Any:
    value: Any = run.metrics
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
