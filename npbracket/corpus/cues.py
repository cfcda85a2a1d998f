"""The patterns that are counted: adjacency, and surface cues after Nakov and Hearst (2005).

Each finder gives columns of term ids in phrase order, so "bottle of oil" counts for (oil, bottle).
"""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.corpus.patterns import ADJACENT
from npbracket.corpus.shards import Shard
from npbracket.corpus.vocabulary import UNKNOWN
from npbracket.language.english import ARTICLES, CONJUNCTIONS, PREPOSITIONS
from npbracket.language.tagger import ADJECTIVE, NOUN, term_of

Columns = tuple[np.ndarray, ...]


class SpacedTokens:
    """A shard's tokens with a gap between sentences, so that no pattern runs across two.

    `tokens` holds each token's position among the shard's forms, and `terms` its position among
    the vocabulary's terms. Both are negative in the gaps.
    """

    def __init__(self, shard: Shard, terms: pa.Array) -> None:
        self.shard, self.known_terms = shard, terms
        self.lower_forms = pc.utf8_lower(shard.forms)
        self.tokens = np.pad(
            np.insert(shard.tokens, shard.sentence_starts, -1), (0, 5), constant_values=-1
        )
        self.terms = self.per_token(self.term_ids(shard.terms), UNKNOWN)

    def term_ids(self, terms: pa.Array) -> np.ndarray:
        """Return the vocabulary's id for each of the terms, or UNKNOWN."""
        # This hashes the shard's terms and not the vocabulary, which grows with the corpus.
        known = np.flatnonzero(pc.is_in(self.known_terms, terms))
        places = pc.index_in(terms, self.known_terms.take(known))
        return pa.array(known, pa.int32()).take(places).fill_null(UNKNOWN).to_numpy()

    def per_token(self, per_form: pa.Array | np.ndarray, in_gaps: int = False) -> np.ndarray:
        """Given a value for each of the shard's forms, return one for each token and gap."""
        values = np.asarray(per_form)
        return np.append(values, values.dtype.type(in_gaps))[self.tokens]

    def is_any_of(self, words: Iterable[str]) -> np.ndarray:
        return self.per_token(pc.is_in(self.lower_forms, pa.array(words)))

    @cached_property
    def is_noun(self) -> np.ndarray:
        return self.per_token(pc.ends_with(self.shard.terms, f"-{NOUN}"))

    @cached_property
    def is_nominal(self) -> np.ndarray:
        return self.is_noun | self.per_token(pc.ends_with(self.shard.terms, f"-{ADJECTIVE}"))

    @cached_property
    def pair_starts(self) -> np.ndarray:
        return np.flatnonzero((self.terms[:-1] >= 0) & (self.terms[1:] >= 0))

    def pairs_where(self, holds: Callable[[np.ndarray], np.ndarray]) -> Columns:
        """Return the adjacent pairs of known terms at whose first position `holds` is true."""
        starts = self.pair_starts[holds(self.pair_starts)]
        return self.terms[starts], self.terms[starts + 1]

    def linked_by(self, words: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions on either side of each of the words, passing over an article."""
        links = np.flatnonzero(self.is_any_of(words))
        return links - 1, links + 1 + self.is_any_of(ARTICLES)[links + 1]


def _adjacent(text: SpacedTokens) -> Columns:
    return text.terms[text.pair_starts], text.terms[text.pair_starts + 1]


def _gapped(text: SpacedTokens) -> Columns:
    """Find the outer words of three in a row: (crude, sector) in "crude oil sector"."""
    starts = text.pair_starts
    starts = starts[
        text.is_nominal[starts] & text.is_nominal[starts + 1] & text.is_noun[starts + 2]
    ]
    return text.terms[starts], text.terms[starts + 2]


def _whole(text: SpacedTokens) -> Columns:
    """Find pairs that are a whole noun phrase, as in "of crude oil ."."""
    return text.pairs_where(
        lambda at: ~text.is_nominal[at - 1] & text.is_noun[at + 1] & ~text.is_noun[at + 2]
    )


def _capitalised(text: SpacedTokens) -> Columns:
    """Find pairs of capitalised words, as in "Crude Oil"."""
    is_capital = text.per_token(pc.match_substring_regex(text.shard.forms, r"^\p{Lu}"))
    return text.pairs_where(lambda at: is_capital[at] & is_capital[at + 1])


def _hyphenated(text: SpacedTokens) -> Columns:
    """Find pairs that are joined by a hyphen, as in "crude-oil"."""
    parts = pc.extract_regex(text.lower_forms, r"^(?P<first>\pL+)-(?P<second>\pL+)$")
    found = np.asarray(parts.is_valid())
    repeats = text.shard.form_counts[found]
    return tuple(
        text.term_ids(pa.array(map(term_of, words.to_pylist()), pa.string())).repeat(repeats)
        for words in parts.filter(found).flatten()
    )


def _coordinated(text: SpacedTokens) -> Columns:
    """Find pairs that are joined by a conjunction, as in "oil and gas"."""
    before, after = text.linked_by(CONJUNCTIONS)
    return text.terms[before], text.terms[after]


def _paraphrased(text: SpacedTokens) -> Columns:
    """Find nouns joined by a preposition: (oil, sector) in "sector of (crude) oil"."""
    heads, starts = text.linked_by(PREPOSITIONS)
    objects = starts + (text.is_nominal[starts] & text.is_noun[starts + 1])
    kept = text.is_noun[heads] & text.is_noun[objects]
    return text.terms[objects[kept]], text.terms[heads[kept]]


FINDERS: dict[str, Callable[[SpacedTokens], Columns]] = {
    ADJACENT: _adjacent,
    "gapped": _gapped,
    "whole": _whole,
    "capitalised": _capitalised,
    "hyphenated": _hyphenated,
    "coordinated": _coordinated,
    "paraphrased": _paraphrased,
}
