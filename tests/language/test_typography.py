import pytest

from npbracket.language.typography import plain_typography, without_outer_marks


@pytest.mark.parametrize(
    ("typed", "phrase"),
    [
        ("•  olive\u00a0oil bottle.", "olive oil bottle"),
        ("- “olive oil bottle”,", "olive oil bottle"),
        ('"Apollo 11"', "Apollo 11"),
        ("'the boys' room'", "the boys' room"),
        ('"the "big" dog"', 'the "big" dog'),
        ('""Star Wars" toy"', '"Star Wars" toy'),
        ('"27" monitor"', '27" monitor'),
        ('"monitor 27""', 'monitor 27"'),
        ('"smart phone case', "smart phone case"),
        ("“Star Wars” toy!", "“Star Wars” toy"),
        ("Co. Co", "Co. Co"),
        ("?!", ""),
    ],
)
def test_marks_around_a_phrase_go(typed, phrase):
    assert without_outer_marks(typed) == phrase


@pytest.mark.parametrize(
    "typed",
    [
        '"Star Wars" action figure',
        '"Star Wars" and "Star Trek"',
        '"Star Wars" poster 27"',
        '"...and justice" poster',
        'the film "Star Wars."',
        'the film "Apollo 13"',
        'a computer monitor 27"',
        "a ladder 6'",
        "the U.S.",
        "Acme Inc.",
    ],
)
def test_marks_that_belong_to_a_word_stay(typed):
    assert without_outer_marks(typed) == typed


def test_typographic_forms_become_plain():
    typed = "ofﬁce co\u00adop non\u2011stop men´s R&amp;D cafe\u0301"
    assert plain_typography(typed) == "office coop non-stop men's R&D café"
