import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket import Bracketer, NpbracketError, Space
from npbracket.bracketing.features import FEATURE_SETS, expand_names
from npbracket.bracketing.features.triples import Triples, decisions
from npbracket.bracketing.paper.explanation import explain
from npbracket.bracketing.paper.training import prepare_features
from npbracket.common.tensors import unit
from npbracket.composition.composer import Composer
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.heads.finder import SignalFinder
from npbracket.heads.settings import HeadSettings
from npbracket.space.associations import associations_of
from npbracket.space.exchange import export_vectors, import_vectors

PHRASE = ["crude", "oil", "barrels"]
ROOT_HALF = 0.5**0.5
WITHOUT_ENCODER = [name for name in FEATURE_SETS if name != "encoder"]


@pytest.fixture(scope="module")
def axes():
    """Three words on three axes. "crude oil" is 4 times as common as chance, "oil barrel" half."""
    terms = ["crude-j", "oil-n", "barrel-n"]
    adjacent = PatternCounts(pack_ids(np.array([0, 1]), np.array([1, 2])), np.array([8, 4]))
    vocabulary = Vocabulary(terms, np.array([10, 20, 40]), token_count=100)
    nothing = torch.zeros(0, 2).long(), torch.zeros(0, 3)
    return Space(
        terms, 2 * torch.eye(3), torch.arange(3), *nothing, vocabulary, {"adjacent": adjacent}
    )


@pytest.fixture(scope="module")
def resources(tiny_resources):
    return replace(tiny_resources, heads=HeadSettings(classes=4, clusterings=1))


def features(name, space, words=PHRASE, tags=None):
    triples = Triples(space, Composer({"name": "add"}, 3), [words], [tags])
    return pytest.approx(torch.cat(FEATURE_SETS[name]()(triples), 1)[0].tolist(), abs=1e-5)


def entropy(*values):
    return -sum(value / sum(values) * math.log(value / sum(values)) for value in values)


def test_pmi_is_clipped_at_zero_and_is_zero_for_unseen_pairs(axes):
    assert features("pmi", axes) == [math.log(4), 0]
    assert features("pmi", axes, ["oil", "crude", "oil"]) == [0, math.log(4)]
    assert features("pmi", axes, ["zorb", "oil", "zorb"]) == [0, 0]


def test_pos_is_the_given_tag_or_else_that_of_the_tagger(axes):
    assert features("pos", axes) == [1]
    assert features("pos", axes, tags="NNN") == [0]


def test_basic_plausibility(axes):
    assert features("basic", axes) == [2 * ROOT_HALF / 3, ROOT_HALF, math.log(2)] * 2


def test_recursive_plausibility_scales_the_inner_phrase_to_unit_length(axes):
    # (ab)c is (1/2, 1/2, √½), and a(bc) is (√½, 1/2, 1/2).
    density, spread = (1 + ROOT_HALF) / 3, entropy(0.5, 0.5, ROOT_HALF)
    assert features("recursive", axes) == [density, ROOT_HALF, spread, density, 0.5, spread]


def test_length_is_taken_before_scaling(axes):
    expected = [2, 2**0.5, 2**0.5, (2 + 2 * ROOT_HALF) ** 0.5]
    assert features("length", axes, ["oil", "oil", "barrel"]) == expected


def test_association_measures(axes):
    measures = associations_of(axes).measures(np.array([0, 1, 0]), np.array([1, 2, 2]))
    assert measures[:, 0] == pytest.approx(np.log([9, 5, 1]))
    assert np.sign(measures[:, -1]).tolist() == [1, -1, -1]


def test_an_explanation_shows_the_evidence_that_the_features_use(axes):
    readings = explain(axes, Composer({"name": "add"}, 3), PHRASE)
    (pair, whole), (rival, _) = readings["left"], readings["right"]
    assert (pair.phrase, whole.phrase) == ("crude oil", "((crude oil) barrels)")
    assert (pair.measures["count"], rival.measures["count"]) == (8, 4)
    assert pair.measures["pmi"] == pytest.approx(math.log(4))
    assert whole.measures["head_cosine"] == pytest.approx(ROOT_HALF)
    assert pair.neighbours == []  # the only words are the phrase's own


