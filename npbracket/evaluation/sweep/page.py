"""The report as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from npbracket.evaluation.sweep.leaderboard import Entry, Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, CONTROLS, HEADLINES
from npbracket.evaluation.sweep.plots import curves_of, plot_losses, plot_scores
from npbracket.evaluation.sweep.significance import SIGNIFICANCE, Comparison

_MOST_DRAWN = 24  # more entries than this make a plot or a grid unreadable


def render_page(
    title: str,
    board: Leaderboard,
    pairs: Sequence[Comparison],
    controls: Mapping[str, Sequence[Comparison]],
) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"p_value": _p_value, "points": _points, "image": _image}
    headline = board.headline
    ranked = [entry for entry in board.entries if headline and entry.values(headline)]
    trained = [entry for entry in board.entries if curves_of(entry)]
    in_pairs = {side for pair in pairs for side in (pair.entry, pair.rival)}
    paired = [entry for entry in board.entries if entry in in_pairs]
    return templates.get_template("report.html").render(
        title=title,
        board=board,
        groups=[(name, [*own]) for name, own in groupby(board.measures, lambda m: m.group)],
        ranked=ranked,
        score_plot=headline and plot_scores(ranked[:_MOST_DRAWN], headline),
        trained=trained,
        loss_plot=trained and plot_losses(trained[:_MOST_DRAWN]),
        paired=paired,
        pairs={(pair.entry, pair.rival): pair for pair in pairs},
        controls={name: {c.entry: c for c in tests} for name, tests in controls.items() if tests},
        controlled=[e for e in board.entries if all(e.values(c) for c in CONTROLS.values())],
        best={measure: measure.show(board.best(measure)) for measure in board.measures},
        picker=_picker_data(paired, pairs),
        accuracy=ACCURACY,
        control_measures=CONTROLS,
        headlines=HEADLINES,
        most_drawn=_MOST_DRAWN,
        significance=SIGNIFICANCE,
    )


def _picker_data(entries: Sequence[Entry], pairs: Sequence[Comparison]) -> dict[str, Any]:
    """Each list of phrases is stored once, and of each run only its mistakes."""
    datasets: dict[tuple[tuple[str, str], ...], int] = {}
    models = [
        [
            {
                "seeds": run.seeds,
                "dataset": datasets.setdefault(answers.questions, len(datasets)),
                "unscored": np.flatnonzero(~answers.is_scored).tolist(),
                "mistakes": {
                    n: answers.predicted[n] for n in np.flatnonzero(~answers.is_correct).tolist()
                },
            }
            for run in entry.runs
            if (answers := run.answers)
        ]
        for entry in entries
    ]
    places: dict[Entry | str, int] = {entry: place for place, entry in enumerate(entries)}
    tests = {f"{places[p.entry]} {places[p.rival]}": _p_value(p.p_holm) for p in pairs}
    return {"datasets": list(datasets), "models": models, "tests": tests}


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _points(gain: float) -> str:
    return ACCURACY.show(gain, "+z").replace("-", "−")


def _image(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
