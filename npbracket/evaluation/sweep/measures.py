"""The columns of a leaderboard, each with the function that reads it from a run's metrics."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from npbracket.evaluation.metrics import (
    NO_VECTORS,
    PMI_AND_POS,
    SHUFFLED_VECTORS,
    Agreement,
    Metrics,
)
from npbracket.evaluation.statistics import bootstrap_interval
from npbracket.evaluation.sweep.runs import Run

# Each of these has the columns of those after it.
TSV, PAGE, LATEX = range(3)


@dataclass(frozen=True)
class Measure:
    """One number that runs may report, and how to show it."""

    key: str
    """The name of its column in results.tsv."""
    group: str
    label: str
    read: Callable[[Metrics], float | None] = field(compare=False)
    style: str = ".1%"
    best: int = 1
    """This is 1 if more is better, -1 if less is, and 0 if it says nothing about the model."""
    shown_in: int = LATEX
    """The narrowest table that has room for it."""

    def of(self, run: Run) -> float | None:
        """Read the run's value, or None if it has no finite one."""
        try:
            value = self.read(run.metrics)
        except (KeyError, TypeError):  # the run did not measure this, or left a part of it null
            return None
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    def show(self, value: float | None, sign: str = "") -> str:
        """Format a value. A percentage goes without its sign, which the heading has."""
        return "" if value is None else format(value, sign + self.style).removesuffix("%")


def interval(run: Run) -> tuple[float, float] | None:
    """Find the 95% interval of a run's accuracy, from its predictions if it states none."""
    if stated := run.metrics.get("interval"):
        return stated[0], stated[1]
    answers = run.answers
    return bootstrap_interval(answers.is_correct[answers.is_scored]) if answers else None


_ACCURACY, _KINDS, _CONTROLS = "Accuracy (%)", "By kind (%)", "Controls (%)"
_RATINGS, _COVERAGE, _HYPERNYMS = "Ratings (ρ)", "Coverage", "Kind of (AUC)"
_HELD_OUT, _NEW, _COST = "Reconstruction", "New modifiers", "Cost"
_CONTROL_COLUMNS = {
    PMI_AND_POS: ("pmi_pos", "pmi + pos"),
    SHUFFLED_VECTORS: ("shuffled_vectors", "shuffled"),
    NO_VECTORS: ("no_vectors", "no vectors"),
}


def _score(key: str, group: str, label: str, read: Callable[[Metrics], float | None]) -> Measure:
    return Measure(key, group, label, read, ".3f")


def _minor(measure: Measure) -> Measure:
    return replace(measure, shown_in=PAGE)


def _control(name: str) -> Measure:
    key, label = _CONTROL_COLUMNS.get(name, (f"control_{name}", name))
    return Measure(key, _CONTROLS, label, lambda m: m["controls"][name]["accuracy"], best=0)


def _kind(name: str) -> Measure:
    return Measure(f"kind_{name}", _KINDS, name, lambda m: m["by_kind"][name]["accuracy"])


def _coverage(key: str, label: str, read: Callable[[Metrics], Agreement]) -> Measure:
    return Measure(key, _COVERAGE, label, lambda m: read(m)["coverage"], ".3f", 0, PAGE)


def _types(ratings: Agreement) -> Mapping[str, Agreement]:
    """Find the agreement on each type of phrase. Older runs have only its correlation."""
    named = ratings.get("by_name", {})
    older = {name: Agreement(spearman=named[name]) for name in ("AN", "NN") if name in named}
    return ratings.get("by_type", older)


def _for_type(prefix: str, name: str, read: Callable[[Metrics], Agreement]) -> list[Measure]:
    return [
        _score(f"{prefix}_{name}", _RATINGS, name, lambda m: _types(read(m))[name]["spearman"]),
        _coverage(f"{prefix}_{name}_coverage", name, lambda m: _types(read(m))[name]),
    ]


def _mean_of_types(metrics: Metrics) -> float | None:
    scores = [own["spearman"] for own in _types(metrics).values()]
    defined = [score for score in scores if score is not None]
    return sum(defined) / len(scores) if len(defined) == len(scores) > 1 else None


def _held_out_cosine(metrics: Metrics) -> float:
    return metrics.get("cosine") or metrics["reconstruction"]["held_out"]["cosine"]


ACCURACY = Measure("accuracy", _ACCURACY, "all", lambda m: m["accuracy"])
DEVELOPMENT = _minor(Measure("development", _ACCURACY, "dev.", lambda m: m["development_accuracy"]))
_BY_TYPE = _score("spearman_by_type", _RATINGS, "mean", _mean_of_types)
_SPEARMAN = _score("spearman", _RATINGS, "Spearman", lambda m: m["spearman"])
_SIMILARITY = _score("similarity", _RATINGS, "similarity", lambda m: m["similarity"]["spearman"])
_COSINE = _score("cosine", _HELD_OUT, "cosine", _held_out_cosine)
_AUC = _score("auc_last", _HYPERNYMS, "last", lambda m: m["auc_last"])
_COMPOSED_AUC = _score(
    "composition_auc_last", _HYPERNYMS, "composed, last", lambda m: m["composition_auc_last"]
)
RANK = Measure(
    "rank", _HELD_OUT, "rank", lambda m: m["reconstruction"]["held_out"]["rank_median"], ",.0f", -1
)

