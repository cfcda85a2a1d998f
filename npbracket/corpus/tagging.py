"""The tagger's answers for a whole Arrow array of words, as the readers need them."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket import english
from npbracket.corpus.tagger import ADJECTIVE, ADVERB, NOUN, lexicon_text, plain_form, term_of

_FEW_WORDS = 4000  # these are tagged one by one in the time that Arrow takes to hash the lexicon


def plain_forms(words: pa.Array) -> pa.Array:
    """Return `tagger.plain_form` of each word."""
    return _mend(pc.ascii_lower(words), pc.invert(pc.string_is_ascii(words)), words, plain_form)


def terms_of(words: pa.Array) -> pa.Array:
    """Return `tagger.term_of` of each word."""
    if len(words) < _FEW_WORDS:
        return pa.array(map(term_of, words.to_pylist()), pa.string())
    distinct = plain_forms(words).dictionary_encode()
    listed_forms, listed_terms = _lexicon_columns()
    terms = listed_terms.take(pc.index_in(distinct.dictionary, listed_forms))
    is_unlisted = terms.is_null()
    guessed = _guess_terms(distinct.dictionary.filter(is_unlisted))
    return pc.replace_with_mask(terms, is_unlisted, guessed).take(distinct.indices)


@cache
def _lexicon_columns() -> tuple[pa.Array, pa.Array]:
    cells = pc.split_pattern(pa.array([lexicon_text().replace("\t", "\n")]), "\n").flatten()
    forms = np.arange(0, len(cells) - 1, 2)
    return cells.take(forms), cells.take(forms + 1)


def _guess_terms(forms: pa.Array) -> pa.Array:
    """Apply the tagger's suffix rules to words of letters alone, and ask it about the others."""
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
    terms = pc.binary_join_element_wise(lemmas, tags, "-")
    return _mend(terms, pc.invert(pc.ascii_is_alpha(forms)), forms, term_of)


def _ends_with_any(words: pa.Array, endings: tuple[str, ...]) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(words, f"(?:{'|'.join(endings)})$"))


def _mend(
    results: pa.Array, is_hard: pa.Array, words: pa.Array, function: Callable[[str], str]
) -> pa.Array:
    """Replace the results of the hard words by what `function` gives for them."""
    mended = pa.array([function(word) for word in words.filter(is_hard).to_pylist()], pa.string())
    return pc.replace_with_mask(results, is_hard, mended)
