"""What a release saved must load and answer alike in every later one. Never remake these files."""

import json
from pathlib import Path

import pytest

from npbracket import Bracketer, Space
from npbracket.heads.finder import HeadFinder
from npbracket.storage.artifacts import FORMAT_VERSION

SAVED = Path(__file__).with_name("saved")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def version(request):
    folder = SAVED / str(request.param)
    return folder, json.loads((folder / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["svm-model", "mlp-model"])
def test_a_saved_model_gives_the_same_answers(version, name):
    folder, expected = version
    answers = Bracketer.load(folder / name).bracket(expected["phrases"])
    trees, probabilities = zip(*expected[name], strict=True)
    assert tuple(answer.tree for answer in answers) == trees
    assert [answer.probability for answer in answers] == pytest.approx(probabilities, abs=1e-4)


@pytest.mark.parametrize("name", ["space", "compact-space"])
def test_a_saved_space_opens_whole(version, name):
    folder, expected = version
    space, saved = Space.load(folder / name), expected[name]
    assert space.keys == saved["keys"]
    assert space.vectors[0].tolist() == pytest.approx(saved["first_word"])
    assert space.phrase_vectors[-1].tolist() == pytest.approx(saved["last_phrase"])
    assert {n: table.counts.sum() for n, table in space.patterns.items()} == saved["patterns"]


def test_a_saved_head_finder_gives_the_same_scores(version):
    folder, expected = version
    scores = HeadFinder.load(folder / "heads").score_pairs(["the", "oil"], ["oil", "of"])
    assert scores.tolist() == pytest.approx(expected["heads"], abs=1e-4)


@pytest.mark.parametrize("number", range(2, FORMAT_VERSION + 1))
def test_a_saved_recursive_model_gives_the_same_answers(number):
    folder = SAVED / str(number)
    expected = json.loads((folder / "answers.json").read_text(encoding="utf-8"))["recursive-model"]
    answers = Bracketer.load(folder / "recursive-model").bracket(expected)
    found = {a.phrase: [a.tree, pytest.approx(a.probability, abs=1e-4), [*a.arcs]] for a in answers}
    assert found == expected
