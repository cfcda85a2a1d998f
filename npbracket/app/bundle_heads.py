"""Build the bundled finder of content heads, the bundled scorer of kinds, or both."""

import argparse
import logging
from pathlib import Path

from npbracket import assets
from npbracket.app.quitting import quitting_quietly
from npbracket.common.cache import Cache
from npbracket.common.tensors import resolve_device
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.kinds import read_kinds
from npbracket.heads.finder import SignalFinder
from npbracket.heads.kinds import KindScorer
from npbracket.heads.settings import CONTENT, HeadSettings
from npbracket.space.space import Space


def main() -> None:
    """Build what the command line asks for, and save it among the package's assets."""
    parser = argparse.ArgumentParser("python -m npbracket.app.bundle_heads", description=__doc__)
    parser.add_argument("--corpus", help="the text from which the finder learns")
    parser.add_argument("--kinds", type=Path, help="the phrases from which the scorer learns")
    parser.add_argument("--output", type=Path, default=assets.HEAD_FINDER.parent)
    parser.add_argument("--cache-dir")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    if not (arguments.corpus or arguments.kinds):
        parser.error("give --corpus, --kinds or both")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with quitting_quietly():
        device = resolve_device(arguments.device)
        if arguments.kinds:
            scorer = KindScorer.train(read_kinds(arguments.kinds), Space.load(device=device))
            scorer.save(arguments.output / assets.KIND_SCORER.name, with_space=False)
        if arguments.corpus:
            corpus = Corpus(CorpusSettings(arguments.corpus), Cache(arguments.cache_dir))
            finder = SignalFinder.train(corpus, [], HeadSettings(convention=CONTENT), device)
            finder.save(arguments.output / assets.HEAD_FINDER.name, compact=True)


if __name__ == "__main__":
    main()
