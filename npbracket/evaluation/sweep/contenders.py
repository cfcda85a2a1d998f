"""The rows of a leaderboard: which runs are one model, and what it is called."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from npbracket.evaluation.sweep.measures import Measure
from npbracket.evaluation.sweep.runs import (
    FAILED,
    FINISHED,
    KIND,
    LABEL,
    UNFINISHED,
    Run,
    agreeing,
    is_seed,
)

_NAMED_BY_VALUE = (LABEL, KIND, "composition", "classifier", "features", "experiment")
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{8,}(e-\d+)?")  # as a search draws them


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
    return ", ".join(dict.fromkeys(parts)) or "default"


@dataclass(frozen=True, eq=False)
class Contender:
    """A row of the leaderboard: the runs of one model, over its seeds and its tasks."""

    settings: Mapping[str, str]
    """A setting that is unset has the empty string."""
    telling_settings: Mapping[str, str]
    """The settings that make up its name."""
    attempts: Sequence[Run]

    @cached_property
    def name(self) -> str:
        return name_of(self.telling_settings)

    @cached_property
    def runs(self) -> list[Run]:
        """The finished runs, with any that an earlier sweep left first."""
        finished = [run for run in self.attempts if run.status == FINISHED]
        return sorted(finished, key=lambda run: not run.is_leftover)

    @property
    def seed_count(self) -> int:
        return len({run.seeds for run in self.runs})

    @property
    def status(self) -> str:
        if self.runs:
            return FINISHED
        return FAILED if any(run.status == FAILED for run in self.attempts) else UNFINISHED

    @property
    def has_leftovers(self) -> bool:
        """Whether any of its figures come from a run that an earlier sweep left in the folder."""
        latest = {(run.seeds, *run.test_sets): run for run in self.runs}
        return any(run.is_leftover for run in latest.values())

    def by_seeds(self, measure: Measure) -> dict[str, Run]:
        """Give one run with this measure for each seed. A repeat would shrink the spread."""
        return {run.seeds: run for run in self.runs if measure.of(run) is not None}

    def values(self, measure: Measure) -> list[float]:
        """List each seed's value of a measure."""
        values = map(measure.of, self.by_seeds(measure).values())
        return [value for value in values if value is not None]

    def mean(self, measure: Measure) -> float | None:
        """Average a measure over seeds."""
        return statistics.mean(values) if (values := self.values(measure)) else None

    def spread(self, measure: Measure) -> float | None:
        """Compute a measure's sample standard deviation over seeds."""
        return statistics.stdev(values) if len(values := self.values(measure)) > 1 else None

    def interval(self, measure: Measure) -> tuple[float, float] | None:
        """Give the 95% interval of a test's score, with each end averaged over seeds."""
        runs = self.by_seeds(measure).values() if measure.test else ()
        if not (found := [ends for run in runs if (ends := measure.beside(run, "interval"))]):
            return None
        lows, highs = zip(*found, strict=True)
        return statistics.mean(lows), statistics.mean(highs)


def pool(runs: Sequence[Run], other_runs: Sequence[Run]) -> list[Contender]:
    """Make a row of each set of runs that agree in their origins and, seeds apart, settings."""

    def facts_of(run: Run) -> dict[str, str]:
        settings = {key: value for key, value in run.settings.items() if not is_seed(key)}
        return {LABEL: "", **settings, **run.origin}

    pools = agreeing(runs, facts_of)
    designs = [facts for facts, _ in pools]
    varied = _varied(runs, designs, other_runs)
    tellings = _telling_settings(designs, varied)
    # Where the settings give two rows one name, their origins tell them apart.
    namesakes = defaultdict(list)
    for design, telling in zip(designs, tellings, strict=True):
        namesakes[name_of(telling)].append(design)
    origins = dict.fromkeys(key for run in runs for key in run.origin)
    for design, telling in zip(designs, tellings, strict=True):
        rivals = namesakes[name_of(telling)]
        telling |= {key: design.get(key, "") for key in origins if _differ(rivals, key)}
    varied += [key for key in origins if any(key in telling for telling in tellings)]
    return [
        Contender({key: design.get(key, "") for key in varied}, telling, attempts)
        for (design, attempts), telling in zip(pools, tellings, strict=True)
    ]


def _varied(
    runs: Sequence[Run], designs: Sequence[Mapping[str, str]], other_runs: Sequence[Run]
) -> list[str]:
    """List the label, if any row has one, and the settings in which the rows differ."""
    # What kind of model a row is still needs saying if its rivals are on other leaderboards.
    everywhere = [*designs, *(run.settings for run in other_runs)]
    keys = dict.fromkeys(k for run in runs for k in run.settings if k != LABEL and not is_seed(k))
    varied = [
        key for key in keys if _differ(everywhere if key in _NAMED_BY_VALUE else designs, key)
    ]
    if KIND in varied and "composition" in keys and "composition" not in varied:
        varied.insert(varied.index(KIND) + 1, "composition")  # the paper's pipeline has no kind
    if not varied and designs[0].get(KIND):
        varied = [KIND]
    return [LABEL, *varied] if any(design[LABEL] for design in designs) else varied


def _telling_settings(
    designs: Sequence[Mapping[str, str]], varied: Sequence[str]
) -> list[dict[str, str]]:
    """Find what sets each row apart from those with its label or, without one, of its kind."""
    families = defaultdict(list)
    for design in designs:
        families[design[LABEL] or design.get(KIND)].append(design)
    differing = {name: {k for k in varied if _differ(own, k)} for name, own in families.items()}
    tellings = []
    for design in designs:
        always = [LABEL] if design[LABEL] else _NAMED_BY_VALUE
        kept = {*always, *differing[design[LABEL] or design.get(KIND)]}
        tellings.append({key: design.get(key, "") for key in varied if key in kept})
    return tellings


def _differ(tables: Iterable[Mapping[str, object]], key: str) -> bool:
    return len({table[key] for table in tables if key in table}) > 1
