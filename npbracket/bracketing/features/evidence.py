"""Features beyond the paper's: more counts, the parts on their own, and Olney's head scores."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.features.base import FeatureSet, Resources, crossed
from npbracket.bracketing.features.triples import Triples
from npbracket.errors import NpbracketError
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

# ab and bc are the adjacency model's rivals, and ab and ac the dependency model's (Lauer 1995).
_FIRSTS, _SECONDS = [0, 1, 0], [1, 2, 2]
_PAIRS = ("ab", "bc", "ac")


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


class Association(FeatureSet):
    """Counts and PMI of ab, bc and ac as bigrams, and each word's frequency and usual role."""

    columns = (
        *crossed(_PAIRS, ("log_count", "pmi", "smoothed_pmi")),
        *crossed("abc", ("log_frequency", "before_noun", "after_word")),
    )

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        measures = counts.measures(terms[:, _FIRSTS], terms[:, _SECONDS])
        return [triples.tensor(_flat(measures)), triples.tensor(_flat(counts.roles(terms)))]


class Smoothed(FeatureSet):
    """The PMI of ab, bc and ac with either word replaced by its neighbours in the space."""

    columns = crossed(("first_replaced", "second_replaced"), _PAIRS)

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms[..., None]
        neighbours = counts.neighbours(triples.words.rows)
        like_first = counts.positive_pmi(neighbours[:, _FIRSTS], terms[:, _SECONDS])
        like_second = counts.positive_pmi(terms[:, _FIRSTS], neighbours[:, _SECONDS])
        return [triples.tensor(like_first.mean(2), like_second.mean(2))]


class Cues(FeatureSet):
    """How ab, bc and ac are written and paraphrased elsewhere (Nakov and Hearst 2005)."""

    patterns = ("gapped", "whole", "capitalised", "hyphenated", "paraphrased")
    columns = crossed(patterns, _PAIRS)

    def __call__(self, triples: Triples) -> list[Tensor]:
        counts, terms = associations_of(triples.space), triples.words.terms
        pairs = terms[:, _FIRSTS], terms[:, _SECONDS]
        return [triples.tensor(np.log1p(counts.count(*pairs, pattern=n))) for n in self.patterns]


class Shape(FeatureSet):
    """Which parts are adjectives, plurals, or longer than a word."""

    columns = (
        *crossed("ab", ["is_adjective"]),
        *crossed("ab", ["is_plural"]),
        *crossed("abc", ["is_long"]),
    )

    def __call__(self, triples: Triples) -> list[Tensor]:
        words, is_long = triples.words, np.diff(triples.bounds) > 1
        return [triples.tensor(words.is_adjective[:, :2], words.is_plural[:, :2], is_long)]


class Vectors(FeatureSet):
    """The vectors of a, b and c."""

    def column_names(self, count: int) -> tuple[str, ...]:
        return crossed("abc", [str(dimension) for dimension in range(count // 3)])

    def __call__(self, triples: Triples) -> list[Tensor]:
        # Roots even out the few large values of a sparse vector.
        joined = torch.cat([part.vectors for part in triples.parts], 1)
        return [joined.sign() * joined.abs().sqrt()]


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
