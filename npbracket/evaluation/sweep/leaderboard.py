"""A leaderboard for each test set, whose rows pool the seeds and the tasks of one model."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from npbracket.evaluation.sweep.measures import (
    DEVELOPMENT,
    RANK,
    Measure,
    controls_of,
    measures_of,
    objective_of,
)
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

FEW_DEVELOPMENT_PHRASES = 50  # below this, one phrase is worth more than two points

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


@dataclass(frozen=True)
class Leaderboard:
    """The rows and columns for runs that, where they took the same test, had the same questions."""

    runs: Sequence[Run]
    title: str = ""
    """What its test sets are, if the report has other leaderboards."""
    suffix: str = ""
    """What sets its figures' files and its anchors apart from theirs."""
    other_runs: Sequence[Run] = ()
    shared_phrases: int | None = None
    """If its runs left out different phrases as learnt, how many they all answered."""

    @property
    def tests(self) -> list[str]:
        """The data of each test that was taken, and its size."""
        names = dict.fromkeys(test for run in self.runs for test in run.test_sets)
        return [_describe(test, self.runs) for test in names]

    @cached_property
    def varied(self) -> list[str]:
        """The label, and the settings and origins in which the rows differ."""
        return list(self.contenders[0].settings)

    @cached_property
    def measures(self) -> list[Measure]:
        """The measures that any run has, after the objective of a search."""
        found = measures_of(self.runs)
        return [self.objective, *found] if self.objective and self.objective not in found else found

    @cached_property
    def headline(self) -> Measure | None:
        """The measure that a paper would report."""
        return next((m for m in measures_of(self.runs) if m.title and m != DEVELOPMENT), None)

    @cached_property
    def controls(self) -> dict[str, Measure]:
        """The controls of the headline."""
        return controls_of(self.runs, self.headline) if self.headline else {}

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
        return min(filter(None, (RANK.beside(run, "rank_cap") for run in self.runs)), default=None)

    @cached_property
    def has_few_development_phrases(self) -> bool:
        """Whether there are too few development phrases to choose a model by."""
        counts = (run.metrics.get("development_phrases") for run in self.runs)
        return any(count is not None and count < FEW_DEVELOPMENT_PHRASES for count in counts)

    @cached_property
    def contenders(self) -> list[Contender]:
        """The rows, with the best first and those without a finished run last."""

        def place(contender: Contender) -> tuple[bool, float]:
            measure = self.ranked_by
            if measure is None or (score := contender.mean(measure)) is None:
                return True, not contender.runs
            return False, -score * measure.best

        return sorted(_pool(self.runs, self.other_runs), key=place)

    @property
    def has_seeds(self) -> bool:
        return any(contender.seed_count > 1 for contender in self.contenders)

    def having(self, measure: Measure | None) -> list[Contender]:
        """List the rows that have a measure, in the leaderboard's order."""
        return [c for c in self.contenders if measure and c.values(measure)]

    def best(self, measure: Measure) -> float | None:
        """Find the value to set in bold. There is none if all rows show the same one.

        After a search only the objective has one, as the highest of many test scores misleads.
        """
        if self.has_few_development_phrases:
            return None
        means = {mean for c in self.contenders if (mean := c.mean(measure)) is not None}
        is_a_choice = measure.best and self.objective in (None, measure)
        if not is_a_choice or len({measure.show(mean) for mean in means}) < 2:
            return None
        return max(means, key=lambda mean: mean * measure.best)

    def notes(self) -> list[str]:
        """Say what a reader must know before comparing the rows."""
        notes = []
        if self.shared_phrases is not None:
            notes.append(
                "Phrases that a model has learnt are left out for all: accuracy is on the "
                f"{self.shared_phrases:,} that the runs share."
            )
        if self.objective:
            notes.append(
                f"After a search, the rows are in order of {self.objective.title.lower()}."
            )
        if self.has_few_development_phrases:
            notes.append(
                f"Nothing is bold: under {FEW_DEVELOPMENT_PHRASES} development phrases are too "
                "few to choose a model by."
            )
        if len({run.origin["code"] for run in self.runs if "code" in run.origin}) > 1:
            notes.append("The runs were made by different versions of the code.")
        if self.rank_cap:
            notes.append(f"Ranks are medians, capped at {self.rank_cap:,}.")
        return notes


def leaderboards(runs: Sequence[Run]) -> list[Leaderboard]:
    """Part the runs by test set. A run that skipped a test is on the boards of all its sets."""
    finished = [run for run in runs if run.status == FINISHED]
    groups = agreeing(finished, lambda run: run.test_sets) or [({}, [])]
    members = [set(own) for _, own in groups]
    for run in (run for run in runs if run.status != FINISHED):
        alike = (own for own in members if any(other.sources == run.sources for other in own))
        next(alike, members[0]).add(run)
    boards = []
    for number, (test_sets, own) in enumerate(groups, 1):
        board = _on_shared_phrases([run for run in runs if run in members[number - 1]])
        if len(groups) > 1:
            telling = [t for t in test_sets if _differ((sets for sets, _ in groups), t)]
            title = f"{number}. {'; '.join(_describe(test, own) for test in telling)}"
            suffix = f"-{number}" if number > 1 else ""
            board = replace(board, title=title, suffix=suffix, other_runs=runs)
        boards.append(board)
    return boards


def _on_shared_phrases(runs: Sequence[Run]) -> Leaderboard:
    answered = {frozenset(run.phrases) for run in runs if run.answers}
    if len(answered) < 2:
        return Leaderboard(runs)
    shared = frozenset.intersection(*answered)
    return Leaderboard([run.scored_on(shared) for run in runs], shared_phrases=len(shared))


def _describe(test: str, runs: Sequence[Run]) -> str:
    run = next(run for run in runs if test in run.test_sets)
    if test in run.items:
        return f"{run.source_of(test)}, {len(run.items[test]):,} items"
    if count := len(run.answers) + run.metrics.get("phrases_learnt_from", 0):
        return f"{run.source_of(test)}, {count:,} phrases"
    return f"task={run.task}, {run.source_of(test)}"


def _pool(runs: Sequence[Run], other_runs: Sequence[Run]) -> list[Contender]:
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
