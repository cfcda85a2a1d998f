from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from npbracket.common.artifacts import write_artifact
from npbracket.errors import DamagedError, NpbracketError
from npbracket.heads.finder import SignalFinder
from npbracket.heads.settings import CONTENT_WEIGHTS, HeadSettings

VERBS, ADJECTIVES, NOUNS = ["eat", "buy"], ["fresh", "cheap"], ["fish", "rice", "meat"]
LINES = [
    line
    for verb, adjective, noun in product(VERBS, ADJECTIVES, NOUNS)
    for line in (
        f"they {verb} the {noun}",
        f"we will {verb} them",
        f"the {adjective} {noun} is in a box of {noun}",
    )
]
SETTINGS = HeadSettings(classes=8, clusterings=1, convention="content")
PAIRS = (["eat", "fresh", "box", "Unheard-of"], ["fish", "fish", "rice", "日本"])


@pytest.fixture
def finder(corpus_of):
    return SignalFinder.train(corpus_of(LINES), [], SETTINGS)


@pytest.fixture(scope="module")
def bundled():
    return SignalFinder.load()


def signals(finder, firsts, seconds):
    return dict(zip(finder.signal_names, finder.score_signals(firsts, seconds).T, strict=True))


def test_a_verb_heads_the_noun_that_heads_an_adjective(finder):
    for noun in NOUNS:
        assert (finder.score_pairs(VERBS, [noun] * 2) > 0).all()
        assert (finder.score_pairs(ADJECTIVES, [noun] * 2) < 0).all()


def test_pair_counts_by_hand(finder):
    found = signals(finder, ["eat", "fresh", "box", "is", "fish"], [*["fish"] * 3, "box", "fresh"])
    # 1 + the whole part of log₂ of: 2 "eat the fish", 4 "box of fish" and 12 "is in a box".
    assert found["separated"].tolist() == [2, 0, 3, 4, 0]
    assert found["adjacent"].tolist() == [0, 2, 0, 0, 0]
    assert found["reversed"].tolist() == [0, 0, 0, 0, 2]


def test_a_signal_with_two_underscores_is_a_product(corpus_of):
    names = ["first_after_modal", "second_capital", "first_after_modal__second_capital"]
    settings = replace(SETTINGS, content_weights=dict.fromkeys(names, 1))
    finder = SignalFinder.train(corpus_of(LINES), [], settings)
    modal, capital, both = finder.score_signals(["eat", "fresh", "eat"], ["Fish", "Fish", "fish"]).T
    assert modal[0] > 0 > modal[1]
    assert capital.tolist() == [1, 1, 0]
    assert both.tolist() == [modal[0], modal[1], 0]


@pytest.mark.parametrize("compact", [False, True])
def test_a_saved_content_finder_answers_alike(finder, tmp_path, compact):
    finder.save(tmp_path / "model", compact)
    loaded = SignalFinder.load(tmp_path / "model")
    assert loaded.convention == "content"
    np.testing.assert_array_equal(loaded.score_pairs(*PAIRS), finder.score_pairs(*PAIRS))


@pytest.mark.parametrize("name", ["weights", "lexical.traits", "lexical.vectors"])
def test_lexical_parts_that_do_not_fit_are_damage(finder, tmp_path, name):
    arrays = finder.to_arrays()
    write_artifact(tmp_path / "model", "heads", {}, arrays | {name: arrays[name][..., :-1]})
    with pytest.raises(DamagedError):
        SignalFinder.load(tmp_path / "model")


def test_two_words_are_enough_to_train_on(corpus_of):
    tiny = SignalFinder.train(corpus_of(["green car"]), [], SETTINGS)
    assert np.isfinite(tiny.score_pairs(*PAIRS)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"convention": "ud"}, "function, content"),
        ({"convention": "content", "weights": {"diversity": 1}}, "content_weights instead"),
        ({"content_weights": {"constant": 1}}, "needs heads.convention=content"),
        ({"convention": "content", "content_weights": {"first_name__luck": 1}}, "'luck'"),
        ({"convention": "content", "content_weights": {}}, "empty"),
    ],
)
def test_weights_that_would_be_ignored_are_refused(options, message):
    with pytest.raises(NpbracketError, match=message):
        HeadSettings(**options)


def test_the_bundled_finder_has_the_default_weights(bundled):
    assert dict(zip(bundled.signal_names, bundled.weights, strict=True)) == CONTENT_WEIGHTS


@pytest.mark.parametrize(
    ("text", "heads"),
    [
        ("eat fish", [-1, 0]),
        ("fresh fish", [1, -1]),
        ("olive oil", [1, -1]),
        ("in the house", [2, 2, -1]),
        ("she has read the book", [2, 2, -1, 4, 2]),
    ],
)
def test_the_bundled_finder_makes_content_words_heads(bundled, text, heads):
    assert bundled.parse(text.split()) == heads
