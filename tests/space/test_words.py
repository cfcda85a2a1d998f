import numpy as np
import pytest

from npbracket.corpus.vocabulary import UNKNOWN, Vocabulary
from npbracket.space.words import WordFinder

TERMS = ["oil-n", "crude-j", "cafe-n", "company-n", "email-n", "light-n", "light-j", "barrel-n"]
KEYS = TERMS[:-1]
MEAN_NOUN, MEAN_ADJECTIVE = len(KEYS), len(KEYS) + 1
READINGS = {"light": "light-n", "light/j": "light-j"}
VOCABULARY = Vocabulary(TERMS, np.ones(len(TERMS), int), 100, READINGS)


def described(word, tag=None, keys=KEYS):
    return WordFinder(keys, VOCABULARY).find([[word]], [tag])[0, 0]


@pytest.mark.parametrize(
    ("word", "term"),
    [
        ("oil", "oil-n"),
        ("OIL", "oil-n"),
        ("Crude", "crude-j"),
        ("companies", "company-n"),
        ("Cafés", "cafe-n"),
        ("cafe\u0301", "cafe-n"),
        ("e-mail", "email-n"),
        ("palm-oil", "oil-n"),
        ("palm‑oil", "oil-n"),
    ],
)
def test_spellings_reach_their_term(word, term):
    found = described(word)
    assert found.is_known
    assert found.rows == found.terms == TERMS.index(term)


def test_plurals_and_adjectives_are_told():
    words = WordFinder(KEYS, VOCABULARY).find([["crude", "oils"], ["oil", "company"]])
    assert words.is_adjective.tolist() == [[True, False], [False, False]]
    assert words.is_plural.tolist() == [[False, True], [False, False]]


def test_a_given_tag_overrides_the_tagger():
    assert [KEYS[described("light", tag).rows] for tag in "NA"] == ["light-n", "light-j"]
    assert described("oil", "A").is_adjective
    assert KEYS[described("oil", "A").rows] == "oil-n"


@pytest.mark.parametrize(
    ("word", "row"), [("zorb", MEAN_NOUN), ("zorbous", MEAN_ADJECTIVE), ("zorb-", MEAN_ADJECTIVE)]
)
def test_an_unknown_word_has_the_mean_vector_of_its_tag(word, row):
    found = described(word)
    assert (found.rows, found.terms, found.is_known) == (row, UNKNOWN, False)


def test_a_word_without_a_vector_keeps_its_counts():
    found = described("barrels")
    assert (found.rows, found.terms, found.is_known) == (MEAN_NOUN, TERMS.index("barrel-n"), False)


def test_imported_keys_are_found_as_typed_in_lower_case_or_as_lemmas():
    keys = ["", "Oil", "oil", "company"]
    rows = [described(word, keys=keys).rows for word in ("Oil", "OIL", "companies", "zorb", "of")]
    assert rows == [1, 2, 3, len(keys), len(keys)]
