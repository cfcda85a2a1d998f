"""A run of a treebank sentence's tokens, as a phrase of the words that spaces separate."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from npbracket.language.phrase import ASIDE, BASE, PREPOSITION, Phrase, base_kinds
from npbracket.language.tree import OUTSIDE, UNKNOWN_HEAD, Span, crosses

_QUOTE_OR_SQUARE_BRACKET = re.compile(r"[\"“”‘\[\]]|(?<!\w)'")
_CLOSED_ASIDES = re.compile(r"[^()]+(\([^()]+\)[^()]*)+")


def join_tokens(tokens: Iterable[tuple[str, bool]]) -> str:
    """Write tokens as text, given whether a space follows each."""
    return "".join(f"{token} " if is_spaced else token for token, is_spaced in tokens).strip()


@dataclass(frozen=True)
class Stretch:
    """A run of a sentence's tokens, which a treebank reader turns into a phrase."""

    tokens: Sequence[str]
    is_spaced: Sequence[bool]
    heads: Sequence[int]
    """Positions among `tokens`. Any other number is outside the run."""
    longest: int
    """The most words that the phrase may have."""

    @property
    def words(self) -> tuple[str, ...]:
        words = [""] * (self._owners[-1] + 1)
        for token, owner in zip(self.tokens, self._owners, strict=True):
            words[owner] += token
        return tuple(words)

    def phrase(
        self,
        sort: str,
        traits: Iterable[str],
        settled: Iterable[Span],
        conventions: Iterable[Span],
        prepositions: Iterable[int],
        sentence: str,
    ) -> Phrase | None:
        """Make the phrase from spans of tokens, unless it is too short, too long or in quotes.

        `prepositions` are the tokens that start a prepositional phrase attached to the left.
        """
        text = " ".join(words := self.words)
        if not 3 + (sort == PREPOSITION) <= len(words) <= self.longest:
            return None
        if _QUOTE_OR_SQUARE_BRACKET.search(text) or not text[0].isalnum():
            return None
        if "(" in text or ")" in text:
            if not _CLOSED_ASIDES.fullmatch(text):
                return None
            sort = ASIDE
        kinds = base_kinds(len(words), traits) if sort == BASE else frozenset([sort])
        gold = self._word_spans(settled := list(settled))
        # ((of X) (on Y)) would hold the spans of both attachments of "on Y", and is neither.
        starts = {self._owners[n] for n in prepositions} & {start for start, _ in gold}
        hedges = {(a, b) for a in starts for b in {*starts, len(words)} if a < b - 1} - gold
        wanted = set(gold)
        for span in sorted(self._word_spans(map(self._with_marks, [*settled, *conventions]))):
            if not any(crosses(span, other) for other in wanted):
                wanted.add(span)
        return Phrase(
            words,
            gold,
            conventions=frozenset(wanted - gold - hedges),
            hedges=frozenset(hedges),
            arcs=self._arcs(),
            kinds=kinds,
            sentence=sentence,
        )

    @cached_property
    def _owners(self) -> list[int]:
        """The position of the word that each token is part of."""
        return list(accumulate(self.is_spaced[:-1], initial=0))

    def _word_spans(self, token_spans: Iterable[Span]) -> frozenset[Span]:
        owners, size = self._owners, len(self.tokens)
        found = {
            (owners[start], owners[end - 1] + 1)
            for start, end in token_spans
            if 0 <= start < end <= size
            and (start == 0 or self.is_spaced[start - 1])
            and (end == size or self.is_spaced[end - 1])
        }
        return frozenset((a, b) for a, b in found if 1 < b - a <= owners[-1])

    def _with_marks(self, span: Span) -> Span:
        """Widen a span over the comma or brackets that touch its first and last words."""
        start, end = span
        if 0 < start < len(self.tokens) and self.tokens[start - 1] == "(":
            start -= 1
        while 0 < end < len(self.tokens) and self.tokens[end] in (",", ";", ")"):
            end += 1
        return start, end

    def _arcs(self) -> tuple[int, ...]:
        owners = self._owners
        arcs = [UNKNOWN_HEAD] * (owners[-1] + 1)
        # Marks come first, so that a word's own arc takes the place of its comma's.
        for n in sorted(range(len(owners)), key=lambda n: any(map(str.isalnum, self.tokens[n]))):
            head = owners[self.heads[n]] if 0 <= self.heads[n] < len(owners) else OUTSIDE
            if head != owners[n] and arcs[owners[n]] != OUTSIDE:
                arcs[owners[n]] = head
        return tuple(arcs)