def test_the_parts_of_a_long_phrase_are_composed_from_the_left(tiny_space):
    phrases = [["crude", "oil", "fresh", "tea", "bank"], ["fish", "local", "hot", "gas", "loan"]]
    composer = Composer({"name": "hybrid", "adjective": "mult", "noun": "add"}, 8)
    triples, words = Triples(tiny_space, composer, phrases), tiny_space.finder.find(phrases)
    rows = [(phrase, bounds) for phrase in range(2) for bounds in decisions(5)]
    for row, (phrase, bounds) in enumerate(rows):
        vectors = tiny_space.table[words.rows[phrase]]
        for part, start, end in zip(triples.parts, bounds, bounds[1:], strict=False):
            expected = vectors[start]
            for n in range(start + 1, end):
                step = torch.mul if words.is_adjective[phrase, n - 1] else torch.add
                expected = unit(step(expected, vectors[n]))
            torch.testing.assert_close(part.vectors[row], expected)
            assert part.head[row] == words.rows[phrase, end - 1]


@pytest.mark.parametrize("name", WITHOUT_ENCODER)
def test_a_feature_set_gives_each_decision_a_finite_row_of_its_own(resources, name):
    (feature_set,) = prepare_features([name], resources).values()

    def rows(*texts):
        triples = Triples(resources.space, resources.composer, [text.split() for text in texts])
        with torch.no_grad():
            return torch.cat(feature_set(triples), 1)

    long = rows("zorb 42 x-zorbous Zürich", "crude oil bank loans")
    assert long.isfinite().all()
    assert long.shape == (2 * len(decisions(4)), rows("hot tea bank").shape[1])
    torch.testing.assert_close(long[len(decisions(4)) :], rows("crude oil bank loans"))
    torch.testing.assert_close(
        long[len(decisions(4))], rows("crude oil bank")[0], atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("name", ["pmi", "basic", "association", "smoothed", "cues", "supervised"])
def test_a_feature_set_finds_the_planted_structure(train_tiny, tiny_phrases, name):
    answers = train_tiny([name]).bracket(phrase.text for phrase in tiny_phrases)
    assert (
        np.mean([a.structure == p.tree for a, p in zip(answers, tiny_phrases, strict=True)]) > 0.8
    )


def test_a_model_with_every_feature_set_is_saved_whole(train_tiny, resources, tmp_path):
    model, phrases = (
        train_tiny(WITHOUT_ENCODER, "mlp", resources),
        ["crude oil bank loan", "a zorb tea"],
    )
    model.save(tmp_path / "model")
    assert Bracketer.load(tmp_path / "model").bracket(phrases) == model.bracket(phrases)


def test_features_work_on_imported_vectors(resources, train_tiny, tmp_path):
    plain = replace(resources.space, keys=[key[:-2] for key in resources.space.keys])
    export_vectors(plain, tmp_path / "words.txt", None, "glove")
    imported = replace(resources, space=import_vectors(resources.space, tmp_path / "words.txt"))
    names = ["plausibility", "smoothed"]
    ours, theirs = (
        train_tiny(names, resources=r).bracket("crude oil banks")[0] for r in (resources, imported)
    )
    assert (theirs.tree, theirs.unknown) == (ours.tree, [])
    assert theirs.probability == pytest.approx(ours.probability, abs=1e-3)


def test_head_features_are_the_scores_of_the_three_pairs(resources):
    finder = SignalFinder.train(resources.corpus, [], resources.heads)
    expected = finder.score_pairs(["crude", "oil", "crude"], ["oil", "barrels", "barrels"])
    triples = Triples(resources.space, resources.composer, [PHRASE])
    (block,) = prepare_features(["heads"], resources)["heads"](triples)
    assert block[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_features_say_what_they_lack(resources, axes):
    with pytest.raises(NpbracketError, match=r"Set corpus\.path"):
        prepare_features(["heads"], replace(resources, corpus=None))
    with pytest.raises(NpbracketError, match=r"counts that the space lacks.*hyphenated"):
        prepare_features(["cues"], replace(resources, space=axes))


def test_names_are_expanded_once_and_checked():
    assert expand_names(["basic", "pmi", "plausibility"]) == ["basic", "pmi", "recursive"]
    with pytest.raises(NpbracketError, match="cannot be 'pim'"):
        expand_names(["pim"])
    with pytest.raises(NpbracketError, match="No features"):
        expand_names([])