HEADLINES = {
    ACCURACY: _ACCURACY,
    _BY_TYPE: "Spearman's ρ, mean of the phrase types",
    _SPEARMAN: "Spearman's ρ",
    _COMPOSED_AUC: "AUC of the composed vector",
    _AUC: "AUC",
    _COSINE: "Held-out cosine",
}
"""A sweep's headline is the first of these that it has. The values are titles."""

_GROUPS = (_ACCURACY, _KINDS, _CONTROLS, _HELD_OUT, _NEW, _RATINGS, _COVERAGE, _HYPERNYMS, _COST)
MEASURES = (
    ACCURACY,
    _minor(Measure("ANN", _ACCURACY, "ANN", lambda m: m["accuracy_ann"])),
    _minor(Measure("NNN", _ACCURACY, "NNN", lambda m: m["accuracy_nnn"])),
    Measure("head", _ACCURACY, "head", lambda m: m["head_accuracy"]),
    Measure(
        "adjacent", _ACCURACY, "adjacent", lambda m: m["methods"]["combined"]["accuracy_adjacent"]
    ),
    Measure(
        "undirected", _ACCURACY, "undirected", lambda m: m["methods"]["combined"]["undirected"]
    ),
    DEVELOPMENT,
    Measure("refused", _ACCURACY, "refused", lambda m: m["refused"], ",.0f", -1, TSV),
    Measure(
        "calibration_error", _ACCURACY, "ECE", lambda m: m["calibration_error"], ".3f", -1, TSV
    ),
    Measure(
        "always_right", _CONTROLS, "right", lambda m: m["methods"]["right"]["accuracy"], best=0
    ),
    _COSINE,
    RANK,
    _minor(
        _score(
            "new_modifiers_cosine",
            _NEW,
            "cosine",
            lambda m: m["reconstruction"]["new_modifiers"]["cosine"],
        )
    ),
    replace(
        _minor(RANK),
        key="new_modifiers_rank",
        group=_NEW,
        read=lambda m: m["reconstruction"]["new_modifiers"]["rank_median"],
    ),
    _BY_TYPE,
    _SPEARMAN,
    _coverage("coverage", "all", lambda m: m),
    _SIMILARITY,
    _score("bird", _RATINGS, "BiRD", lambda m: m["bird"]["spearman"]),
    _coverage("bird_coverage", "BiRD", lambda m: m["bird"]),
    _score("plausibility", _RATINGS, "plausibility", lambda m: m["plausibility"]["spearman"]),
    _score(
        "compositionality", _RATINGS, "literalness", lambda m: m["compositionality"]["spearman"]
    ),
    _COMPOSED_AUC,
    _score(
        "composition_auc_first", _HYPERNYMS, "composed, first", lambda m: m["composition_auc_first"]
    ),
    _AUC,
    _score("auc_first", _HYPERNYMS, "first", lambda m: m["auc_first"]),
    Measure("parameters", _COST, "params", lambda m: m["cost"]["parameters"], ",.0f", -1),
    Measure("seconds", _COST, "seconds", lambda m: m["cost"]["seconds"], ",.1f", -1),
    Measure("memory_mb", _COST, "MB", lambda m: m["cost"]["memory_mb"], ",.0f", -1, PAGE),
)
"""The measures whose names are fixed. Runs name their own controls, kinds and phrase types."""
CONTROLS = {name: _control(name) for name in _CONTROL_COLUMNS}


def controls_of(runs: Sequence[Run]) -> dict[str, Measure]:
    """Find the controls that any of the runs scored, by name."""
    return {name: _control(name) for name in _names(r.metrics.get("controls", {}) for r in runs)}


def measures_of(runs: Sequence[Run]) -> list[Measure]:
    """Find the measures that any of the runs has, with those of a group side by side."""
    every = [run.metrics for run in runs]
    own_types = _names(map(_types, every))
    rated_types = _names(_types(metrics.get("similarity", {})) for metrics in every)
    # Beside the types, one figure for all adds nothing. In older runs it is pooled, and misleads.
    pooled = [_SIMILARITY] * bool(rated_types) + [_SPEARMAN] * (len(own_types) > 1)
    candidates = [
        *controls_of(runs).values(),
        *map(_kind, _names(metrics.get("by_kind", {}) for metrics in every)),
        *(m for name in own_types for m in _for_type("spearman", name, lambda m: m)),
        *(
            m
            for name in rated_types
            for m in _for_type("similarity", name, lambda m: m["similarity"])
        ),
        *(replace(measure, shown_in=TSV) if measure in pooled else measure for measure in MEASURES),
    ]
    found = [m for m in candidates if any(m.of(run) is not None for run in runs)]
    return sorted(found, key=lambda measure: _GROUPS.index(measure.group))


def objective_of(runs: Sequence[Run]) -> Measure | None:
    """Find the development score by which the trials of a search can all be compared."""
    objectives = [run.metrics.get("objective") for run in runs]
    names = {objective and objective["name"] for objective in objectives}
    if len(names) == 1 and (shared := objectives[0]) and shared["name"] != "development_accuracy":
        label, best = shared["name"].replace("_", " "), 1 if shared["maximise"] else -1
        return Measure("objective", "Search", label, lambda m: m["objective"]["value"], ".4g", best)
    return DEVELOPMENT if any(DEVELOPMENT.of(run) is not None for run in runs) else None


def title_of(measure: Measure) -> str:
    """Name a headline or an objective in words that can stand alone, as on an axis."""
    titles = HEADLINES | {DEVELOPMENT: "Development accuracy (%)"}
    return titles.get(measure, measure.label.capitalize())


def _names(tables: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table))
