"""The loss curves of minibatch training."""

from pathlib import Path

from npbracket.common.writing import atomic_file
from npbracket.evaluation.metrics import Curves

_TITLES = {
    "adjective": "Adjective-noun phrases",
    "noun": "Noun-noun phrases",
    "both": "All phrases",
}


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
