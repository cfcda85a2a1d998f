"""Runs that differ only in their seeds, pooled and ranked."""

import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from npbracket.evaluation.sweep.measures import (
    HEADLINES,
    RANK,
    Measure,
    controls_of,
    interval,
    measures_of,
    objective_of,
)
from npbracket.evaluation.sweep.runs import FAILED, FINISHED, LABEL, UNFINISHED, Run, is_seed

_NAMED_BY_VALUE = (LABEL, "composition", "classifier", "features", "experiment")
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{8,}(e-\d+)?")  # as a search draws them
_UNSTATED_RANK_CAP = 1000  # that of the runs whose metrics do not give it


def shorten(value: str) -> str:
    """Round a setting that is a long decimal to four significant digits."""
    return f"{float(value):.4g}" if _LONG_DECIMAL.fullmatch(value) else value


def name_of(settings: Mapping[str, str]) -> str:
    """Make a name from the settings that have a value, such as "wadd, dataset.limit=200"."""
    parts = [
        value if key in _NAMED_BY_VALUE else f"{key}={shorten(value)}"
        for key, value in settings.items()
        if value
    ]
    return ", ".join(parts) or "default"


@dataclass(frozen=True, eq=False)
class Contender:
    """A row of the leaderboard: the runs with one combination of the settings that varied."""

    settings: Mapping[str, str]
    """A setting that is unset has the empty string."""
    attempts: Sequence[Run]
    implied: Sequence[str] = ()
    """The settings that its name leaves out, such as those that its label stands for."""

    @property
    def telling_settings(self) -> dict[str, str]:
        """The settings that make up its name."""
        return {key: value for key, value in self.settings.items() if key not in self.implied}

    @cached_property
    def name(self) -> str:
        return name_of(self.telling_settings)

    @property
    def short_settings(self) -> dict[str, str]:
        return {key: shorten(value) for key, value in self.settings.items()}

    @cached_property
    def runs(self) -> list[Run]:
        """One finished run for each seed. Counting a repeat would shrink the spread."""
        finished = [run for run in self.attempts if run.status == FINISHED]
        leftovers_first = sorted(finished, key=lambda run: not run.is_leftover)
        return list({run.seeds: run for run in leftovers_first}.values())

    @property
    def status(self) -> str:
        if self.runs:
            return FINISHED
        return FAILED if any(run.status == FAILED for run in self.attempts) else UNFINISHED

    @property
    def has_leftovers(self) -> bool:
        """Whether any of its figures come from a run that an earlier sweep left in the folder."""
        return any(run.is_leftover for run in self.runs)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of its accuracy, with each end averaged over seeds."""
        if not (found := [ends for run in self.runs if (ends := interval(run))]):
            return None
        lows, highs = zip(*found, strict=True)
        return statistics.mean(lows), statistics.mean(highs)

    def values(self, measure: Measure) -> list[float]:
        """List each seed's value of a measure."""
        return [value for run in self.runs if (value := measure.of(run)) is not None]

    def mean(self, measure: Measure) -> float | None:
        """Average a measure over seeds."""
        return statistics.mean(values) if (values := self.values(measure)) else None

    def spread(self, measure: Measure) -> float | None:
        """Compute a measure's sample standard deviation over seeds."""
        return statistics.stdev(values) if len(values := self.values(measure)) > 1 else None


Entry = Contender  # its released name


