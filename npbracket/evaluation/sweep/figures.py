"""The report's plots as files: a PDF and an SVG for papers, and a narrow SVG for phones."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from npbracket.common.writing import atomic_file
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY
from npbracket.evaluation.sweep.plots import curves_of, plot_losses, plot_scores, plot_series
from npbracket.evaluation.sweep.series import find_series

MOST_DRAWN = 24  # more rows than this make a plot or a grid unreadable

_PAGE_INCHES, _PHONE_INCHES = 6.5, 3.7
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "npbracket",  # the same sweep gives the same page
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#7a8591",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
}


@dataclass(frozen=True)
class Drawing:
    """One plot, rendered in every form that the report needs."""

    name: str
    """The stem of its files, which starts with scores, curve or losses."""
    caption: str
    svg: bytes
    pdf: bytes
    narrow_svg: bytes

    @property
    def kind(self) -> str:
        return self.name.partition("-")[0]

    def write(self, folder: Path) -> None:
        """Save the PDF and the SVG."""
        for suffix, content in [("pdf", self.pdf), ("svg", self.svg)]:
            with atomic_file(folder / f"{self.name}.{suffix}") as scratch:
                scratch.write_bytes(content)


def draw_figures(board: Leaderboard) -> list[Drawing]:
    """Draw every plot for which the runs have something to show."""
    drawings, headline, ranked_by = [], board.headline or ACCURACY, board.ranked_by or ACCURACY
    if scored := board.having(headline):
        plot = partial(plot_scores, board=board, contenders=scored[:MOST_DRAWN])
        caption = f"{headline.title} of each row."
        drawings.append(_render(f"scores{board.suffix}", caption, plot, len(scored)))
    for series in find_series(board):
        plot = partial(plot_series, board=board, series=series, most_lines=MOST_DRAWN)
        name = f"curve-{re.sub(r'[^A-Za-z0-9_]', '-', series.setting)}{board.suffix}"
        caption = f"{ranked_by.title} by {series.setting}."
        drawings.append(_render(name, caption, plot, len(series.lines)))
    if trained := [c for c in board.contenders if curves_of(c)]:
        plot = partial(plot_losses, contenders=trained[:MOST_DRAWN])
        drawings.append(_render(f"losses{board.suffix}", "Losses by epoch.", plot, len(trained)))
    return drawings


def _render(name: str, caption: str, plot: Callable[[Figure], None], rows: int) -> Drawing:
    def saved(figure: Figure, suffix: str) -> bytes:
        figure.savefig(file := io.BytesIO(), format=suffix, metadata=_UNDATED[suffix])
        figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
        return file.getvalue()

    if rows > MOST_DRAWN:
        caption += f" Only the best {MOST_DRAWN} of {rows} are drawn."
    logging.getLogger("fontTools").setLevel(logging.WARNING)  # it logs each table of a PDF's fonts
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the page's text
        wide, narrow = (Figure((w, 1), layout="constrained") for w in (_PAGE_INCHES, _PHONE_INCHES))
        plot(wide)
        plot(narrow)
        return Drawing(name, caption, saved(wide, "svg"), saved(wide, "pdf"), saved(narrow, "svg"))
