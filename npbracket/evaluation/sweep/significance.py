"""Exact McNemar tests between entries, and against their controls.

Seeds are not more phrases, so they are not added up. Each seed is tested on its own and the
largest p value stands: a difference counts only if every seed shows it.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from npbracket.evaluation.statistics import holm, mcnemar
from npbracket.evaluation.sweep.leaderboard import Entry
from npbracket.evaluation.sweep.measures import ACCURACY, CONTROLS, look_up
from npbracket.evaluation.sweep.runs import Run

SIGNIFICANCE = 0.05

_Outcome = tuple[float, float]
"""One seed's gain in accuracy, and its p value."""


@dataclass(frozen=True)
class Comparison:
    entry: Entry
    rival: Entry | str
    """Another entry, or the name of a control."""
    gain: float
    p: float
    p_holm: float

    @property
    def verdict(self) -> str:
        if self.p_holm >= SIGNIFICANCE:
            return "not significant"
        return "better" if self.gain > 0 else "worse"


def compare_entries(entries: Sequence[Entry]) -> list[Comparison]:
    """Every pair that was scored on the same phrases, as one family of tests."""
    return _corrected([(a, b, _paired_outcomes(a, b)) for a, b in combinations(entries, 2)])


def compare_with_control(entries: Sequence[Entry], control: str) -> list[Comparison]:
    """Every entry against its own control, as one family of tests."""
    return _corrected([(entry, control, _control_outcomes(entry, control)) for entry in entries])


def _control_outcomes(entry: Entry, control: str) -> list[_Outcome]:
    return [
        (own - rival, look_up(run, f"controls.{control}.p"))
        for run in entry.runs
        if (own := ACCURACY.of(run)) is not None
        and (rival := CONTROLS[control].of(run)) is not None
    ]


def _paired_outcomes(first: Entry, second: Entry) -> list[_Outcome]:
    pairs = [(run, _partner(run, second)) for run in first.runs]
    pairs += [(_partner(run, first), run) for run in second.runs]
    outcomes = []
    for own, rival in ((a.answers, b.answers) for a, b in dict.fromkeys(pairs)):
        if own and rival and own.questions == rival.questions:
            is_scored = own.is_scored & rival.is_scored
            ours, theirs = own.is_correct[is_scored], rival.is_correct[is_scored]
            outcomes.append((float(ours.mean() - theirs.mean()), mcnemar(ours, theirs)))
    return outcomes


def _partner(run: Run, entry: Entry) -> Run:
    """A model that needs no seed is often run once, and then faces every seed of the other."""
    return next((other for other in entry.runs if other.seeds == run.seeds), entry.runs[0])


def _corrected(family: Sequence[tuple[Entry, Entry | str, list[_Outcome]]]) -> list[Comparison]:
    tests = [
        (entry, rival, *_over_seeds(outcomes)) for entry, rival, outcomes in family if outcomes
    ]
    corrected = holm([p for *_, p in tests]) if tests else []
    return [Comparison(*test, p_holm) for test, p_holm in zip(tests, corrected, strict=True)]


def _over_seeds(outcomes: list[_Outcome]) -> _Outcome:
    gains, p_values = zip(*outcomes, strict=True)
    seeds_disagree = min(gains) < 0 < max(gains)
    return statistics.mean(gains), 1.0 if seeds_disagree else max(p_values)
