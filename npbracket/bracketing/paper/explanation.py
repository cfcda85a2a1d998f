"""The evidence on both readings of a three-word phrase."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from npbracket.bracketing.features.paper import MEASURES, plausibility
from npbracket.bracketing.features.triples import Triples
from npbracket.composition.composer import Composer
from npbracket.language.tagger import word_of
from npbracket.language.tree import NAMED_TREES, show_tree
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

_NEIGHBOURS_SHOWN = 5


@dataclass(frozen=True)
class Evidence:
    """The measures and neighbours of one composed phrase. Only a pair has a count and a PMI."""

    phrase: str
    measures: dict[str, float]
    neighbours: list[str]


@torch.no_grad()
def explain(space: Space, composer: Composer, words: Sequence[str]) -> dict[str, list[Evidence]]:
    """Return, for `left` and for `right`, the evidence on the inner pair and on the whole."""
    triples, counts = Triples(space, composer, [words]), associations_of(space)
    own_rows = triples.words.rows[0].tolist()

    def evidence(text: str, vectors: torch.Tensor, head: int, **counted: float) -> Evidence:
        values = plausibility(space, vectors, triples.parts[head].vectors)[0].tolist()
        rows = space.nearest(vectors, _NEIGHBOURS_SHOWN + len(words))[1][0].tolist()
        keys = [space.keys[row] for row in rows if row not in own_rows][:_NEIGHBOURS_SHOWN]
        neighbours = [word_of(key) for key in keys]
        return Evidence(text, counted | dict(zip(MEASURES, values, strict=True)), neighbours)

    readings = {}
    for start, (side, tree) in enumerate(NAMED_TREES.items()):
        pair = triples.words.terms.T[start : start + 2]
        counted = {"count": counts.count(*pair).item(), "pmi": counts.positive_pmi(*pair).item()}
        text = " ".join(words[start : start + 2])
        readings[side] = [
            evidence(text, triples.inner[start].vectors, start + 1, **counted),
            evidence(show_tree(tree, words), triples.outer[start].vectors, 2),
        ]
    return readings
