import itertools
import random

import numpy as np
import pytest

from npbracket.common.cache import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import FINDERS
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers

NOUNS = "oil sector phone company blood pressure medicine fish home market price bank".split()  # noqa: SIM905
ADJECTIVES = ["crude", "local", "large", "central"]
OTHERS = ["the", "of", "and", "in", ",", "2024"]


@pytest.fixture
def open_corpus(tmp_path):
    """A corpus of some text or at a path: in one process, with a new cache unless one is named."""
    numbers = itertools.count()

    def opened(source, workers=None, cache=None, min_count=1, **settings):
        number = next(numbers)
        if isinstance(source, str | bytes):
            content, source = source, tmp_path / f"text-{number}.txt"
            source.write_bytes(content.encode() if isinstance(content, str) else content)
        return Corpus(
            CorpusSettings(str(source), min_count=min_count, **settings),
            Cache(tmp_path / (cache or f"cache-{number}")),
            workers or Workers(processes=1),
        )

    return opened


@pytest.fixture
def sentences_of():
    """A corpus as it reads back: sentences, with a space between tokens."""

    def read(corpus, field="forms"):
        sentences = []
        for shard in corpus.shards():
            tokens = getattr(shard, field).take(shard.tokens).to_pylist()
            for start, stop in itertools.pairwise([*shard.sentence_starts, len(tokens)]):
                sentences.append(" ".join(token or "_" for token in tokens[start:stop]))
        return sentences

    return read


@pytest.fixture(scope="session")
def tagged_sentences():
    """Lists of (word, term), with a tail of rare nouns. Function words have no term."""
    chance = random.Random(0)
    common = [(w, f"{w}-n") for w in NOUNS] + [(w, f"{w}-j") for w in ADJECTIVES]
    common += [(word, None) for word in OTHERS]
    rare = [(f"zq{a}{b}x", f"zq{a}{b}x-n") for a in "abcdefghijkl" for b in "abcdefghijkl"]
    return [
        [chance.choice(common if chance.random() < 0.85 else rare) for _ in range(length)]
        for length in chance.choices(range(1, 16), k=450)
    ]


@pytest.fixture
def random_text(tagged_sentences):
    return "".join(" ".join(word for word, _ in tokens) + "\n" for tokens in tagged_sentences)


@pytest.fixture
def all_counts():
    """Everything that a corpus counts, as plain values that can be compared."""

    def count(corpus):
        patterns = corpus.patterns(FINDERS)
        frequent = patterns["adjacent"].where(patterns["adjacent"].counts >= 4)
        phrases = np.stack(frequent.pairs(), axis=1)
        phrases, frequencies = (a[(phrases < 60).all(1)] for a in (phrases, frequent.counts))
        blocks = corpus.cooccurrences(60, phrases, frequencies, 40)
        return {
            "words": corpus.vocabulary.token_count,
            "terms": (corpus.vocabulary.terms, corpus.vocabulary.counts.tolist()),
            "contexts": [row for block in blocks() for row in block.toarray().tolist()],
            **{name: (p.keys.tolist(), p.counts.tolist()) for name, p in patterns.items()},
        }

    return count
