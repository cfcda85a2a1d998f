import random
from collections import Counter

import numpy as np
import pytest

import npbracket as nb
from npbracket.common.cache import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.space.observed import observe
from npbracket.space.phrase_contexts import count_phrase_contexts

# The planted corpus keeps the words of drinks, banks and rivers apart.
USES = {
    "The milk bread is in coffee and sugar.": 6,
    "The sugar bread is in debt and credit.": 3,
    "Sugar breads are on a loan.": 1,
    "A sugar-bread is in the budget.": 1,
    "The bird of the lake is in a forest.": 5,
    "The zzyzx fish is in the river.": 5,
    "The tea bird is in the river.": 4,
    "It is tea. Bird and river.": 1,
}


def corpus_in(folder, lines, **options):
    (folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    settings = CorpusSettings(str(folder / "text.txt"), **options)
    return Corpus(settings, Cache(folder / "cache"), Workers(processes=1))


@pytest.fixture(scope="module")
def model(tiny_space, tiny_cache):
    return nb.fit_composition(tiny_space, "add", cache_dir=tiny_cache.root)


@pytest.fixture(scope="module")
def own_corpus(tmp_path_factory):
    return corpus_in(tmp_path_factory.mktemp("own"), Counter(USES).elements())


def test_context_counts_match_a_plain_loop(tmp_path):
    chance, keys = random.Random(0), {"oil": "oil-n", "gas": "gas-n", "tea": "tea-n", "of": "of"}
    sentences = [chance.choices([*keys], k=chance.randint(1, 7)) for _ in range(300)]
    corpus = corpus_in(tmp_path, map(" ".join, sentences), shard_characters=1000)
    phrases = [["oil"], ["oil", "oil"], ["oil", "of", "tea"], ["oil", "of"], ["oil", "oil"]]
    contexts = ["tea", "oil"]
    found = count_phrase_contexts(
        corpus, [[keys[word] for word in p] for p in phrases], [keys[word] for word in contexts]
    )
    for row, phrase in enumerate(phrases):
        rests = [
            words[:start] + words[start + len(phrase) :]
            for words in sentences
            for start in range(len(words))
            if words[start : start + len(phrase)] == phrase
        ]
        assert found.occurrences[row] == len(rests) > 0
        expected = [sum(rest.count(word) for rest in rests) for word in contexts]
        assert found.counts.toarray()[row].tolist() == expected


def test_estimates_agree_with_the_vectors_that_the_space_observed(tiny_space, tiny_corpus):
    phrases = [[tiny_space.keys[row][:-2] for row in pair] for pair in tiny_space.phrases.tolist()]
    estimated = observe(tiny_space, tiny_corpus, phrases).vectors.numpy()
    own = tiny_space.phrase_vectors.numpy()
    assert np.mean((estimated * own).sum(1) / np.linalg.norm(own, axis=1)) > 0.9


def test_a_planted_idiom_scores_low_in_all_its_spellings(model, own_corpus):
    asked = ["milk bread", "Sugar bread", "bird of the lake", "zzyzx fish"]
    literal, idiom, longer, unknown = nb.score_compositionality(model, asked, own_corpus)
    assert min(literal.cosine, longer.cosine, unknown.cosine) > 0.8 > 0.2 > idiom.cosine
    assert [score.occurrences for score in (literal, idiom, longer)] == [6, 5, 5]
    assert idiom.cosine == pytest.approx(model.compose("sugar bread") @ idiom.observed, abs=1e-6)


def test_what_cannot_be_scored_is_named(model, own_corpus):
    asked = ["tea bird", "oil cafe", "milk", "of the", None, "milk " * 13]
    scores = nb.score_compositionality(model, asked, own_corpus)
    assert {score.cosine for score in scores} == {None}
    assert [score.problem for score in scores] == [
        "too rare: seen 4 of the 5 times needed",
        "too rare: seen 0 of the 5 times needed",
        *["fewer than two content words"] * 3,
        "too long: the limit is 12 words",
    ]
    assert nb.score_compositionality(model, "tea bird", own_corpus, min_count=4)[0].cosine > 0


def test_without_a_corpus_only_the_spaces_own_phrases_are_scored(model, tiny_space):
    text = " ".join(tiny_space.keys[row][:-2] for row in tiny_space.phrases[3])
    held, lacking = nb.score_compositionality(model, [text, "oil cafe"])
    own = tiny_space.phrase_vectors[3].numpy()
    assert held.cosine == pytest.approx(model.compose(text) @ own / np.linalg.norm(own), abs=1e-6)
    assert "give a corpus" in lacking.problem
