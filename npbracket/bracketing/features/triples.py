"""Every decision in a batch of phrases, as three neighbouring spans called a, b and c.

In a three-word phrase the spans are its words. A longer span has a composed vector, and its head
word's counts.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.composition.base import NO_WORD, Constituent
from npbracket.composition.composer import Composed, Composer
from npbracket.space.space import Space


@cache
def decisions(length: int) -> dict[tuple[int, int, int, int], int]:
    """Number every decision that a tree could make, each named as in `tree_decisions`."""
    return {(x, y, z, e): n for n, (x, y, z, e) in enumerate(combinations(range(length + 1), 4))}


class Triples:
    """The decisions in phrases of one length, a row each, from which feature sets are computed."""

    def __init__(
        self,
        space: Space,
        composer: Composer,
        phrases: Sequence[Sequence[str]],
        tags: Sequence[str | None] | None = None,
        sentences: Sequence[str | None] | None = None,
    ) -> None:
        """Lay out the rows phrase by phrase, in the order of `decisions`."""
        self.space, self.composer, self.phrases = space, composer, phrases
        self.sentences = sentences or [None] * len(phrases)
        self.length = len(phrases[0])
        self._phrase_words = space.finder.find(phrases, tags)
        bounds = np.array([*decisions(self.length)])
        self.owners = np.repeat(np.arange(len(phrases)), len(bounds))
        self.bounds = np.tile(bounds, (len(phrases), 1))
        self.head_positions = self.bounds[:, 1:] - 1
        self.words = self._phrase_words[self.owners[:, None], self.head_positions]

    def tensor(self, *columns: np.ndarray) -> Tensor:
        """Put columns, or blocks of them, side by side in one tensor on the space's device."""
        return torch.as_tensor(
            np.column_stack(columns).astype(np.float32), device=self.space.device
        )

    @cached_property
    def parts(self) -> tuple[Constituent, ...]:
        """The vectors and words of the three spans a, b and c."""
        spans, numbers = self._compose_spans()
        places = numbers[self.bounds[:, :-1], self.bounds[:, 1:]] * len(self.phrases)
        places = torch.as_tensor(places + self.owners[:, None], device=self.space.device)
        return tuple(spans[column] for column in places.T)

    @cached_property
    def is_adjective(self) -> Tensor:
        """Whether the head word of each of a, b and c is an adjective."""
        return torch.as_tensor(self.words.is_adjective, device=self.space.device)

    @cached_property
    def inner(self) -> tuple[Composed, Composed]:
        """The composed vectors of the two rival pairs, ab and bc."""
        a, b, c = self.parts
        is_adjective = self.is_adjective
        return self.composer(a, b, is_adjective[:, 0]), self.composer(b, c, is_adjective[:, 1])

    @cached_property
    def outer(self) -> tuple[Composed, Composed]:
        """The composed vectors of the two rival readings, (ab)c and a(bc)."""
        (a, _, c), (ab, bc) = self.parts, self.inner
        is_adjective = self.is_adjective
        return self.composer(ab, c, is_adjective[:, 1]), self.composer(a, bc, is_adjective[:, 0])

    def _compose_spans(self) -> tuple[Constituent, np.ndarray]:
        """Compose every span that can be a part, and number each by its start and end.

        Words are added from the left whatever the span's own bracketing, which keeps the chart
        exact.
        """
        rows, is_adjective = (
            torch.as_tensor(array.T.flatten(), device=self.space.device)
            for array in (self._phrase_words.rows, self._phrase_words.is_adjective)
        )
        count, widest = len(self.phrases), self.length - 2
        words = Constituent.of_words(self.space.table, rows)
        by_width = [words]
        for width in range(1, widest):
            modifiers, heads = by_width[-1][:-count], words[width * count :]
            by_width.append(
                self.composer(modifiers, heads, is_adjective[(width - 1) * count : -count])
            )
        numbers = np.zeros((self.length + 1, self.length + 1), int)
        spans = [(s, s + w) for w in range(1, widest + 1) for s in range(self.length - w + 1)]
        numbers[tuple(np.transpose(spans))] = range(len(spans))
        padded = [
            nn.functional.pad(span.words, (widest - width, 0), value=NO_WORD)
            for width, span in enumerate(by_width, 1)
        ]
        return Constituent(torch.cat([s.vectors for s in by_width]), torch.cat(padded)), numbers
