"""`python -m npbracket.app.bundle` builds the bundled space and model from assets/bundle.yaml."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from npbracket import assets
from npbracket.app.quitting import quitting_quietly


def main(argv: Sequence[str] | None = None) -> None:
    """Build the model that the arguments describe. It needs pip install '.[bundle]'."""
    parser = argparse.ArgumentParser("python -m npbracket.app.bundle", description=main.__doc__)
    parser.add_argument("--config", type=Path, help="the recipe (default: assets/bundle.yaml)")
    parser.add_argument("--corpus", required=True)
    parser.add_argument("--treebanks", type=Path, nargs="+", required=True, help="EWT and CRAFT")
    parser.add_argument("--exclude", type=Path, nargs="*", default=[], help="phrases not to mine")
    parser.add_argument("--mined", type=int, help="how many the teacher labels, of all kinds")
    parser.add_argument("--teacher", type=Path, help="a trained teacher, in place of the recipe's")
    parser.add_argument("--space", type=Path, help="a space of this corpus to ship as it is")
    parser.add_argument("--output", type=Path, default=assets.MODEL)
    parser.add_argument("--lexicon", action="store_true", help="compile the lexicon again first")
    parser.add_argument("--cache-dir")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with quitting_quietly():
        from npbracket.app.bundle.building import build_bundle

        build_bundle(arguments)
