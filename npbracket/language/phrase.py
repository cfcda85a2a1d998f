"""A noun phrase as it was written, with whatever its source settles about its structure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.english import (
    COORDINATORS,
    DETERMINERS,
    NUMERALS,
    PREDETERMINERS,
    PREPOSITIONS,
)
from npbracket.language.tree import Tree, spans

Span = tuple[int, int]
"""Where a run of words starts, and where the next word after it stands."""

OUTSIDE, UNKNOWN_HEAD = -1, -2

BASE, PREPOSITION, CONJOINED, ASIDE = "base", "preposition", "conjoined", "aside"
SORTS = (BASE, PREPOSITION, CONJOINED, ASIDE)
"""Every phrase is of one sort. Only base phrases are told apart further."""
KINDS = (*SORTS, "3 words", "4 or more", "plain", "name", "number", "possessor", "coordination")

_QUOTE_OR_SQUARE_BRACKET = re.compile(r"[\"“”‘\[\]]|(?<!\w)'")
_CLOSED_ASIDES = re.compile(r"[^()]+(\([^()]+\)[^()]*)+")


@dataclass(frozen=True)
class WrittenPhrase:
    """A noun phrase without its leading articles. Its words are what spaces separate."""

    words: tuple[str, ...]
    spans: frozenset[Span]
    """The constituents that a right tree must have, other than single words and the whole."""
    conventions: frozenset[Span] = frozenset()
    """Further spans that training asks for where the source is silent. They are never scored."""
    arcs: tuple[int, ...] | None = None
    """The position of each word's head, or OUTSIDE, if the source gives heads."""
    kinds: frozenset[str] = frozenset()
    sentence: str | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def head(self) -> int | None:
        """The position of the phrase's head word, if the source settles it."""
        return self.arcs.index(OUTSIDE) if self.arcs and self.arcs.count(OUTSIDE) == 1 else None

    @property
    def gold(self) -> str:
        """The words with the gold spans in brackets, as in `((olive oil) bottle cap)`."""
        brackets = [*self.spans, (0, len(self.words))]
        return " ".join(
            "(" * sum(start == n for start, _ in brackets)
            + word
            + ")" * sum(end == n + 1 for _, end in brackets)
            for n, word in enumerate(self.words)
        )

    @classmethod
    def of_tree(
        cls, words: Sequence[str], tree: Tree, sentence: str | None = None
    ) -> "WrittenPhrase":
        """Make a phrase from a tree, whose flat groups are left free."""
        inner = frozenset(span for span in spans(tree) if span[1] - span[0] < len(words))
        return cls(tuple(words), inner, sentence=sentence)

    def without_first(self, count: int) -> "WrittenPhrase":
        """Drop the leading words of a phrase that has no arcs, and clip its spans to the rest."""
        words = self.words[count:]
        clipped = {(max(0, start - count), end - count) for start, end in self.spans}
        inner = frozenset((start, end) for start, end in clipped if 1 < end - start < len(words))
        return replace(self, words=words, spans=inner)


@dataclass(frozen=True)
class Stretch:
    """A run of a sentence's tokens, which a treebank reader turns into a phrase."""

    tokens: Sequence[str]
    is_spaced: Sequence[bool]
    heads: Sequence[int]
    """Positions among `tokens`. Any other number is outside the run."""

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
        sentence: str,
    ) -> WrittenPhrase | None:
        """Make the phrase from spans of tokens, unless it is too short, too long or in quotes."""
        text = " ".join(words := self.words)
        if not 3 + (sort == PREPOSITION) <= len(words) <= MAX_PHRASE_WORDS:
            return None
        if _QUOTE_OR_SQUARE_BRACKET.search(text) or not text[0].isalnum():
            return None
        if "(" in text or ")" in text:
            if not _CLOSED_ASIDES.fullmatch(text):
                return None
            sort = ASIDE
        kinds = _base_kinds(len(words), traits) if sort == BASE else frozenset([sort])
        gold = self._word_spans(settled := list(settled))
        wanted = set(gold)
        for span in sorted(self._word_spans(map(self._with_marks, [*settled, *conventions]))):
            if not any(crosses(span, other) for other in wanted):
                wanted.add(span)
        extra = frozenset(wanted - gold)
        return WrittenPhrase(words, gold, extra, self._arcs(), kinds, sentence)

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


def count_determiners(words: Sequence[str]) -> int:
    """Count the leading words, such as "the" or "all my", that stand outside a phrase's tree."""
    lower = [word.lower() for word in words[:-1][:3]]
    count = int(len(lower) > 1 and lower[0] in PREDETERMINERS and lower[1] in DETERMINERS)
    # "A and B" and "this or that" have no determiner.
    is_conjunct = count + 1 < len(lower) and lower[count + 1] in COORDINATORS
    return count + (count < len(lower) and lower[count] in DETERMINERS and not is_conjunct)


def listed_kinds(words: Sequence[str]) -> frozenset[str]:
    """Tell a phrase's kinds from its spelling, where no treebank gives its tags."""
    if any(word.startswith("(") for word in words):
        return frozenset([ASIDE])
    if any(word in PREPOSITIONS for word in words[1:-1]):
        return frozenset([PREPOSITION])
    traits = {
        "name": any(word.istitle() for word in words[1:]),
        "number": any(word.lower() in NUMERALS or word[0].isdigit() for word in words),
        "possessor": any(word.endswith(("'s", "’s", "s'", "s’")) for word in words),
        "coordination": any(word.lower() in COORDINATORS for word in words),
    }
    return _base_kinds(len(words), [trait for trait, is_present in traits.items() if is_present])


def _base_kinds(length: int, traits: Iterable[str]) -> frozenset[str]:
    return frozenset([BASE, "3 words" if length == 3 else "4 or more", *({*traits} or {"plain"})])


def crosses(first: Span, second: Span) -> bool:
    """Whether two spans overlap with neither inside the other, so that no tree has both."""
    (a, b), (c, d) = first, second
    return a < c < b < d or c < a < d < b
