"""python evaluate.py, or npbracket-evaluate."""

from npbracket.app.quitting import import_quickly, quitting_quietly


def main() -> None:
    with quitting_quietly():  # Ctrl-C often comes while torch is being imported
        import_quickly("npbracket.app.launching").launch("evaluate")
