"""What a release saved must load and answer alike in every later one. Never remake these files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from npbracket import Bracketer, HeadFinder, NpbracketError, Space
from npbracket.heads.kinds import KindScorer

SAVED = Path(__file__).with_name("saved")
VERSIONS = sorted(int(folder.name) for folder in SAVED.glob("[0-9]*"))


@pytest.fixture(params=VERSIONS)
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


@pytest.mark.parametrize("number", [number for number in VERSIONS if number >= 2])
def test_a_saved_recursive_model_gives_the_same_answers(number):
    folder = SAVED / str(number)
    expected = json.loads((folder / "answers.json").read_text(encoding="utf-8"))["recursive-model"]
    answers = Bracketer.load(folder / "recursive-model").bracket(expected)
    found = {a.phrase: [a.tree, pytest.approx(a.probability, abs=1e-4), [*a.arcs]] for a in answers}
    assert found == expected


@pytest.fixture
def more():
    folder = SAVED / "2"
    return folder, json.loads((folder / "more-answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("reading", ["alone", "in_sentences"])
@pytest.mark.parametrize("name", ["encoder-model", "recursive-encoder-model"])
def test_a_saved_model_with_an_encoder_gives_the_same_answers(more, name, reading):
    pytest.importorskip("transformers")
    folder, expected = more
    sentences = expected["sentences"] if reading == "in_sentences" else None
    answers = Bracketer.load(folder / name).bracket(expected["phrases"], sentences, k_best=2)
    for answer, saved in zip(answers, expected[name][reading], strict=True):
        assert saved == {
            "tree": answer.tree,
            "probability": pytest.approx(answer.probability, abs=1e-4),
            "arcs": [*answer.arcs],
            "alternatives": [[tree, pytest.approx(p, abs=1e-4)] for tree, p in answer.alternatives],
        }


def test_a_saved_finder_of_content_heads_gives_the_same_answers(more):
    folder, expected = more
    finder, saved = HeadFinder.load(folder / "content-heads"), expected["content-heads"]
    assert finder.convention == "content"
    scores = finder.score_pairs(saved["firsts"], saved["seconds"])
    assert scores.tolist() == pytest.approx(saved["scores"], abs=1e-4)
    assert {text: finder.parse(text.split()) for text in saved["arcs"]} == saved["arcs"]


def test_a_saved_kind_scorer_gives_the_same_scores(more):
    folder, expected = more
    scorer, saved = KindScorer.load(folder / "kinds"), expected["kinds"]
    phrases = saved["phrases"]
    # Release 0.1 rounded these scores differently, by 4e-4, with each number of threads.
    np.testing.assert_allclose(scorer.score(phrases), saved["scores"], atol=1e-3)
    np.testing.assert_allclose(scorer.score(phrases, held_out=True), saved["held_out"], atol=1e-3)
    assert scorer.has_learnt(phrases).tolist() == saved["learnt"]


@pytest.mark.parametrize(
    ("model", "name"), [("1/mlp-model", None), ("2/recursive-model", "npbracket.gated")]
)
def test_a_plugins_model_called_gated_never_gets_the_built_in_one(tmp_path, model, name):
    header = shutil.copytree(SAVED / model, tmp_path / "model") / "model.json"
    text = header.read_text()
    name = name or json.loads(text)["composition"]["name"]
    header.write_text(text.replace(f'"{name}"', '"gated"'))
    with pytest.raises(NpbracketError, match="Register yours under another name"):
        Bracketer.load(header.parent)
