"""The features of Lazaridou, Vecchi and Baroni (2013)."""

import torch
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, crossed, stack
from npbracket.bracketing.features.triples import Triples
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

MEASURES = ("density", "head_cosine", "entropy")
_INNER, _OUTER = ("ab", "bc"), ("ab_c", "a_bc")


def plausibility(space: Space, phrases: Tensor, heads: Tensor) -> Tensor:
    """Return a column for each of MEASURES, given unit vectors of phrases and of their heads."""
    shares = torch.nn.functional.normalize(phrases.abs(), p=1, dim=1)
    density = space.nearest(phrases)[0].mean(1)
    return torch.stack([density, (phrases * heads).sum(1), torch.special.entr(shares).sum(1)], 1)


class Pmi(FeatureSet):
    """Adjacency PMI of ab and of bc, clipped at zero."""

    columns = _INNER

    def __call__(self, triples: Triples) -> list[Tensor]:
        terms = triples.words.terms
        pmi = associations_of(triples.space).positive_pmi(terms[:, :-1], terms[:, 1:])
        return [triples.tensor(pmi)]


class FirstTag(FeatureSet):
    """One column says whether the phrase's first word is an adjective."""

    columns = ("a_is_adjective",)

    def __call__(self, triples: Triples) -> list[Tensor]:
        return [triples.tensor(triples.words.is_adjective[:, 0])]


class Basic(FeatureSet):
    """The plausibility of ab and of bc."""

    columns = crossed(_INNER, MEASURES)

    def __call__(self, triples: Triples) -> list[Tensor]:
        (_, b, c), (ab, bc) = triples.parts, triples.inner
        return stack(
            plausibility(triples.space, ab.vectors, b.vectors),
            plausibility(triples.space, bc.vectors, c.vectors),
        )


class Recursive(FeatureSet):
    """The plausibility of (ab)c and of a(bc)."""

    columns = crossed(_OUTER, MEASURES)

    def __call__(self, triples: Triples) -> list[Tensor]:
        head = triples.parts[2].vectors
        return stack(*(plausibility(triples.space, p.vectors, head) for p in triples.outer))


class Length(FeatureSet):
    """The lengths of ab, bc, (ab)c and a(bc) before they were scaled to one."""

    columns = (*_INNER, *_OUTER)

    def __call__(self, triples: Triples) -> list[Tensor]:
        return stack(*(phrase.lengths for phrase in (*triples.inner, *triples.outer)))
