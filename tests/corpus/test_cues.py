from collections import Counter

import pyarrow as pa
import pytest

from npbracket.corpus.cues import FINDERS, SpacedTokens
from npbracket.language.tagger import lemma_of

# Each text has a line or two that must count, and then near misses.
CASES = {
    "adjacent": ("crude oil sector\noil, gas\noil of gas", ["crude oil", "oil sector"]),
    "gapped": ("crude oil sector\noil of gas\noil gas crude", ["crude sector"]),
    "whole": ("of crude oil.\nphone company\ncrude oil sector", ["crude oil", "phone company"]),
    "capitalised": ("Crude Oil sector\nPhone company", ["crude oil"]),
    "hyphenated": ("Crude-oil, crude-oils\ncrude oil\ncrude-oil-gas\ngas", ["crude oil"] * 2),
    "coordinated": ("oil and gas\nphone or the bank\noil but gas", ["oil gas", "phone bank"]),
    "paraphrased": (
        "sector of crude oil\nphone in the bank\nlarge for oil\ngas of crude",
        ["oil sector", "bank phone"],
    ),
}


def found_by(name, corpus):
    terms = corpus.vocabulary.terms
    (shard,) = corpus.shards()
    rows = zip(*FINDERS[name](SpacedTokens(shard, pa.array(terms, pa.string()))), strict=True)
    return Counter(" ".join(lemma_of(terms[i]) for i in row) for row in rows if min(row) >= 0)


@pytest.mark.parametrize("name", FINDERS)
def test_each_cue_finds_its_pattern_and_nothing_else(open_corpus, name):
    text, expected = CASES[name]
    corpus = open_corpus(text)
    assert found_by(name, corpus) == Counter(expected)
    assert corpus.patterns([name])[name].counts.sum() == len(expected)


@pytest.mark.parametrize("text", ["of\nsector\nof\ncrude\noil\n's\nGas\nAnd\nthe", "of", "."])
def test_no_cue_crosses_a_sentence_or_runs_off_a_shard(open_corpus, text):
    assert not any(len(counts.keys) for counts in open_corpus(text).patterns(FINDERS).values())
