import numpy as np
import pyarrow as pa
import pytest

from npbracket.corpus.tagging import plain_forms, terms_of
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.language import english
from npbracket.language.tagger import is_plural, plain_form, tag_of, term_of


@pytest.mark.parametrize(
    ("phrase", "tags"),
    [
        ("live fish transporter", "jnn"),
        ("crude oil sector", "jnn"),
        ("local phone company", "jnn"),
        ("miracle home run", "nnn"),
        ("blood pressure medicine", "nnn"),
    ],
)
def test_the_papers_examples(phrase, tags):
    assert "".join(tag_of(term_of(word)) for word in phrase.split()) == tags


@pytest.mark.parametrize(
    ("word", "term"),
    [
        ("plans", "plan-n"),
        ("Companies", "company-n"),
        ("children", "child-n"),
        ("zorbs", "zorb-n"),
        ("zorbies", "zorby-n"),
        ("zorbus", "zorbus-n"),
        ("Paris", "paris-n"),
        ("stem-cells", "stem-cell-n"),
        ("trading", "trading-n"),
        ("automated", "automated-j"),
        ("zorbic", "zorbic-j"),
        ("CAFÉS", "cafe-n"),
        ("cafe\u0301", "cafe-n"),
        ("ﬁsh", "fish-n"),
        ("pres\u00adsure", "pressure-n"),
    ],
)
def test_terms(word, term):
    assert term_of(word) == term


@pytest.mark.parametrize("word", ["the", "Of", "was", "’s", "1,200", "3rd", "1990s", "—", ""])
def test_function_words_numbers_and_marks_have_no_term(word):
    assert term_of(word) == ""


def test_plurals():
    words = ["phones", "mice", "phone", "glass", "larger"]
    assert [word for word in words if is_plural(word, term_of(word))] == ["phones", "mice"]


def test_a_word_falls_back_to_a_term_that_was_counted():
    vocabulary = Vocabulary(["zorbic-n", "database-n"], np.array([5, 4]), 9)
    assert vocabulary.term_for("zorbic") == "zorbic-n"
    assert vocabulary.term_for("data-bases") == "database-n"
    assert vocabulary.term_for("oils") == "oil-n"


def test_arrays_are_tagged_as_single_words_are(monkeypatch):
    monkeypatch.setattr("npbracket.corpus.tagging._FEW_WORDS", 0)
    endings = ["", "ly", *english.ADJECTIVE_ENDINGS, *english.SINGULAR_ENDINGS]
    endings += [plural for plural, _ in english.PLURAL_ENDINGS]
    starts = [
        "",
        "q",
        "Zorb",
        "ZQ",
        "café",
        "anti-zorb",
        "oil-",
        "19",
        "19-",
        "-",
        "3-zorb",
        "o’z",
        "ß",
    ]
    words = [start + ending for start in starts for ending in endings]
    words += ["The", "geese", "Phones", "n't", "U.S.", ",", "1,200", "東京", "\u00ad", "ﬁsh"]
    assert terms_of(pa.array(words)).to_pylist() == [term_of(word) for word in words]
    assert plain_forms(pa.array(words)).to_pylist() == [plain_form(word) for word in words]
