"""Paired tests between rows, and against their controls: McNemar's, or a bootstrap for meaning.

Seeds are not more phrases, so they are not added up. Each seed is tested on its own and the
largest p value stands: a difference counts only if every seed shows it.
"""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from npbracket.common.progress import progress
from npbracket.evaluation.items import paired_test
from npbracket.evaluation.statistics import holm, mcnemar
from npbracket.evaluation.sweep.contenders import Contender
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, OWN_ACCURACY, Measure, controls_of
from npbracket.evaluation.sweep.runs import Run

SIGNIFICANCE = 0.05

_Outcome = tuple[float, float]
"""One seed's gain, and its p value."""


@dataclass(frozen=True)
class Comparison:
    """The test of a row against a rival, with the row's gain."""

    contender: Contender
    rival: Contender | str
    """This is another row, or the name of a control."""
    gain: float
    p: float
    p_holm: float

    @property
    def verdict(self) -> str:
        if self.p_holm >= SIGNIFICANCE:
            return "not significant"
        return "better" if self.gain > 0 else "worse"


@dataclass(frozen=True)
class Contest:
    """The rows that have one test's score, and all that was tested of it."""

    measure: Measure
    ranking: Sequence[Contender]
    pairs: Mapping[tuple[Contender, Contender | str], Comparison]
    """Each pair of rows is here once, with the higher in the ranking first."""
    controls: Mapping[str, Mapping[Contender, Comparison]]

    @property
    def comparisons(self) -> list[Comparison]:
        of_controls = [test for family in self.controls.values() for test in family.values()]
        return [*of_controls, *self.pairs.values()]

    def has_controls(self, contender: Contender) -> bool:
        """Tell whether a row was tested against any control."""
        return any(contender in tests for tests in self.controls.values())

    def verdicts(self) -> list[str]:
        """Say in words whether the first row beats the runner-up, and each of its controls."""
        winner, *others = self.ranking
        sentences = [
            f"“{winner.name}” is first, with {self.measure.show(winner.mean(self.measure))}."
        ]
        if others and (test := self.pairs.get((winner, others[0]))):
            sentences.append(self._verdict(test, f"the runner-up, “{others[0].name}”"))
        for name, tests in self.controls.items():
            if winner in tests:
                sentences.append(self._verdict(tests[winner], f"its control, {name}"))
        return sentences

    def _verdict(self, test: Comparison, rival: str) -> str:
        opening = {
            "better": "It beats",
            "worse": "It is worse than",
            "not significant": "It does not differ significantly from",
        }[test.verdict]
        p = "p < 0.001" if test.p_holm < 0.001 else f"p = {test.p_holm:.3f}"
        return f"{opening} {rival} ({show_gain(test.gain, self.measure)}, {p})."


def show_gain(gain: float, measure: Measure) -> str:
    """Format a gain with its sign."""
    return measure.show(gain, "+z").replace("-", "−")


def contests_of(board: Leaderboard) -> list[Contest]:
    """Test the rows on each test's score. Its pairs are one family, and so is each control."""
    contests = []
    for measure in (measure for measure in board.measures if measure.test):
        ranking = board.having(measure)
        if not board.objective:
            ranking.sort(key=lambda contender: -statistics.mean(contender.values(measure)))
        rivals = progress([*combinations(ranking, 2)], f"Testing {measure.key}")
        pairs = _corrected([(a, b, _paired_outcomes(a, b, measure)) for a, b in rivals])
        controls = {}
        for name, control in controls_of(board.runs, measure).items():
            if tests := _corrected([(c, name, _control_outcomes(c, control)) for c in ranking]):
                controls[name] = {test.contender: test for test in tests}
        by_pair = {(test.contender, test.rival): test for test in pairs}
        contests.append(Contest(measure, ranking, by_pair, controls))
    return contests


def _control_outcomes(contender: Contender, control: Measure) -> list[_Outcome]:
    """Read the tests that the runs made themselves, each on all of its own phrases."""
    outcomes = []
    for run in contender.by_seeds(control).values():
        gain, p = control.beside(run, "gain"), control.beside(run, "p")
        if control.path[-1] == "accuracy":
            gain = (OWN_ACCURACY.of(run) or ACCURACY.of(run) or 0) - (control.of(run) or 0)
        if gain is not None and p is not None:
            outcomes.append((gain, p))
    return outcomes


def _paired_outcomes(first: Contender, second: Contender, measure: Measure) -> list[_Outcome]:
    """Test each seed against the rival's run with the same one, or else against its first."""
    ours, theirs = first.by_seeds(measure), second.by_seeds(measure)
    our_first, their_first = next(iter(ours.values())), next(iter(theirs.values()))
    pairs = {(ours.get(seed, our_first), theirs.get(seed, their_first)) for seed in ours | theirs}
    return [outcome for pair in pairs if (outcome := _outcome(*pair, measure))]


def _outcome(first: Run, second: Run, measure: Measure) -> _Outcome | None:
    if measure != ACCURACY:
        difference = paired_test(first.items[measure.test], second.items[measure.test])
        return (difference.gain, difference.p) if difference else None
    if first.phrases != second.phrases:
        return None
    answers = zip(first.answers, second.answers, strict=True)
    scored = [(a.is_correct, b.is_correct) for a, b in answers if a.is_scored and b.is_scored]
    if not scored:
        return None
    ours, theirs = np.array(scored).T
    return float(ours.mean() - theirs.mean()), mcnemar(ours, theirs)


def _corrected(
    family: Sequence[tuple[Contender, Contender | str, list[_Outcome]]],
) -> list[Comparison]:
    tests = [
        (contender, rival, *_over_seeds(outcomes))
        for contender, rival, outcomes in family
        if outcomes
    ]
    corrected = holm([p for *_, p in tests]) if tests else []
    return [Comparison(*test, p_holm) for test, p_holm in zip(tests, corrected, strict=True)]


def _over_seeds(outcomes: list[_Outcome]) -> _Outcome:
    gains, p_values = zip(*outcomes, strict=True)
    seeds_disagree = min(gains) < 0 < max(gains)
    return statistics.mean(gains), 1.0 if seeds_disagree else max(p_values)
