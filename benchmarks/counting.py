"""Time the way from raw text to co-occurrence counts, with an empty cache, beside scikit-learn.

python -m benchmarks.counting --corpus DIR
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import peers
from benchmarks.measuring import Cost, describe_machine, in_fresh_process, measure
from npbracket.common.cache import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.space.counted import count_rows
from npbracket.space.settings import SpaceSettings


def open_corpus(path: Path, cache: Path, workers: Workers | None = None) -> Corpus:
    return Corpus(CorpusSettings(str(path)), Cache(cache), workers)


def measure_counting(path: Path, cache: Path, workers: Workers) -> tuple[Cost, int, int]:
    """Return the cost of counting a corpus, and its numbers of words and of terms."""

    def count() -> Corpus:
        corpus = open_corpus(path, cache, workers)
        count_rows(corpus, SpaceSettings())
        return corpus

    cost, corpus = measure(count)
    return cost, corpus.vocabulary.token_count, len(corpus.vocabulary.terms)


def time_peer(corpus: Path) -> Cost:
    space = SpaceSettings()
    return measure(lambda: peers.count_cooccurrences(corpus, space.words, space.contexts))[0]


def compare_with_peer(corpus: Path, scratch: Path) -> None:
    cost, words, _ = in_fresh_process(measure_counting, corpus, scratch / "cache", Workers())
    peer = in_fresh_process(time_peer, corpus)
    print(f"| {words:,} words to co-occurrence counts | Seconds | Peak MB |\n|---|---:|---:|")
    print(f"| npbracket | {cost.seconds:.1f} | {cost.megabytes:,.0f} |")
    print(f"| `CountVectorizer`, XᵀX | {peer.seconds:.1f} | {peer.megabytes:,.0f} |")
    print(f"\nnpbracket is {peer.seconds / cost.seconds:.1f} times as fast.\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=Path, required=True, help="raw text")
    corpus = parser.parse_args().corpus
    print(f"{describe_machine()}; {Workers().count} workers\n")
    with tempfile.TemporaryDirectory() as scratch:
        compare_with_peer(corpus, Path(scratch))


if __name__ == "__main__":
    main()
