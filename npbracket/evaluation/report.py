"""What a task leaves in its output folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npbracket.common.writing import atomic_file, write_json, write_table
from npbracket.evaluation.items import Items, write_items
from npbracket.evaluation.metrics import Curves, Metrics

Row = dict[str, Any]

_TITLES = {
    "adjective": "Adjective-noun phrases",
    "noun": "Noun-noun phrases",
    "both": "All phrases",
}


@dataclass(frozen=True)
class Report:
    """A task's results, which it prints as tables and writes as TSV files and metrics.json."""

    results: list[Row]
    metrics: Metrics | Row
    predictions: list[Row] = field(default_factory=list)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    """Further tables, by file stem."""
    items: dict[str, Items] = field(default_factory=dict)
    """The items of each test of meaning, from which a sweep's report makes paired tests."""

    def write(self, folder: Path) -> None:
        """Write the metrics, and every table that has rows, into `folder`."""
        tables = {"results": self.results, "predictions": self.predictions, **self.tables}
        for name, rows in tables.items():
            if rows:
                write_table(folder / f"{name}.tsv", rows)
        write_items(folder, self.items)
        write_json(folder / "metrics.json", self.metrics)  # last, as the sign of a finished run

    def __str__(self) -> str:
        return "\n\n".join(
            format_table(rows) for rows in (self.results, *self.tables.values()) if rows
        )


def format_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Lay out rows as aligned text, with a column for every key of any row."""

    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        return f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"

    columns = [
        [name, *(cell(row.get(name)) for row in rows)]
        for name in dict.fromkeys(name for row in rows for name in row)
    ]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths)).rstrip() for line in zip(*columns, strict=True)
    )


def plot_curves(curves: Curves, path: Path) -> None:
    """Save a figure with a panel of training and validation losses for each trained model."""
    from matplotlib.figure import Figure  # slow to import, and exact fits have no curves

    figure = Figure(figsize=(4 * len(curves), 3), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (kind, curve) in zip(panels, curves.items(), strict=True):
        for part in ("training", "validation"):
            axes.plot(range(1, len(curve) + 1), [epoch[part] for epoch in curve], ".-", label=part)
        axes.set(title=_TITLES.get(kind, kind), xlabel="epoch", ylabel="loss")
        axes.locator_params("x", integer=True)
        axes.legend()
    with atomic_file(path) as scratch:
        figure.savefig(scratch, dpi=120)
