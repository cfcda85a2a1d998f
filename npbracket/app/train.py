"""python train.py, or npbracket-train."""

from typing import Any

from npbracket.app.quitting import quitting_quietly


def main() -> None:
    with quitting_quietly():  # Ctrl-C often comes while torch is being imported
        from npbracket.app.launching import launch

        launch("train", _run)


def _run(settings: Any) -> float | None:
    """Sweepers get the development score, so that a search never tunes on the reported one."""
    from npbracket.app.launching import run_task
    from npbracket.app.tasks import TRAINING_TASKS

    return run_task(settings, TRAINING_TASKS).metrics.get("development_accuracy")
