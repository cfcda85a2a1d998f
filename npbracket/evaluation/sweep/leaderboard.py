"""Runs that differ only in their seeds, pooled and ranked."""

import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from npbracket.evaluation.sweep.measures import HEADLINES, MEASURES, Measure, interval
from npbracket.evaluation.sweep.runs import FAILED, FINISHED, UNFINISHED, Run, is_seed

_NAMED_BY_VALUE = ("composition", "classifier", "features", "experiment")
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{8,}(e-\d+)?")  # as a search draws them


@dataclass(frozen=True, eq=False)
class Entry:
    """One combination of the settings that varied."""

    settings: Mapping[str, str]
    attempts: Sequence[Run]

    @cached_property
    def name(self) -> str:
        parts = [
            value if key in _NAMED_BY_VALUE else f"{key}={value}"
            for key, value in self.short_settings.items()
            if value
        ]
        return ", ".join(parts) or "default"

    @property
    def short_settings(self) -> dict[str, str]:
        return {
            key: f"{float(value):.4g}" if _LONG_DECIMAL.fullmatch(value) else value
            for key, value in self.settings.items()
        }

    @cached_property
    def runs(self) -> list[Run]:
        """One finished run for each seed. Counting a repeat would shrink the spread."""
        return list({run.seeds: run for run in self.attempts if run.status == FINISHED}.values())

    @property
    def status(self) -> str:
        if self.runs:
            return FINISHED
        return FAILED if any(run.status == FAILED for run in self.attempts) else UNFINISHED

    @property
    def interval(self) -> tuple[float, float] | None:
        if not (found := [ends for run in self.runs if (ends := interval(run))]):
            return None
        lows, highs = zip(*found, strict=True)
        return statistics.mean(lows), statistics.mean(highs)

    def values(self, measure: Measure) -> list[float]:
        return [value for run in self.runs if (value := measure.of(run)) is not None]

    def mean(self, measure: Measure) -> float | None:
        return statistics.mean(values) if (values := self.values(measure)) else None

    def spread(self, measure: Measure) -> float | None:
        """The sample standard deviation over seeds."""
        return statistics.stdev(values) if len(values := self.values(measure)) > 1 else None


@dataclass(frozen=True)
class Leaderboard:
    runs: Sequence[Run]

    @cached_property
    def varied(self) -> list[str]:
        keys = dict.fromkeys(key for run in self.runs for key in run.settings)
        return [
            k for k in keys if not is_seed(k) and len({r.settings.get(k) for r in self.runs}) > 1
        ]

    @cached_property
    def fixed(self) -> dict[str, str]:
        return {
            key: value
            for key, value in self.runs[0].settings.items()
            if all(run.settings.get(key) == value for run in self.runs)
        }

    @cached_property
    def measures(self) -> list[Measure]:
        """Those that any run has, with the headline's group first."""
        found = [m for m in MEASURES if any(m.of(run) is not None for run in self.runs)]
        leading = next((m.group for m in HEADLINES if m in found), None)
        return sorted(found, key=lambda measure: measure.group != leading)

    @cached_property
    def headline(self) -> Measure | None:
        return next((measure for measure in HEADLINES if measure in self.measures), None)

    @cached_property
    def entries(self) -> list[Entry]:
        """Best first, and those with no finished run last."""
        pools = defaultdict(list)
        for run in self.runs:
            pools[tuple(run.settings.get(key, "") for key in self.varied)].append(run)
        entries = [Entry(dict(zip(self.varied, v, strict=True)), runs) for v, runs in pools.items()]

        def place(entry: Entry) -> tuple[bool, bool, float]:
            score = entry.mean(self.headline) if self.headline else None
            return not entry.runs, score is None, -(score or 0)

        return sorted(entries, key=place)

    @property
    def finished(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.runs]

    @property
    def problems(self) -> list[Run]:
        return [run for run in self.runs if run.status != FINISHED]

    def best(self, measure: Measure) -> float | None:
        """None if the measure tells no entry from another."""
        means = {mean for entry in self.entries if (mean := entry.mean(measure)) is not None}
        if not measure.best or len({measure.show(mean) for mean in means}) < 2:
            return None
        return max(means, key=lambda mean: mean * measure.best)

    def describe(self, run: Run) -> str:
        """What sets a run apart from the others, seeds included."""
        return " ".join(f"{k}={v}" for k, v in run.settings.items() if k not in self.fixed)
