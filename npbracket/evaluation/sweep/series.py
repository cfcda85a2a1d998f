"""A numeric setting that was swept, as lines through the rows that differ in nothing else."""

import math
from collections import defaultdict
from dataclasses import dataclass

from npbracket.evaluation.sweep.contenders import Contender, name_of
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import Measure
from npbracket.evaluation.sweep.runs import LABEL

# A limit that is unset stands at the number of phrases that there were.
_LIMITS = {
    measure.key: measure
    for measure in (
        Measure("dataset.limit", "", "Labelled phrases", ("labels",)),
        Measure("training.limit", "", "Observed phrases", ("cost", "phrases")),
    )
}


@dataclass(frozen=True)
class Series:
    """The lines that show how a score depends on one setting."""

    setting: str
    lines: dict[str, list[tuple[float, Contender]]]
    """For each combination of the other settings, by name, its rows in order of this one."""

    @property
    def title(self) -> str:
        limit = _LIMITS.get(self.setting)
        return f"{limit.label} ({self.setting})" if limit else self.setting


def find_series(board: Leaderboard) -> list[Series]:
    """Find each setting that has several numeric values among rows with a score."""
    scored = board.having(board.ranked_by)
    found = []
    origins = {key for run in board.runs for key in run.origin}  # a hash may look like a number
    for setting in (key for key in board.varied if key != LABEL and key not in origins):
        points = [(x, c) for c in scored if (x := _position(c, setting)) is not None]
        lines = defaultdict(list)
        for x, contender in points:
            others = {k: v for k, v in contender.telling_settings.items() if k != setting}
            # A search varies all its settings at once, so its trials are one cloud of points.
            lines["trial" if board.objective else name_of(others)].append((x, contender))
        if any(len({x for x, _ in line}) > 1 for line in lines.values()):
            ordered = {name: sorted(line, key=lambda p: p[0]) for name, line in lines.items()}
            found.append(Series(setting, ordered))
    return found


def _position(contender: Contender, setting: str) -> float | None:
    value = contender.settings[setting]
    if not value and setting in _LIMITS:
        return contender.mean(_LIMITS[setting])
    try:
        return float(value) if math.isfinite(float(value)) else None
    except ValueError:
        return None