@dataclass(frozen=True)
class Leaderboard:
    """The rows and columns of a report, worked out from its runs."""

    runs: Sequence[Run]

    @cached_property
    def varied(self) -> list[str]:
        """The settings that name the rows: the label, and those that differ, apart from seeds."""
        keys = dict.fromkeys(key for run in self.runs for key in run.settings)
        differing = [k for k in keys if k != LABEL and not is_seed(k) and _differ(self.runs, k)]
        return [LABEL] * any(run.value_of(LABEL) for run in self.runs) + differing

    @cached_property
    def fixed(self) -> dict[str, str]:
        """The settings that were given, and are the same in every run."""
        return {
            key: value
            for key, value in self.runs[0].settings.items()
            if all(run.settings.get(key) == value for run in self.runs)
        }

    @cached_property
    def measures(self) -> list[Measure]:
        """The measures that any run has, with the headline and its group first."""
        found, headline = measures_of(self.runs), self.headline
        if headline:
            found.sort(key=lambda measure: (measure.group != headline.group, measure != headline))
        return [self.objective, *found] if self.objective and self.objective not in found else found

    @cached_property
    def controls(self) -> dict[str, Measure]:
        return controls_of(self.runs)

    @cached_property
    def headline(self) -> Measure | None:
        """The measure that a paper would report."""
        return next((m for m in HEADLINES if any(m.of(r) is not None for r in self.runs)), None)

    @cached_property
    def objective(self) -> Measure | None:
        """The development score that chooses among the runs, if any is a trial of a search."""
        finished = [run for run in self.runs if run.status == FINISHED]
        return objective_of(finished) if any(run.is_trial for run in finished) else None

    @property
    def ranked_by(self) -> Measure | None:
        return self.objective or self.headline

    @cached_property
    def rank_cap(self) -> int | None:
        """The worst rank that reconstruction tells apart, if the runs have ranks."""
        caps = [
            run.metrics["reconstruction"]["held_out"].get("rank_cap", _UNSTATED_RANK_CAP)
            for run in self.runs
            if RANK.of(run) is not None
        ]
        return min(caps, default=None)

    @cached_property
    def contenders(self) -> list[Contender]:
        """The rows, with the best first and those without a finished run last."""
        pools = defaultdict(list)
        for run in self.runs:
            pools[tuple(map(run.value_of, self.varied))].append(run)
        contenders = [
            Contender(dict(zip(self.varied, values, strict=True)), runs, self._implied_by(runs[0]))
            for values, runs in pools.items()
        ]

        def place(contender: Contender) -> tuple[bool, float]:
            measure = self.ranked_by
            if measure is None or (score := contender.mean(measure)) is None:
                return True, not contender.runs
            return False, -score * measure.best

        return sorted(contenders, key=place)

    @property
    def entries(self) -> list[Contender]:
        """The released name of `contenders`."""
        return self.contenders

    @property
    def finished(self) -> list[Contender]:
        return [contender for contender in self.contenders if contender.runs]

    @property
    def problems(self) -> list[Run]:
        return [run for run in self.runs if run.status != FINISHED]

    @property
    def leftovers(self) -> list[Run]:
        return [run for run in self.runs if run.is_leftover]

    def best(self, measure: Measure) -> float | None:
        """Find the value to set in bold. There is none if all rows show the same one.

        After a search only the objective has one, as the highest of many test scores misleads.
        """
        means = {mean for c in self.contenders if (mean := c.mean(measure)) is not None}
        is_a_choice = measure.best and self.objective in (None, measure)
        if not is_a_choice or len({measure.show(mean) for mean in means}) < 2:
            return None
        return max(means, key=lambda mean: mean * measure.best)

    def describe(self, run: Run) -> str:
        """List the settings that tell a run from the others, seeds included."""
        return " ".join(f"{k}={v}" for k, v in run.settings.items() if k not in self.fixed)

    def _implied_by(self, run: Run) -> list[str]:
        """List the settings that do not tell a run from the others with its label, or with none."""
        label = run.value_of(LABEL)
        namesakes = [other for other in self.runs if other.value_of(LABEL) == label]
        kept = (LABEL,) if label else _NAMED_BY_VALUE  # a lone row is "wadd", and not "default"
        return [key for key in self.varied if key not in kept and not _differ(namesakes, key)]


def _differ(runs: Sequence[Run], setting: str) -> bool:
    return len({run.value_of(setting) for run in runs}) > 1
