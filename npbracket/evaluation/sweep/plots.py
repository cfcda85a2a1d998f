"""The report's plots. Each function draws one on an empty figure, at the width that it has."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from npbracket.evaluation.metrics import Curves, Metrics
from npbracket.evaluation.sweep.contenders import Contender
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, Measure
from npbracket.evaluation.sweep.series import Series

_BLUE, _ORANGE, _GREEN, _GREY = "#1f5fa8", "#c8641b", "#2b7a57", "#5f6b78"
_COLOURS = (_BLUE, _ORANGE, _GREEN, "#9c3f8f", "#b3262e", "#1593a8", "#8a7600")
_MARKERS = "os^vP"  # five shapes and seven colours tell 35 lines apart, and five in black and white
_CONTROL_LOOKS = (("D", _ORANGE), ("x", _GREY), ("^", _GREEN))
_PHRASE_TYPES = {
    "adjective": ("adjective-noun", _BLUE),
    "noun": ("noun-noun", _ORANGE),
    "both": ("all phrases", _GREEN),
}
_CHARACTERS_PER_INCH = 14
_PANEL_INCHES = 2.1
_MOST_TICKS = 8


def plot_scores(figure: Figure, board: Leaderboard, contenders: Sequence[Contender]) -> None:
    """Draw each row's headline with its interval and its seeds, and its controls just below."""
    headline, axes = board.headline or ACCURACY, figure.subplots()
    names = [_wrapped(c.name, 0.4 * figure.get_figwidth()) for c in contenders]
    row_inches = max(0.2 + 0.07 * len(board.controls), 0.1 + 0.16 * max(map(_line_count, names)))

    def mark(
        values: Sequence[float | None], y: float, label: str, ls: str = "", **look: Any
    ) -> None:
        if points := [value * _scale(headline) for value in values if value is not None]:
            axes.plot(points, [y] * len(points), label=label, ls=ls, **look)

    for row, contender in enumerate(contenders):
        y = row - 0.15 if board.controls else row
        mark([contender.mean(headline)], y, "mean", marker="o", ms=5.5, color=_BLUE, zorder=3)
        mark(
            contender.interval(headline) or (),
            y,
            "95% interval",
            ls="-",
            lw=2,
            color=_BLUE,
            alpha=0.4,
        )
        if len(seeds := contender.values(headline)) > 1:
            mark(seeds, y, "one seed", marker="|", ms=9, color=_BLUE)
        for (name, control), (marker, colour) in zip(board.controls.items(), cycle(_CONTROL_LOOKS)):
            look: dict[str, Any] = {"marker": marker, "ms": 5, "color": colour, "fillstyle": "none"}
            mark([contender.mean(control)], row + 0.22, name, **look)
        if row % 2:
            axes.axhspan(row - 0.5, row + 0.5, color="#f5f7fa", lw=0, zorder=0)
    axes.set_yticks(range(len(contenders)), names)
    axes.set(xlabel=headline.title, ylim=(len(contenders) - 0.5, -0.5))
    axes.grid(axis="x")
    _finish(figure, 0.6 + row_inches * len(contenders))


def plot_series(figure: Figure, board: Leaderboard, series: Series, most_lines: int) -> None:
    """Draw the score against a setting, with a line for each combination of the others."""
    measure, axes = board.ranked_by or ACCURACY, figure.subplots()
    lines = list(series.lines.items())[:most_lines]
    for (name, line), colour, marker in zip(lines, cycle(_COLOURS), cycle(_MARKERS)):
        xs = [x for x, _ in line]
        scores = [(c.mean(measure) or 0) * _scale(measure) for _, c in line]
        style = "" if board.objective else "-"
        label = _wrapped(name, figure.get_figwidth() - 0.8)
        axes.plot(xs, scores, ls=style, marker=marker, ms=4.5, color=colour, label=label)
        if bands := [(x, *ends) for x, c in line if (ends := c.interval(measure))]:
            places, *limits = np.array(bands).T
            lows, highs = (limit * _scale(measure) for limit in limits)
            axes.fill_between(places, lows, highs, color=colour, alpha=0.1, lw=0)
    if measure == ACCURACY:
        _draw_shared_controls(axes, board.controls, [point for _, line in lines for point in line])
    _scale_axis(axes, sorted({x for _, line in lines for x, _ in line}))
    axes.set_xlabel(_wrapped(series.title, figure.get_figwidth()))
    axes.set_ylabel(measure.title)
    axes.grid()
    _finish(figure, 3.3)


