"""One system of `benchmarks.speed`. For each line of texts that it reads, it writes two times.

It uses only names that every release has.
"""

import json
import sys
import time
from collections.abc import Callable

_NOT_NEEDED_TO_PARSE = ["tagger", "attribute_ruler", "lemmatizer", "ner"]
_ONE_AT_A_TIME = 100


def load(library: str, model: str, device: str) -> Callable[[list[str]], object]:
    """Return the function that answers a list of texts."""
    if library == "spacy":
        import spacy

        nlp = spacy.load(model, exclude=_NOT_NEEDED_TO_PARSE)
        return lambda texts: [*nlp.pipe(texts)]
    from npbracket import Bracketer

    return Bracketer.load(model or None, device).bracket


def main() -> None:
    answer = load(*sys.argv[1:])
    print("loaded", flush=True)
    for texts in map(json.loads, sys.stdin):
        started = time.perf_counter()
        answer(texts)
        between, sample = time.perf_counter(), texts[:: 1 + len(texts) // _ONE_AT_A_TIME]
        for text in sample:
            answer([text])
        alone = (time.perf_counter() - between) / len(sample)
        print(json.dumps([between - started, alone]), flush=True)


if __name__ == "__main__":
    main()
