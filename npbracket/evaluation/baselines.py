"""Lauer's (1995) two models of three-word phrases, which need no labels."""

import numpy as np

from npbracket.evaluation.scoring import Predictions
from npbracket.language.tree import LEFT, RIGHT
from npbracket.space.associations import associations_of
from npbracket.space.space import Space


def lauer_baselines(space: Space, like: Predictions) -> dict[str, Predictions]:
    """Return the `adjacency` and `dependency` models' answers to the phrases of `like`.

    For a phrase a b c, each says left if ab has the higher PMI: than bc for adjacency, and than ac
    for dependency. PMI is clipped at zero, and a tie goes to the right.
    """
    words, tags = zip(*((phrase.words, phrase.tags) for phrase in like.phrases), strict=True)
    (a, b, c), pmi = space.finder.find(words, tags).terms.T, associations_of(space).positive_pmi

    def against(rival: np.ndarray) -> Predictions:
        best = [(LEFT if is_left else RIGHT, 1.0) for is_left in pmi(a, b) > rival]
        return Predictions(like.phrases, best, like.is_scored)

    return {"adjacency": against(pmi(b, c)), "dependency": against(pmi(a, c))}