def _draw_shared_controls(
    axes: Axes, controls: Mapping[str, Measure], points: Sequence[tuple[float, Contender]]
) -> None:
    """Draw the controls that score the same for every line, as those without composition do."""
    for (name, control), dashes in zip(controls.items(), cycle(("--", ":", "-."))):
        own = sorted({(x, 100 * y) for x, c in points if (y := c.mean(control)) is not None})
        if own and len(own) == len(dict(own)):
            axes.plot(*zip(*own, strict=True), ls=dashes, lw=1.2, color=_GREY, label=name)


def _scale_axis(axes: Axes, xs: Sequence[float]) -> None:
    """Use a logarithmic axis for values that span a power of ten, and mark a few by their own."""
    if xs[0] > 0 and xs[-1] >= 10 * xs[0]:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_locator(NullLocator())
    if len(xs) <= _MOST_TICKS:
        places = axes.xaxis.get_transform().transform(xs)
        apart, ticks = (places[-1] - places[0]) / _MOST_TICKS, [0]
        for n, place in enumerate(places):
            if place - places[ticks[-1]] >= apart:
                ticks.append(n)
        values = [xs[n] for n in ticks]
        axes.set_xticks(values, [f"{x:,.0f}" if x >= 1000 else f"{x:.3g}" for x in values])


def curves_of(contender: Contender) -> list[tuple[str, Sequence[Mapping[str, float]]]]:
    """List each seed's losses by epoch, under the name of the part that was trained."""
    found = {run.seeds: curves for run in contender.runs if (curves := _curves(run.metrics))}
    return [curve for curves in found.values() for curve in curves.items()]


def _curves(metrics: Metrics) -> Curves | None:
    return metrics.get("curves") or metrics.get("cost", {}).get("curves")


def plot_losses(figure: Figure, contenders: Sequence[Contender]) -> None:
    """Draw the losses by epoch in a panel for each row, as they need not be on one scale."""
    columns = min(len(contenders), int(figure.get_figwidth() / _PANEL_INCHES))
    rows = math.ceil(len(contenders) / columns)
    for number, contender in enumerate(contenders, 1):
        axes = figure.add_subplot(rows, columns, number)
        for kind, curve in curves_of(contender):
            phrases, colour = _PHRASE_TYPES.get(kind, (kind, _GREEN))
            for part, line in [("validation", ".-"), ("training", ":")]:
                epochs, losses = range(1, len(curve) + 1), [epoch[part] for epoch in curve]
                label = f"{phrases}, {part}"
                axes.plot(epochs, losses, line, color=colour, lw=1.2, ms=3, label=label)
        axes.set_title(
            _wrapped(contender.name, figure.get_figwidth() / columns - 0.3), size="medium"
        )
        axes.set(xlabel="epoch", ylabel="loss")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.grid(axis="y")
    _finish(figure, 2.1 * rows)


def _finish(figure: Figure, height: float) -> None:
    """Add a legend in as many columns as fit, above plots that are `height` inches high."""
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    widest = 0.55 + max(map(len, lines), default=0) / _CHARACTERS_PER_INCH
    columns = max(1, min(len(lines), int(figure.get_figwidth() / widest)))
    if lines:
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=columns)
    figure.set_figheight(height + 0.2 + 0.2 * math.ceil(sum(map(_line_count, lines)) / columns))


def _scale(measure: Measure) -> int:
    return 100 if measure.style.endswith("%") else 1


def _line_count(text: str) -> int:
    return text.count("\n") + 1


def _wrapped(name: str, inches: float) -> str:
    # SVG is XML, which cannot hold control characters.
    printable = "".join(character if character.isprintable() else " " for character in name)
    return textwrap.fill(
        printable, int(inches * _CHARACTERS_PER_INCH), max_lines=5, placeholder="…"
    )
