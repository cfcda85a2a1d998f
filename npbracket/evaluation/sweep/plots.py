"""The page's plots, as SVG."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from npbracket.evaluation.sweep.leaderboard import Entry
from npbracket.evaluation.sweep.measures import ACCURACY, CONTROLS, HEADLINES, Measure, look_up

_BLUE, _ORANGE, _GREY = "#1f5fa8", "#c8641b", "#7a8591"
_PHRASE_TYPES = {
    "adjective": ("adjective-noun", _BLUE),
    "noun": ("noun-noun", _ORANGE),
    "both": ("all phrases", "#2b7a57"),
}
_PANELS_ACROSS = 4
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "npbracket",  # the same sweep gives the same page
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
}


def plot_scores(entries: Sequence[Entry], headline: Measure) -> bytes:
    """Each entry's mean with its interval, its seeds and its controls."""
    scale = 100 if headline is ACCURACY else 1
    names = [_wrapped(entry.name, 50) for entry in entries]
    row_height = 0.14 + 0.16 * max(name.count("\n") + 1 for name in names)
    with _figure(9, 1.1 + row_height * len(entries)) as figure:
        axes = figure.subplots()

        def mark(
            values: Sequence[float | None], place: float, label: str, ls: str = "", **look: Any
        ) -> None:
            if points := [value * scale for value in values if value is not None]:
                axes.plot(points, [place] * len(points), label=label, ls=ls, **look)

        for row, entry in enumerate(entries):
            mark([entry.mean(headline)], row, "mean", marker="o", color=_BLUE, zorder=3)
            mark(entry.interval or (), row, "95% interval", ls="-", lw=2, color=_BLUE, alpha=0.4)
            if len(seeds := entry.values(headline)) > 1:
                mark(seeds, row, "one seed", marker="|", ms=11, color=_BLUE)
            looks = [("D", _ORANGE), ("x", _GREY)]
            for (name, control), (marker, color) in zip(CONTROLS.items(), looks, strict=True):
                mark([entry.mean(control)], row, name, marker=marker, ms=5, color=color)
        axes.set_yticks(range(len(entries)), names)
        axes.set(xlabel=HEADLINES[headline], ylim=(len(entries) - 0.4, -0.6))
        axes.grid(axis="x")
        return _svg(figure)


def curves_of(entry: Entry) -> list[tuple[str, list[dict[str, float]]]]:
    """Each seed's curve for each type of phrase."""
    return [
        curve
        for run in entry.runs
        for curve in (look_up(run, "curves") or look_up(run, "cost.curves") or {}).items()
    ]


def plot_losses(entries: Sequence[Entry]) -> bytes:
    """A panel for each entry, since their losses need not be on one scale."""
    rows, columns = -(-len(entries) // _PANELS_ACROSS), min(len(entries), _PANELS_ACROSS)
    with _figure(max(6, 3 * columns), 0.5 + 2.3 * rows) as figure:
        for number, entry in enumerate(entries, 1):
            axes = figure.add_subplot(rows, columns, number)
            for kind, curve in curves_of(entry):
                phrases, color = _PHRASE_TYPES[kind]
                for part, line in [("validation", ".-"), ("training", ":")]:
                    epochs, losses = range(1, len(curve) + 1), [epoch[part] for epoch in curve]
                    label = f"{phrases}, {part}"
                    axes.plot(epochs, losses, line, color=color, lw=1.2, ms=3, label=label)
            axes.set_title(_wrapped(entry.name, 36), size="medium")
            axes.set(xlabel="epoch", ylabel="loss")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        return _svg(figure, legend_columns=max(2, columns))


def _wrapped(name: str, width: int) -> str:
    # SVG is XML, which cannot hold control characters.
    printable = "".join(character if character.isprintable() else " " for character in name)
    return textwrap.fill(printable, width, max_lines=3, placeholder="…")


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        yield Figure(figsize=(width, height), layout="constrained")


def _svg(figure: Figure, legend_columns: int = 5) -> bytes:
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=legend_columns)
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()
