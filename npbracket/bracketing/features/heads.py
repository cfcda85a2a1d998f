"""Olney's head scores as evidence for bracketing."""

from pathlib import Path

import numpy as np
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, Resources
from npbracket.bracketing.features.triples import Triples
from npbracket.errors import NpbracketError
from npbracket.space.space import Space


class HeadScores(FeatureSet):
    """Gives the head finder's preference for the first word in each of the pairs ab, bc and ac."""

    def __call__(self, triples: Triples) -> list[Tensor]:
        words = np.array(triples.phrases, object)[triples.owners[:, None], triples.head_positions]
        a, b, c = words.T.tolist()
        return [
            triples.tensor(*(self._finder.score_pairs(*pair) for pair in [(a, b), (b, c), (a, c)]))
        ]

    def prepare(self, resources: Resources) -> None:
        if resources.corpus is None:
            raise NpbracketError("The heads features learn from text. Set corpus.path.")
        from npbracket.heads.finder import SignalFinder  # slow to import, and seldom needed

        self._finder = SignalFinder.train(
            resources.corpus, [], resources.heads, resources.space.device, resources.seed
        )

    def write(self, folder: Path) -> None:
        self._finder.save(folder)

    def read(self, folder: Path, space: Space) -> None:
        from npbracket.heads.finder import SignalFinder

        self._finder = SignalFinder.load(folder, space.device)
