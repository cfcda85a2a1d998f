"""The uses of terms, counted together over inflections and letter case, and their C-values."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from npbracket.language import english
from npbracket.language.terms import match_key
from npbracket.language.tree import Span, Tree, show_tree

_LINKING_WORDS = {"the", *english.COORDINATORS, *english.ALL_PREPOSITIONS}


class Place(NamedTuple):
    """Where a term stands, as in `text[start:end]`."""

    file: str | int
    """The document's path, or its position among the `texts`."""
    start: int
    end: int


@dataclass(frozen=True)
class Term:
    """A noun phrase of two or more words, with all its uses in some documents."""

    term: str
    """Its commonest spelling."""
    count: int
    """How often it stands alone or as a constituent of a longer term."""
    score: float
    """The C-value: log2(content words) * (count - uses in longer terms / number of those)."""
    head: str
    tree: str
    places: list[Place] = field(repr=False)


class Spelling(NamedTuple):
    """One way in which a term is written and read."""

    words: tuple[str, ...]
    structure: Tree
    head: int
    opens_sentence: bool
    """If so, a first capital may not be the term's own."""

    @property
    def wording(self) -> str:
        return " ".join(self.words).lower()


class Use(NamedTuple):
    """A term in a phrase: the phrase's words that it covers, and the document's characters."""

    spelling: Spelling
    words: Span
    characters: Span


class _Entry:
    """What is known of one term so far."""

    __slots__ = ("longer_terms", "places", "spellings")

    def __init__(self) -> None:
        self.spellings: Counter[Spelling] = Counter()
        self.longer_terms: Counter[_Entry] = Counter()
        self.places = array("q")  # a document's number, a start and an end for each use

    def commonest_spelling(self) -> Spelling:
        """Choose the commonest wording, in the case that it most often has inside a sentence."""
        wordings, inner = Counter[str](), Counter[tuple[str, ...]]()
        for spelling, count in self.spellings.items():
            wordings[spelling.wording] += count
            if not spelling.opens_sentence:
                inner[spelling.words] += count
        return max(
            self.spellings, key=lambda s: (wordings[s.wording], inner[s.words], self.spellings[s])
        )

    def c_value(self) -> float:
        """Return the score of Frantzi, Ananiadou and Mima (2000)."""
        # Length stands for how specific a term is, to which a linking word adds nothing.
        length = sum(w.lower() not in _LINKING_WORDS for w in self.commonest_spelling().words)
        nested = self.longer_terms.total() / len(self.longer_terms) if self.longer_terms else 0
        return math.log2(max(length, 2)) * (self.spellings.total() - nested)


class Tally:
    """Gathers uses of terms, and ranks the terms."""

    def __init__(self) -> None:
        self._entries: defaultdict[str, _Entry] = defaultdict(_Entry)

    def add(self, document: int, uses: Sequence[Use]) -> None:
        """Count the terms of one phrase, any two of which are nested or apart."""
        entries = [self._entries[term_key(use.spelling.words)] for use in uses]
        for use, entry in zip(uses, entries, strict=True):
            entry.spellings[use.spelling] += 1
            entry.places.extend([document, *use.characters])
            start, end = use.words
            for other, longer in zip(uses, entries, strict=True):
                if longer is not entry and other.words[0] <= start and end <= other.words[1]:
                    entry.longer_terms[longer] += 1

    def ranked(
        self, documents: Sequence[str | int], min_count: int = 1, top: int | None = None
    ) -> list[Term]:
        """Return the terms by falling score, then by falling count, then in alphabetical order."""
        order = sorted(
            (-entry.c_value(), -count, key)
            for key, entry in self._entries.items()
            if (count := entry.spellings.total()) >= min_count
        )
        return [_term(self._entries[key], documents) for *_, key in order[:top]]


def term_key(words: Sequence[str]) -> str:
    """Return what a term's spellings share, whatever their case, number and articles.

    Spaces and hyphens go too, so "life cycle", "life-cycle" and "lifecycle" are alike.
    """
    return "".join([key for word in words for key in _word_keys(word)])


@lru_cache(maxsize=1 << 16)
def _word_keys(word: str) -> list[str]:
    # The plural of an acronym, as in "APIs", is in no lexicon.
    parts = re.sub(r"(?<=[A-Z]{2})s\b", "", word).split("-")
    return [match_key(part) for part in parts if part and part.lower() != "the"]


def _term(entry: _Entry, documents: Sequence[str | int]) -> Term:
    words, structure, head, _ = entry.commonest_spelling()
    places = sorted(zip(entry.places[::3], entry.places[1::3], entry.places[2::3], strict=True))
    return Term(
        term=" ".join(words),
        count=len(places),
        score=entry.c_value(),
        head=words[head],
        tree=show_tree(structure, words),
        places=[Place(documents[number], start, end) for number, start, end in places],
    )
