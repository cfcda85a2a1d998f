"""The tagger's answers for a whole Arrow array of words, as the readers need them."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.language import english
from npbracket.language.tagger import (
    ADJECTIVE,
    ADVERB,
    NO_TERM,
    NOUN,
    lexicon_text,
    plain_form,
    term_of,
)

_ORDINAL = rf"^[\d.,:/-]+(?:{english.ORDINAL_AND_DECADE_ENDINGS})$"
_FEW_WORDS = 4000  # these are tagged one by one in the time that Arrow takes to hash the lexicon


def plain_forms(words: pa.Array) -> pa.Array:
    """Return `tagger.plain_form` of each word."""
    return _mend(pc.ascii_lower(words), pc.invert(pc.string_is_ascii(words)), words, plain_form)


def terms_of(words: pa.Array) -> pa.Array:
    """Return `tagger.term_of` of each word."""
    if len(words) <= _FEW_WORDS:
        return pa.array(map(term_of, words.to_pylist()), pa.string())
    forms = plain_forms(words)
    listed_forms, listed_terms = _lexicon_columns()
    terms = listed_terms.take(pc.index_in(forms, listed_forms))
    is_unlisted = terms.is_null()
    guessed = _guess_terms(forms.filter(is_unlisted))
    return pc.replace_with_mask(terms, is_unlisted, guessed)


@cache
def _lexicon_columns() -> tuple[pa.Array, pa.Array]:
    cells = pc.split_pattern(pa.array([lexicon_text().replace("\t", "\n")]), "\n").flatten()
    forms = np.arange(0, len(cells) - 1, 2)
    return cells.take(forms), cells.take(forms + 1)


def _guess_terms(forms: pa.Array) -> pa.Array:
    """Apply the tagger's rules to words, numbers and hyphenated words, and ask it the rest."""
    is_word = np.asarray(pc.ascii_is_alpha(forms))
    others = forms.filter(~is_word)
    is_number = np.asarray(pc.match_substring_regex(others, r"^[\d.,:/-]+$"))
    is_hyphenated = np.asarray(pc.match_substring_regex(others, r"-[a-z]+$"))
    is_hyphenated = is_hyphenated & ~np.asarray(pc.match_substring_regex(others, _ORDINAL))
    terms = _mend(pa.repeat(NO_TERM, len(others)), ~is_number & ~is_hyphenated, others, term_of)
    terms = pc.replace_with_mask(terms, is_hyphenated, _hyphenated(others.filter(is_hyphenated)))
    return pc.replace_with_mask(_by_suffix(forms), ~is_word, terms)


def _hyphenated(forms: pa.Array) -> pa.Array:
    """A hyphenated word is a noun if its last part is one, and otherwise an adjective."""
    parts = pc.split_pattern(forms, "-", max_splits=1, reverse=True)
    last_terms = terms_of(pc.list_element(parts, 1))
    nouns = pc.binary_join_element_wise(pc.list_element(parts, 0), last_terms, "-")
    adjectives = pc.binary_join_element_wise(forms, ADJECTIVE, "-")
    return pc.if_else(pc.ends_with(last_terms, f"-{NOUN}"), nouns, adjectives)


def _by_suffix(forms: pa.Array) -> pa.Array:
    is_adjective = _ends_with_any(forms, english.ADJECTIVE_ENDINGS)
    is_adverb = pc.ends_with(forms, english.ADVERB_ENDING)
    tags = pc.if_else(is_adjective, ADJECTIVE, pc.if_else(is_adverb, ADVERB, NOUN))
    may_be_plural = (
        np.asarray(pc.equal(tags, NOUN))
        & (np.asarray(pc.binary_length(forms)) > 3)
        & ~_ends_with_any(forms, english.SINGULAR_ENDINGS)
    )
    lemmas = forms
    for plural, singular in english.PLURAL_ENDINGS:
        is_plural = may_be_plural & np.asarray(pc.ends_with(forms, plural))
        stems = pc.utf8_slice_codeunits(forms.filter(is_plural), 0, -len(plural))
        singulars = pc.binary_join_element_wise(stems, singular, "")
        lemmas = pc.replace_with_mask(lemmas, is_plural, singulars)
        may_be_plural &= ~is_plural
    return pc.binary_join_element_wise(lemmas, tags, "-")


def _ends_with_any(words: pa.Array, endings: tuple[str, ...]) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(words, f"(?:{'|'.join(endings)})$"))


def _mend(
    results: pa.Array,
    is_hard: pa.Array | np.ndarray,
    words: pa.Array,
    function: Callable[[str], str],
) -> pa.Array:
    """Replace the results of the hard words by what `function` gives for them."""
    mended = pa.array([function(word) for word in words.filter(is_hard).to_pylist()], pa.string())
    return pc.replace_with_mask(results, is_hard, mended)
