"""The time to build a skip-gram or an encoder space from raw text, with an empty cache."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.counting import open_corpus
from benchmarks.measuring import describe_machine, measure
from npbracket.common.tensors import resolve_device
from npbracket.space.settings import ENCODER, SGNS, SpaceSettings
from npbracket.space.space import Space


@contextmanager
def timing_gensim() -> Iterator[list[float]]:
    """Collect the seconds that each call of gensim's training takes."""
    from gensim.models import Word2Vec

    train, seconds = Word2Vec.train, []

    def timed(*arguments: Any, **options: Any) -> None:
        started = time.perf_counter()
        train(*arguments, **options)
        seconds.append(time.perf_counter() - started)

    with patch.object(Word2Vec, "train", timed):
        yield seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=[SGNS, ENCODER])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", type=resolve_device, default="cpu")
    arguments = parser.parse_args()
    settings, device = SpaceSettings(kind=arguments.kind), arguments.device
    with tempfile.TemporaryDirectory() as cache, timing_gensim() as trainings:
        corpus = open_corpus(arguments.corpus, Path(cache))
        cost, space = measure(lambda: Space.from_corpus(corpus, settings, device), device)
    print(describe_machine(device))
    print(f"{space} from {space.vocabulary.token_count:,} words")
    print(f"{cost.seconds:.1f} s and {cost.megabytes:,.0f} MB")
    for seconds in trainings:
        print(f"{cost.seconds / seconds:.2f} times gensim's training, which took {seconds:.1f} s")


if __name__ == "__main__":
    main()
