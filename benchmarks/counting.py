"""The cost of going from raw text to co-occurrence counts, with an empty cache."""

from pathlib import Path

from benchmarks.measuring import Cost, measure
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.space.building import SpaceSettings, count_rows
from npbracket.storage.cache import Cache


def open_corpus(path: Path, cache: Path, workers: Workers | None = None) -> Corpus:
    return Corpus(CorpusSettings(str(path)), Cache(cache), workers)


def measure_counting(path: Path, cache: Path, workers: Workers) -> tuple[Cost, int, int]:
    """The cost, and the numbers of words and of terms."""

    def count() -> Corpus:
        corpus = open_corpus(path, cache, workers)
        count_rows(corpus, SpaceSettings())
        return corpus

    cost, corpus = measure(count)
    return cost, corpus.vocabulary.token_count, len(corpus.vocabulary.terms)
