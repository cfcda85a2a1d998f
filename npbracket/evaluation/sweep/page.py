"""The report as one HTML page that shows everything without any other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from npbracket.evaluation.metrics import NO_VECTORS, PMI_AND_POS, SHUFFLED_VECTORS
from npbracket.evaluation.sweep.contenders import shorten
from npbracket.evaluation.sweep.figures import MOST_DRAWN, Drawing
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, PAGE, Measure, controls_of
from npbracket.evaluation.sweep.runs import FINISHED, LABEL, Run
from npbracket.evaluation.sweep.significance import SIGNIFICANCE, Contest, show_gain

_CONTROL_NOTES = {
    PMI_AND_POS: "uses no vectors. Plausibility gives away the first word's part of speech, so a "
    "model has added something only if it beats this.",
    SHUFFLED_VECTORS: "is the same model with each word given another's vector.",
    NO_VECTORS: "is the same model without word vectors.",
    "head word": "is the same classifier on the vector of the last word alone.",
    "both words": "is the same classifier on the two words' vectors, side by side.",
}


@dataclass(frozen=True)
class Chapter:
    """A leaderboard with its tests and its plots."""

    board: Leaderboard
    contests: Sequence[Contest]
    drawings: Sequence[Drawing]

    @cached_property
    def columns(self) -> list[tuple[str, list[Measure]]]:
        """The measures that the page has room for, by group."""
        shown = [measure for measure in self.board.measures if measure.shown_in >= PAGE]
        return [(name, [*own]) for name, own in groupby(shown, lambda measure: measure.group)]

    @property
    def setting_columns(self) -> list[str]:
        """The settings to sort by. A single one would only repeat the names."""
        rows = self.board.contenders
        used = [key for key in self.board.varied if any(row.settings[key] for row in rows)]
        return [key for key in used if key != LABEL] if len(used) > 1 else []

    @cached_property
    def bold(self) -> dict[Measure, str]:
        """The figure to set in bold in each column, if any."""
        return {measure: measure.show(self.board.best(measure)) for measure in self.board.measures}

    def picker(self) -> dict[str, Any] | None:
        """Pack the answers for the script: the phrases once, and only what is not gold."""
        contest = next((own for own in self.contests if own.measure == ACCURACY), None)
        if not (contest and contest.pairs):
            return None
        in_pairs = {side for pair in contest.pairs for side in pair}
        paired = [contender for contender in contest.ranking if contender in in_pairs]
        runs = [[r for r in c.by_seeds(ACCURACY).values() if r.answers] for c in paired]
        places: dict[object, int] = {contender: n for n, contender in enumerate(paired)}
        return {
            "questions": [(answer.phrase, answer.gold) for answer in runs[0][0].answers],
            "names": [contender.name for contender in paired],
            "models": [list(map(_packed, own)) for own in runs],
            "tests": {
                f"{places[first]} {places[second]}": _p_value(test.p_holm)
                for (first, second), test in contest.pairs.items()
            },
        }


def render_page(title: str, runs: Sequence[Run], chapters: Sequence[Chapter]) -> str:
    """Fill the template with each leaderboard, and with the runs that need attention."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"p_value": _p_value, "gain": show_gain, "data": _data, "short": shorten}
    templates.globals |= {
        "accuracy": ACCURACY,
        "control_notes": _CONTROL_NOTES,
        "controls_of": controls_of,
        "describe": describe,
        "most_drawn": MOST_DRAWN,
        "significance": SIGNIFICANCE,
    }
    return templates.get_template("report.html").render(
        title=title,
        runs=runs,
        chapters=chapters,
        shared=shared_settings(runs),
        problems=[run for run in runs if run.status != FINISHED],
        leftovers=[run for run in runs if run.is_leftover],
    )


def shared_settings(runs: Sequence[Run]) -> dict[str, str]:
    """Find the settings that were given, and are the same in every run."""
    return {
        key: value
        for key, value in runs[0].settings.items()
        if value and all(run.settings.get(key) == value for run in runs)
    }


def describe(run: Run, shared: Mapping[str, str]) -> str:
    """List the settings that tell a run from the others, seeds included."""
    return " ".join(f"{k}={v}" for k, v in run.settings.items() if v and k not in shared)


def _packed(run: Run) -> dict[str, Any]:
    answers = list(enumerate(run.answers))
    return {
        "seeds": run.seeds,
        "unscored": [n for n, a in answers if not a.is_scored],
        "mistakes": {n: a.predicted for n, a in answers if not a.is_correct},
        "alternatives": {
            n: a.predicted for n, a in answers if a.is_correct and a.predicted != a.gold
        },
    }


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _data(content: bytes, media_type: str = "image/svg+xml") -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
