"""A leaderboard for each test set, whose rows pool the seeds and the tasks of one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from npbracket.evaluation.sweep.contenders import Contender, pool
from npbracket.evaluation.sweep.measures import (
    ACCURACY,
    DEVELOPMENT,
    OWN_ACCURACY,
    RANK,
    Measure,
    controls_of,
    measures_of,
    objective_of,
)
from npbracket.evaluation.sweep.runs import (
    FINISHED,
    Run,
    agreeing,
)

FEW_DEVELOPMENT_PHRASES = 50  # below this, one phrase is worth more than two points


@dataclass(frozen=True)
class Leaderboard:
    """The rows and columns for runs that, where they took the same test, had the same questions."""

    runs: Sequence[Run]
    tests: Sequence[str] = ()
    """The data of each test that was taken, and its size."""
    title: str = ""
    """What its test sets are, if the report has other leaderboards."""
    suffix: str = ""
    """What sets its figures' files and its anchors apart from theirs."""
    other_runs: Sequence[Run] = ()
    shared_phrases: int | None = None
    """If its runs were scored on different parts of the test set, how many they share."""

    @cached_property
    def varied(self) -> list[str]:
        """The label, and the settings and origins in which the rows differ."""
        return list(self.contenders[0].settings)

    @cached_property
    def measures(self) -> list[Measure]:
        """The measures that any run has, after the objective of a search."""
        found = measures_of(self.runs)
        if not self._has_comparable_controls:
            controls = controls_of(self.runs, ACCURACY).values()
            found = [measure for measure in found if measure not in controls]
        return [self.objective, *found] if self.objective and self.objective not in found else found

    @cached_property
    def headline(self) -> Measure | None:
        """The measure that a paper would report."""
        return next((m for m in measures_of(self.runs) if m.title and m != DEVELOPMENT), None)

    @cached_property
    def controls(self) -> dict[str, Measure]:
        """The controls of the headline."""
        if self.headline and self._has_comparable_controls:
            return controls_of(self.runs, self.headline)
        return {}

    @property
    def _has_comparable_controls(self) -> bool:
        """A control was scored on all its run's phrases, which may be more than are shared."""
        controlled = (run for run in self.runs if "controls" in run.metrics)
        return all(OWN_ACCURACY.of(run) in (None, ACCURACY.of(run)) for run in controlled)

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

        return sorted(pool(self.runs, self.other_runs), key=place)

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
                f"Accuracy is on the {self.shared_phrases:,} phrases that the runs share: those "
                "that a model has learnt, or set aside for development, are left out for all."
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
        board = replace(board, tests=[_describe(test, own) for test in test_sets])
        if len(groups) > 1:
            telling = [
                t
                for t, asked in test_sets.items()
                if any(other.get(t, asked) != asked for other, _ in groups)
            ]
            title = f"{number}. {'; '.join(_describe(test, own) for test in telling)}"
            suffix = f"-{number}" if number > 1 else ""
            board = replace(board, title=title, suffix=suffix, other_runs=runs)
        boards.append(board)
    return boards


def _on_shared_phrases(runs: Sequence[Run]) -> Leaderboard:
    """Leave out for all what any model has learnt, and a development fold that only some have."""
    answered = {frozenset(run.phrases) for run in runs if run.answers}
    folds = {run.development_fold for run in runs if run.answers}
    set_aside = folds - {frozenset()}
    if len(set_aside) > 1:  # over several seeds of the folds, little would be left
        folds, set_aside = set(), set()
    if len(answered) < 2 and len(folds) < 2:
        return Leaderboard(runs)
    shared = frozenset.intersection(*answered).difference(*set_aside)
    return Leaderboard([run.scored_on(shared) for run in runs], shared_phrases=len(shared))


def _describe(test: str, runs: Sequence[Run]) -> str:
    run = next(run for run in runs if test in run.test_sets)
    if test in run.items:
        return f"{run.source_of(test)}, {len(run.items[test]):,} items"
    if count := len(run.answers) + run.metrics.get("phrases_learnt_from", 0):
        return f"{run.source_of(test)}, {count:,} phrases"
    return f"task={run.task}, {run.source_of(test)}"
