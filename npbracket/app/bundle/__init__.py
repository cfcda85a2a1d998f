"""`python -m npbracket.app.bundle` builds the space and both models from assets/bundle.yaml."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from npbracket import assets
from npbracket.app.quitting import quitting_quietly


def main(argv: Sequence[str] | None = None) -> None:
    """Build the models that the arguments describe. It needs pip install '.[bundle]'."""
    parser = argparse.ArgumentParser("python -m npbracket.app.bundle", description=main.__doc__)
    parser.add_argument("--config", type=Path, help="the recipe (default: assets/bundle.yaml)")
    parser.add_argument("--corpus")
    parser.add_argument("--treebanks", type=Path, nargs="+", required=True, help="EWT and CRAFT")
    parser.add_argument(
        "--exclude", type=Path, nargs="*", default=[], help="test sets, not to learn"
    )
    parser.add_argument("--mined", type=int, help="how many the teachers label, of all kinds")
    parser.add_argument("--mined-dir", type=Path, help="keeps what is mined, and reuses it")
    parser.add_argument("--only-mine", action="store_true", help="stop once --mined-dir is made")
    parser.add_argument("--space", type=Path, help="a space of this corpus to ship as it is")
    parser.add_argument(
        "--output", type=Path, default=assets.MODEL.parent, help="for model/ and large/"
    )
    parser.add_argument("--lexicon", action="store_true", help="compile the lexicon again first")
    parser.add_argument("--cache-dir")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with quitting_quietly():
        from npbracket.app.bundle.building import build_bundle

        build_bundle(arguments)
