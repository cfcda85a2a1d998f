from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from npbracket.corpus.cooccurrence import plan_blocks
from npbracket.corpus.patterns import MAX_TERMS, PatternCounts, pack_ids
from npbracket.corpus.spills import merge_tallies, spill_tally
from npbracket.corpus.workers import Workers


class TinyWorkers(Workers):
    """Tables far smaller than any budget gives, so that a small corpus needs many."""

    table_bytes = 4000


@pytest.fixture
def sentences(tagged_sentences):
    return [[term for _, term in tokens] for tokens in tagged_sentences]


def test_vocabulary_matches_a_plain_count(open_corpus, random_text, sentences):
    vocabulary = open_corpus(random_text, min_count=3, shard_characters=1000).vocabulary
    counted = Counter(term for terms in sentences for term in terms if term)
    expected = sorted((-count, term) for term, count in counted.items() if count >= 3)
    assert len(expected) < len(counted)
    assert list(zip(-vocabulary.counts, vocabulary.terms, strict=True)) == expected
    assert vocabulary.token_count == sum(word != "," for word in random_text.split())


@pytest.mark.parametrize("least", [1, 3])
def test_adjacent_pairs_match_a_plain_count(open_corpus, random_text, sentences, least):
    corpus = open_corpus(random_text, min_count=3, min_pattern_count=least, shard_characters=1000)
    ids, adjacent = corpus.vocabulary.ids, corpus.patterns([])["adjacent"]
    expected = Counter(
        (ids[a], ids[b]) for terms in sentences for a, b in pairwise(terms) if {a, b} <= ids.keys()
    )
    found = dict(zip(zip(*adjacent.pairs(), strict=True), adjacent.counts, strict=True))
    assert found == {pair: count for pair, count in expected.items() if count >= least}


@pytest.mark.parametrize(("word_count", "context_count"), [(50, 10), (50, 50), (100, 300)])
def test_contexts_match_a_plain_count(
    open_corpus, random_text, sentences, word_count, context_count
):
    corpus = open_corpus(random_text, TinyWorkers(processes=1), shard_characters=4000)
    terms, phrases = corpus.vocabulary.terms[:word_count], [(3, 1), (0, 0), (2, 14), (49, 48)]
    rows = [(term,) for term in terms] + [(terms[a], terms[b]) for a, b in phrases]
    expected = np.zeros((len(rows), context_count), int)
    for sentence in sentences:
        for start in range(len(sentence)):
            for stop in range(start + 1, min(start + 2, len(sentence)) + 1):
                if (row := tuple(sentence[start:stop])) in rows:
                    for context in sentence[:start] + sentence[stop:]:
                        if context in terms[:context_count]:
                            expected[rows.index(row), terms.index(context)] += 1
    blocks = corpus.cooccurrences(word_count, np.array(phrases), np.ones(4, int), context_count)
    assert np.array_equal(np.vstack([block.toarray() for block in blocks()]), expected)
    assert expected[word_count:].any()


def test_contexts_without_phrases_or_company(open_corpus):
    corpus = open_corpus("oil\nthe\nfish\n")
    (block,) = corpus.cooccurrences(2, np.zeros((0, 2), int), np.zeros(0, int), 2)()
    assert (block.shape, block.nnz) == ((2, 2), 0)


@pytest.mark.parametrize(
    ("workers", "shard_characters"),
    [
        (Workers(processes=1), 1000),
        (Workers(processes=1, memory_mb=1), 2345),
        (TinyWorkers(processes=1), 5000),
        (Workers(processes=2), 5000),
    ],
)
def test_counts_depend_on_no_size_or_budget(
    open_corpus, all_counts, random_text, workers, shard_characters
):
    corpus = open_corpus(random_text, workers, min_count=3, shard_characters=shard_characters)
    assert len(list(corpus.shards())) > 3
    assert all_counts(corpus) == all_counts(open_corpus(random_text, min_count=3))


@pytest.mark.parametrize("make_key", [int, lambda number: f"{'aéz𝒳'[number % 4]}{number}"])
def test_merging_prunes_only_totals(tmp_path, make_key):
    random, expected = np.random.default_rng(0), Counter()
    paths = [tmp_path / str(number) for number in range(6)]
    for path in paths:
        keys = sorted(make_key(number) for number in random.choice(300, 100, replace=False))
        counts = random.integers(1, 250, len(keys))  # each fits a byte, and their sums do not
        expected.update(dict(zip(keys, counts.tolist(), strict=True)))
        spill_tally(path, pa.array(keys), counts)
    keys, totals = merge_tallies(paths, 260, TinyWorkers(processes=1))
    kept = sorted(entry for entry in expected.items() if entry[1] >= 260)
    assert list(zip(keys, totals, strict=True)) == kept


def test_blocks_cover_the_rows_within_the_budget():
    blocks = plan_blocks(10**8 // np.arange(1, 1001), context_count=100, table_bytes=40_000)
    assert [row for block in blocks for row in block] == list(range(1000))
    assert max(map(len, blocks)) == 100
    assert len(blocks[0]) == 1


def test_pattern_counts_survive_saving_and_know_nothing_else():
    first, second = np.array([0, 5, MAX_TERMS - 1]), np.array([1, 5, MAX_TERMS - 1])
    saved = PatternCounts(pack_ids(first, second), np.array([1, 2**40, 300])).to_arrays()
    counts = PatternCounts.from_arrays(saved)
    assert counts(first, second).tolist() == [1, 2**40, 300]
    assert counts(np.array([0, -1, 5]), np.array([2, 5, -1])).tolist() == [0, 0, 0]
