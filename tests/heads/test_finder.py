from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from npbracket.app.commands.heads import render_conllu, render_text
from npbracket.common.artifacts import write_artifact
from npbracket.common.tensors import CPU
from npbracket.datasets.conllu import read_sentences
from npbracket.errors import DamagedError, NpbracketError
from npbracket.heads.classes import class_signals
from npbracket.heads.finder import SignalFinder
from npbracket.heads.settings import SIGNAL_WEIGHTS, HeadSettings
from npbracket.heads.text import split_words

DETERMINERS, NOUNS, VERBS = ["the", "a"], ["dogs", "frogs", "hogs"], ["chased", "liked"]
LINES = [" ".join(words) for words in product(DETERMINERS, NOUNS, VERBS, DETERMINERS, NOUNS)]
SETTINGS = HeadSettings(classes=4, clusterings=2)
PAIRS = (["the", "chased", "Unheard-of"], ["dogs", "hogs", "日本"])


@pytest.fixture
def finder(corpus_of):
    return SignalFinder.train(corpus_of(LINES), [], SETTINGS, CPU, 0)


def test_classes_are_the_parts_of_speech_and_new_words_go_by_their_ending(finder):
    groups = [DETERMINERS, [*NOUNS, "logs"], [*VERBS, "jumped"]]
    for classes in zip(*map(finder.classes.of, groups), strict=True):
        assert [len(set(group)) for group in classes] == [1, 1, 1]
        assert {group[0] for group in classes} == {1, 2, 3}


def test_nouns_head_determiners(finder):
    assert (finder.score_pairs(DETERMINERS, NOUNS[:2]) < 0).all()
    assert finder.parse(["The", "logs"]) == [1, -1]
    assert finder.parse(["dogs"]) == [-1]
    assert finder.score_pairs([], []).shape == (0,)
    with pytest.raises(NpbracketError, match="one of each"):
        finder.score_pairs(["the"], [])


def test_substitution_prefers_the_word_whose_neighbours_the_pair_keeps():
    boundary, adjective, noun, verb, adverb = range(5)
    stream = [boundary, noun, verb, boundary, adjective, noun, verb, adverb] * 100
    trigrams = np.zeros((5, 5, 5))
    np.add.at(trigrams, (stream[:-2], stream[1:-1], stream[2:]), 1)
    signals = dict(zip(SIGNAL_WEIGHTS, class_signals(trigrams, np.zeros(5)), strict=True))
    assert signals["substitution"][adjective, noun] < 0 < signals["substitution"][verb, adverb]
    assert signals["first_opens"][adjective, noun] > signals["first_opens"][verb, noun]
    assert signals["second_closes"][verb, adverb] > signals["second_closes"][verb, adjective]
    assert signals["diversity"][noun, verb] > signals["diversity"][verb, noun]


def test_weights_apply_to_cached_signals_and_extra_text_does_not(corpus_of, finder):
    corpus = corpus_of(LINES)
    other = SignalFinder.train(corpus, [], replace(SETTINGS, weights={"first_opens": 3}), CPU, 0)
    np.testing.assert_allclose(
        other.score_pairs(*PAIRS), 3 * finder.score_signals(*PAIRS)[:, 0], 1e-6
    )
    assert [entry.stage for entry in corpus.cache.entries()].count("heads") == 1
    assert "cats" in SignalFinder.train(corpus, [["Cats"]], SETTINGS, CPU, 0).classes.forms.names


def test_a_saved_finder_can_be_moved(finder, tmp_path):
    finder.save(tmp_path / "model")
    loaded = SignalFinder.load((tmp_path / "model").rename(tmp_path / "moved"), CPU)
    np.testing.assert_array_equal(loaded.score_pairs(*PAIRS), finder.score_pairs(*PAIRS))
    assert loaded.parse(LINES[0].split(), False) == finder.parse(LINES[0].split(), False)


@pytest.mark.parametrize("name", ["signals", "weights", "arc_weights", "classes.table"])
def test_parts_that_do_not_fit_are_damage(finder, tmp_path, name):
    arrays = finder.to_arrays()
    write_artifact(tmp_path / "model", "heads", {}, arrays | {name: arrays[name][..., :-1]})
    with pytest.raises(DamagedError):
        SignalFinder.load(tmp_path / "model", CPU)


def test_a_tiny_corpus_trains_or_is_refused(corpus_of):
    tiny = SignalFinder.train(corpus_of(["green car"]), [], HeadSettings(), CPU, 0)
    assert np.isfinite(tiny.score_pairs(*PAIRS)).all()
    with pytest.raises(NpbracketError, match="larger"):
        SignalFinder.train(corpus_of(["car !"]), [], HeadSettings(), CPU, 0)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_scores_as_the_cpu_does(corpus_of, finder):
    on_gpu = SignalFinder.train(corpus_of(LINES[::-1]), [], SETTINGS, torch.device("cuda"), 0)
    np.testing.assert_allclose(on_gpu.score_pairs(*PAIRS), finder.score_pairs(*PAIRS), atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"ties": "up"},
        {"weights": {"luck": 1}},
        {"distance": float("nan")},
        {"classes": 257},
        {"dimensions": 0},
        {"min_words": 11},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(NpbracketError, match="heads"):
        HeadSettings(**options)


def test_typed_sentences_split_as_corpus_text():
    words = split_words(" Mr. Li's well-known café\ndoesn't open, sadly.")
    assert words == ["Mr.", "Li", "'s", "well-known", "café", "does", "n't", "open", "sadly"]
    for empty in ("", " ?! "):
        with pytest.raises(NpbracketError, match="no word"):
            split_words(empty)


def test_rendered_trees(tmp_path):
    words, heads = ("the", "dog", "saw", "me"), (1, 2, -1, 2)
    assert render_text(words, heads) == "saw\n  dog\n    the\n  me"
    path = tmp_path / "trees.conllu"
    path.write_text(f"{render_conllu(words, heads)}\n" * 2)
    assert [(s.words, s.heads) for s in read_sentences(path)] == [(words, heads)] * 2
