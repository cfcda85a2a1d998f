"""From words as people write them to vector rows and count ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from npbracket.corpus.vocabulary import UNKNOWN, Vocabulary
from npbracket.language.tagger import ADJECTIVE, NOUN, is_plural, lemma_of, plain_form, tag_of

_TAGS = {"A": ADJECTIVE, "N": NOUN}


@dataclass(frozen=True)
class Words:
    """What a space knows of some words, as arrays of one shape: usually (phrases, words)."""

    rows: np.ndarray
    """Each word's row in `Space.table`. An unknown word has the mean vector of its tag."""
    terms: np.ndarray
    """Each word's id in the vocabulary, which is negative if it was never counted."""
    is_adjective: np.ndarray
    is_plural: np.ndarray
    is_known: np.ndarray

    def __getitem__(self, index: Any) -> "Words":
        return Words(*(array[index] for array in vars(self).values()))


class WordFinder:
    """Finds a word by its term, its spelling, its lemma, or the last part after a hyphen."""

    def __init__(self, keys: Sequence[str], vocabulary: Vocabulary) -> None:
        self._rows = {key: row for row, key in reversed(list(enumerate(keys)))}
        self._mean_noun_row = len(keys)
        self._vocabulary = vocabulary
        self._describe = lru_cache(maxsize=1 << 16)(self._describe_afresh)

    def find(
        self, phrases: Sequence[Sequence[str]], tags: Sequence[str | None] | None = None
    ) -> Words:
        """Look up phrases of one length. A phrase's `tags`, such as ANN, override the tagger's."""
        described = [
            self._describe(word, phrase_tags and phrase_tags[position])
            for phrase, phrase_tags in zip(phrases, tags or [None] * len(phrases), strict=True)
            for position, word in enumerate(phrase)
        ]
        rows, terms, *flags = np.array(described).reshape(len(phrases), -1, 5).transpose(2, 0, 1)
        return Words(rows, terms, *(flag.astype(bool) for flag in flags))

    def _describe_afresh(self, word: str, given_tag: str | None) -> tuple[int, ...]:
        tag, form = _TAGS.get(given_tag or ""), plain_form(word)
        term = self._vocabulary.term_for(form, tag)
        is_adjective = (tag or tag_of(term)) == ADJECTIVE
        term_id = self._vocabulary.ids.get(term, UNKNOWN)
        keys = (key for key in (term, word, form, lemma_of(term)) if key and key in self._rows)
        row = next((self._rows[key] for key in keys), self._mean_noun_row + is_adjective)
        is_known = row < self._mean_noun_row
        if not is_known and (last_part := form.rpartition("-")[2]) not in (form, ""):
            last_row, last_id, _, _, is_known_part = self._describe(last_part, None)
            if is_known_part:
                row, is_known = last_row, True
                term_id = last_id if term_id == UNKNOWN else term_id
        return row, term_id, is_adjective, is_plural(form, term), is_known
