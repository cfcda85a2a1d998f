"""python train.py, or npbracket-train."""

from npbracket.app.quitting import quitting_quietly


def main() -> None:
    with quitting_quietly():  # Ctrl-C often comes while torch is being imported
        from npbracket.app.launching import launch

        launch("train")
