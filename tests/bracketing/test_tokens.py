"""Phrases as people type them."""

import pytest

from npbracket.bracketing.model import Refusal
from npbracket.bracketing.paper.tokens import split


@pytest.mark.parametrize(
    "text",
    [
        "  crude \t oil   bank ",
        "\ufeffcrude\u00a0oil\u200b bank\r\n",
        "crude oil bank.",
        "crude oil bank .",
        '"crude oil bank".',
        "“crude oil bank,”",
        "'crude oil bank'",
        "• crude oil bank?",
        "crude, oil bank",
        "- crude oil bank",
    ],
)
def test_stray_spaces_and_outer_marks_are_dropped(text):
    assert split(text).words == ("crude", "oil", "bank")


@pytest.mark.parametrize(
    ("determiners", "words"),
    [
        ("the", "crude oil bank"),
        ("A", "crude oil bank"),
        ("THE", "CRUDE OIL BANK"),
        ("all these 25", "oil banks"),
        ("the company’s", "oil bank"),
        ("the farmers'", "oil bank"),
        ("", "vitamin A deficiency"),
        ("", "VITAMIN A DEFICIENCY"),
        ("", "type 2 diabetes"),
        ("", "US trade deficit"),
        ("", "IT service desk"),
        ("the", "mainland U.S."),
        ("", "oil well fire"),
        ("", "can opener blade"),
        ("", "state-of-the-art café menu"),
        ("", "R&D tax credit"),
    ],
)
def test_determiners_are_set_apart_from_the_words(determiners, words):
    phrase = split(f"{determiners} {words}")
    assert ([*phrase.determiners], [*phrase.words]) == (determiners.split(), words.split())


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty"),
        (" \t…", "empty"),
        ("bottle of oil", "unsupported: a preposition or other function word (of)"),
        ("the", "unsupported: a determiner"),
        ("oil the bank", "unsupported: a determiner"),
        ("oil company's bank", "unsupported: a possessive"),
        ("(crude oil) bank", "unsupported: punctuation"),
        ("oil, gas, tea", "unsupported: punctuation"),
        ("and oil bank", "unsupported: coordination"),
        ("oil and gas or tea", "unsupported: coordination"),
        ("crude oil and hot tea", "unsupported: coordination"),
        ("oil " * 13, "too long: the limit is 12"),
        pytest.param("oil " * 100_000, "too long", id="a paragraph"),
    ],
)
def test_other_shapes_are_flagged(text, problem):
    with pytest.raises(Refusal) as refusal:
        split(text)
    assert str(refusal.value).startswith(problem)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("The Crude Oil Banks", "(The ((Crude Oil) Banks))"),
        ("CRUDE OIL BANK", "((CRUDE OIL) BANK)"),
        ("federal tea cafés", "(federal (tea cafés))"),
        ("crude palm-oil bank", "((crude palm-oil) bank)"),
        ("all the oil", "(all (the oil))"),
    ],
)
def test_spelling_is_kept_and_changes_no_answer(tiny_bracketer, text, tree):
    answer, plain = tiny_bracketer.bracket([text, text.lower().replace("é", "e")])
    assert (answer.tree, answer.unknown) == (tree, [])
    assert answer.probability == pytest.approx(plain.probability, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "constituent"),
    [
        ("Zorb Quux blick", "(Zorb Quux)"),
        ("blick Zorb Quux", "(Zorb Quux)"),
        ("the blick Zorb Quux wug", "(Zorb Quux)"),
        ("very hot zorb", "(very hot)"),
        ("blick highly toxic zorb", "(highly toxic)"),
    ],
)
def test_names_stay_whole_and_adverbs_go_with_their_adjective(tiny_bracketer, text, constituent):
    assert constituent in tiny_bracketer.bracket(text)[0].tree


def test_an_amount_is_one_determiner(tiny_bracketer):
    [answer] = tiny_bracketer.bracket("a $5 million bank loan")
    assert answer.tree == "(a (($5 million) (bank loan)))"
