import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy import optimize

from npbracket.common.cache import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.errors import NpbracketError
from npbracket.language.tagger import term_of
from npbracket.space import building, counted, nmf
from npbracket.space.settings import SpaceSettings
from npbracket.space.space import Space

TOPICS = [
    ["crude", "foreign", "oil", "gas", "price", "market", "bank", "sector"],
    ["chronic", "severe", "blood", "pressure", "medicine", "doctor", "heart", "disease"],
]
SETTINGS = SpaceSettings(nouns=9, adjectives=3, contexts=14, phrases=25, dimensions=4)


@pytest.fixture(scope="module")
def sentences():
    chance = random.Random(0)
    return [chance.choices(chance.choice(TOPICS), k=5) for _ in range(900)]


def open_corpus(folder, sentences):
    (path := folder / "corpus.txt").write_text("\n".join(map(" ".join, sentences)))
    return Corpus(CorpusSettings(str(path)), Cache(folder / "cache"), Workers(processes=1))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, sentences):
    return open_corpus(tmp_path_factory.mktemp("corpus"), sentences)


def all_rows(space):
    return torch.cat([space.vectors, space.phrase_vectors]).cpu().numpy()


def test_targets_and_phrases_are_the_commonest_of_their_kind(corpus, sentences):
    space = Space.from_corpus(corpus, SETTINGS)
    nouns, adjectives = ([key for key in space.keys if key[-1] == tag] for tag in "nj")
    targets = {*nouns[:9], *adjectives[:3]}
    assert {space.keys[row] for row in space.targets} == targets
    assert len(space.keys) == 16
    pairs = Counter(pair for words in sentences for pair in pairwise(map(term_of, words)))
    eligible = [n for (a, b), n in pairs.most_common() if a in targets and b in nouns[:9]]
    assert [pairs[space.keys[a], space.keys[b]] for a, b in space.phrases] == eligible[:25]


def test_unreduced_vectors_are_the_ppmi_of_a_plain_count(corpus, sentences):
    space = Space.from_corpus(corpus, replace(SETTINGS, reduction="none"))
    rows = [(row,) for row in range(16)] + [tuple(pair) for pair in space.phrases.tolist()]
    counts = np.zeros((len(rows), 16))
    for words in sentences:
        ids = [space.keys.index(term_of(word)) for word in words]
        for span in [slice(i, i + size) for size in (1, 2) for i in range(6 - size)]:
            if tuple(ids[span]) in rows:
                np.add.at(
                    counts[rows.index(tuple(ids[span]))], ids[: span.start] + ids[span.stop :], 1
                )
    counts = counts[:, :14]
    columns = counts[space.targets].sum(0)
    ratios = counts * columns.sum() / counts.sum(1, keepdims=True) / columns
    np.testing.assert_allclose(all_rows(space), np.log(ratios.clip(min=1)), atol=1e-5)


def test_words_and_phrases_are_projected_onto_one_basis(corpus):
    rows = counted.count_rows(corpus, SETTINGS)
    basis = nmf.fit_basis(counted.weighted_targets(rows, "ppmi", torch.device("cpu"))[0], 2)
    unreduced = all_rows(Space.from_corpus(corpus, replace(SETTINGS, reduction="none")))
    expected = [optimize.nnls(basis.T.numpy(), row)[0] for row in unreduced]
    found = all_rows(Space.from_corpus(corpus, replace(SETTINGS, dimensions=2)))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_full_svd_keeps_the_targets_angles(corpus):
    unreduced = Space.from_corpus(corpus, replace(SETTINGS, reduction="none"))
    rotated = Space.from_corpus(corpus, replace(SETTINGS, reduction="svd", dimensions=300))
    before, after = (space.vectors[space.targets] for space in (unreduced, rotated))
    assert rotated.dimensions == 12
    np.testing.assert_allclose(after @ after.T, before @ before.T, atol=1e-4)


@pytest.mark.parametrize("reduction", ["nmf", "svd", "none"])
@pytest.mark.parametrize("weighting", ["ppmi", "plmi", "log", "raw"])
def test_every_word_is_nearest_to_its_own_topic(corpus, reduction, weighting):
    space = Space.from_corpus(corpus, replace(SETTINGS, reduction=reduction, weighting=weighting))
    topics = np.array([key[:-2] in TOPICS[0] for key in space.keys])
    assert (topics[space.nearest(space.table[:16], 3)[1]] == topics[:, None]).all()


def test_a_space_is_built_once_whatever_patterns_are_asked_for(corpus, monkeypatch):
    first = Space.from_corpus(corpus, SETTINGS)
    monkeypatch.delattr(building, "reduce_counts")
    second = Space.from_corpus(corpus, SETTINGS, patterns=["gapped"])
    assert second.vector_fingerprint == first.vector_fingerprint
    assert second.fingerprint != first.fingerprint  # which covers the counts too
    assert set(second.patterns) == {"adjacent", "gapped"}


def test_a_space_may_have_no_phrases(corpus):
    space = Space.from_corpus(corpus, replace(SETTINGS, min_phrase_count=10_000))
    assert space.phrase_vectors.shape == (0, 4)


def test_a_corpus_without_nouns_is_refused(tmp_path):
    with pytest.raises(NpbracketError, match="only 0 nouns"):
        Space.from_corpus(open_corpus(tmp_path, [["the", "oil"]]), SETTINGS)


@pytest.mark.parametrize(
    "setting", [{"weighting": "idf"}, {"reduction": "pca"}, {"nouns": 0}, {"phrases": -1}]
)
def test_impossible_settings_are_named(setting):
    with pytest.raises(NpbracketError, match=f"space.{next(iter(setting))}"):
        SpaceSettings(**setting)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("reduction", ["nmf", "svd", "none"])
def test_cuda_builds_the_cpus_space(corpus, tmp_path, sentences, reduction):
    settings = replace(SETTINGS, reduction=reduction, dimensions=2)
    on_cuda = Space.from_corpus(open_corpus(tmp_path, sentences), settings, torch.device("cuda"))
    np.testing.assert_allclose(
        all_rows(on_cuda), all_rows(Space.from_corpus(corpus, settings)), atol=1e-3
    )
