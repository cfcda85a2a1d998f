from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from npbracket.common.tensors import CPU
from npbracket.heads.lsa import GLOBAL, LOCAL, NO_BIGRAM, PairVectors, build_lsa, count_contexts
from npbracket.heads.settings import HeadSettings
from npbracket.heads.text import BOUNDARY, FIRST_WORD, FormStream
from npbracket.space.sparse_matrix import SparseMatrix
from npbracket.space.weighting import log_entropy

WORDS = ["red", "car", "the", "old", "dog", "ran", "saw", "big"]
RANDOM = np.random.default_rng(0)
SENTENCES = [RANDOM.choice(WORDS, RANDOM.integers(1, 7)).tolist() for _ in range(200)]


@pytest.fixture
def text(corpus_of):
    corpus = corpus_of(map(" ".join, SENTENCES[:190]), shard_characters=1000)
    assert len(list(corpus.shards())) > 1
    return FormStream(corpus, [*SENTENCES[190:], ["zebra"]], 100)


def test_text_is_lower_case_forms_without_punctuation(corpus_of):
    corpus = corpus_of(["The cars, the 1,200 cars!", "...", "Vans rose 3%"])
    text = FormStream(corpus, [["-LRB-", "Café", "-RRB-"], []], 3)
    names = [[text.forms.names[n] if n else "|" for n in ids] for ids in text.blocks("")]
    assert list(map(" ".join, names)) == [
        "| the cars the 0 cars | <rare> <rare> 0 <rare> |",
        "| cafe |",
    ]


def test_forms_of_one_frequency_stand_in_the_order_of_their_first_use(corpus_of):
    text = FormStream(corpus_of(["Prices (mostly) rose, though rents fell."]), [], 100)
    assert text.forms.names[FIRST_WORD:] == ["prices", "mostly", "rose", "though", "rents", "fell"]


def test_log_entropy_by_hand():
    counts = sparse.csr_array([[3, 0, 0, 0], [1, 1, 0, 0], [2, 2, 2, 2], [0, 0, 0, 0]])
    expected = [[np.log(4), 0, 0, 0], [np.log(2) / 2, np.log(2) / 2, 0, 0], [0] * 4, [0] * 4]
    weighted = log_entropy(SparseMatrix.from_scipy(counts, CPU)).to_dense()
    np.testing.assert_allclose(weighted, expected, atol=1e-6)


@pytest.mark.parametrize(("context", "per_document"), [(LOCAL, 1), (GLOBAL, 1), (GLOBAL, 3)])
def test_counts_match_a_plain_loop(text, context, per_document):
    size, (red, car) = len(text.forms), text.forms.ids(["red", "car"])
    expected = Counter()
    for number, sentence in enumerate([*SENTENCES, ["zebra"]]):
        ids = [BOUNDARY, *text.forms.ids(sentence), BOUNDARY]
        for n in range(1, len(ids) - 1):
            for row, end in [(ids[n], n + 1)] + [(size, n + 2)] * (ids[n : n + 2] == [red, car]):
                columns = (
                    [ids[n - 1], size + ids[end]] if context == LOCAL else [number // per_document]
                )
                expected.update((row, column) for column in columns)
    counts = count_contexts(text, context, np.array([red * size + car]), 201 // per_document)
    assert dict(counts.todok().items()) == expected


@pytest.mark.parametrize("context", [LOCAL, GLOBAL])
def test_vectors_match_a_dense_svd_that_asked_pairs_do_not_shape(text, context):
    pairs = (WORDS, WORDS[::-1])
    space = build_lsa(text, context, pairs, HeadSettings(dimensions=4, bigrams=5), CPU, 0)
    assert space.is_common.sum() == 5 < len(space.bigram_keys)
    counts = count_contexts(text, context, space.bigram_keys, 1000)
    weighted = log_entropy(SparseMatrix.from_scipy(counts, CPU)).to_dense().numpy()
    fitted = weighted[np.append([True] * len(space.forms), space.is_common)]
    expected = weighted @ np.linalg.svd(fitted)[2][:4].T
    actual = np.concatenate([space.word_vectors, space.bigram_vectors])
    np.testing.assert_allclose(np.abs(actual), np.abs(expected), atol=2e-3)


def test_margins_match_cosines_taken_one_at_a_time(text):
    pairs = (["red", "the", "zebra", "red"], ["car", "dog", "ran", "car"])
    space = build_lsa(text, LOCAL, pairs, HeadSettings(dimensions=6), CPU, 0)
    vectors, words = PairVectors(space, *pairs), space.word_vectors.numpy()
    assert vectors.are_seen.tolist() == [True, True, False, True]
    endocentric, exocentric = (vectors.margins(vectors.ordered(), e) for e in (True, False))
    ids = [space.forms.ids(side) for side in pairs]
    for n, (a, b, row) in enumerate(zip(*ids, space.bigram_rows(*ids), strict=True)):
        whole = words[a] + words[b] if row == NO_BIGRAM else space.bigram_vectors[row].numpy()
        to_whole = cosine_similarity([whole], words)[0]
        other = max(set(range(FIRST_WORD, len(words))) - {a, b}, key=to_whole.__getitem__)
        to_other = cosine_similarity(words)[other]
        assert endocentric[n] == pytest.approx(to_whole[a] - to_whole[b], abs=1e-5)
        assert exocentric[n] == pytest.approx(to_other[a] - to_other[b], abs=1e-5)

    lengths = np.linalg.norm(words, axis=1)
    is_longer = lengths[ids[0]] > lengths[ids[1]]
    assert ((vectors.margins(vectors.unordered(), True) > 0) == is_longer).all()
    np.testing.assert_allclose(vectors.margins(vectors.unit_sum(), True), 0, atol=1e-6)
