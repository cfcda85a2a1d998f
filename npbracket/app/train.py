"""python train.py, or npbracket-train."""

from typing import Any

from npbracket.app.quitting import quitting_quietly


def main() -> None:
    with quitting_quietly():  # Ctrl-C often comes while torch is being imported
        from npbracket.app.launching import launch

        launch("train", _run)


def _run(settings: Any) -> float | None:
    """Run the task, and return what a search should maximise. That is never a test score."""
    from npbracket.app.launching import run_task

    metrics = run_task(settings, "train").metrics
    if objective := metrics.get("objective"):
        return objective["value"] if objective["maximise"] else -objective["value"]
    return metrics.get("development_accuracy")
