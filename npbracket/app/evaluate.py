"""python evaluate.py, or npbracket-evaluate."""

from typing import Any

from npbracket.app.quitting import quitting_quietly


def main() -> None:
    with quitting_quietly():  # Ctrl-C often comes while torch is being imported
        from npbracket.app.launching import launch

        launch("evaluate", _run)


def _run(settings: Any) -> float | None:
    """Run the task, and in a search return its score, which the search maximises."""
    from npbracket.app.launching import run_task

    objective = run_task(settings, "evaluate").metrics.get("objective")
    return objective["value"] if objective else None
