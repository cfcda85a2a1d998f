"""Exact McNemar tests between contenders, and against their controls.

Seeds are not more phrases, so they are not added up. Each seed is tested on its own and the
largest p value stands: a difference counts only if every seed shows it.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from npbracket.evaluation.statistics import holm, mcnemar
from npbracket.evaluation.sweep.leaderboard import Contender
from npbracket.evaluation.sweep.measures import ACCURACY
from npbracket.evaluation.sweep.runs import Run

SIGNIFICANCE = 0.05

_Outcome = tuple[float, float]
"""One seed's gain in accuracy, and its p value."""


@dataclass(frozen=True)
class Comparison:
    """The test of a row against a rival, with the row's gain in accuracy."""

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


def compare_entries(contenders: Sequence[Contender]) -> list[Comparison]:
    """Test every pair of rows that was scored on the same phrases, as one family of tests."""
    return _corrected([(a, b, _paired_outcomes(a, b)) for a, b in combinations(contenders, 2)])


def compare_with_control(contenders: Sequence[Contender], control: str) -> list[Comparison]:
    """Test every row that has this control against it, as one family of tests."""
    return _corrected(
        [(contender, control, _control_outcomes(contender, control)) for contender in contenders]
    )


def _control_outcomes(contender: Contender, control: str) -> list[_Outcome]:
    scores = [
        (ACCURACY.of(r), r.metrics.get("controls", {}).get(control, {})) for r in contender.runs
    ]
    return [
        (own - theirs, rival["p"])
        for own, rival in scores
        if own is not None and (theirs := rival.get("accuracy")) is not None and "p" in rival
    ]


def _paired_outcomes(first: Contender, second: Contender) -> list[_Outcome]:
    pairs = [(run, _partner(run, second)) for run in first.runs]
    pairs += [(_partner(run, first), run) for run in second.runs]
    outcomes = []
    for own, rival in ((a.answers, b.answers) for a, b in dict.fromkeys(pairs)):
        if own and rival and own.questions == rival.questions:
            is_scored = own.is_scored & rival.is_scored
            ours, theirs = own.is_correct[is_scored], rival.is_correct[is_scored]
            outcomes.append((float(ours.mean() - theirs.mean()), mcnemar(ours, theirs)))
    return outcomes


def _partner(run: Run, contender: Contender) -> Run:
    """Find the rival run with the same seeds. A model that was run once faces every seed."""
    return next((other for other in contender.runs if other.seeds == run.seeds), contender.runs[0])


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
