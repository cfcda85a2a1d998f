from dataclasses import replace

import pytest

import npbracket as nb
from npbracket.bracketing import least_sure
from npbracket.bracketing.learnt import LearntPhrases

PHRASES = ["steel garden gate latch", "wool dog coat lining", "copper tea kettle lid"]


@pytest.fixture(scope="module")
def model():
    return nb.Bracketer.load()


def texts(answers):
    return [answer.phrase for answer in answers]


def test_the_closest_calls_of_a_stream_come_first(model, monkeypatch):
    monkeypatch.setattr(least_sure, "_BATCH", 2)
    ratios = {
        a.phrase: a.alternatives[0][1] / a.probability for a in model.bracket(PHRASES, None, 2)
    }
    chosen = nb.least_sure(model, iter(PHRASES), 2)
    assert texts(chosen) == sorted(ratios, key=ratios.get, reverse=True)[:2]


def test_what_would_teach_nothing_is_left_out(model):
    learnt = LearntPhrases.of([PHRASES[1].split()])
    model = nb.Bracketer(replace(model.model, learnt=learnt))
    useless = ["The Steel Garden Gate Latches.", "the green tea", "salt and pepper", "", None]
    junk = ["she has read the book", "drink the hot tea now", "xqzv wrtk plmnb", "oil " * 40]
    given = [*PHRASES, *useless, *junk]
    assert texts(nb.least_sure(model, given, 20, terms=["copper tea", "kettle lid"])) == PHRASES[:1]


def test_a_caller_can_vouch_for_the_phrases(model):
    text = "she has read the book"
    assert texts(nb.least_sure(model, [text], 1, noun_phrases=True)) == [text]
