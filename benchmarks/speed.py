"""Time a model on a treebank's phrases, in bulk and one at a time, beside spaCy's parsers.

python -m benchmarks.speed TREEBANK [en_core_web_sm ...] [--model large] [--device cuda]
"""

import argparse
import time
from collections.abc import Callable

from benchmarks.measuring import describe_machine
from npbracket import Bracketer, read_phrases
from npbracket.language.phrase import BASE, PREPOSITION

_NOT_NEEDED_TO_PARSE = ["tagger", "attribute_ruler", "lemmatizer", "ner"]
_ONE_AT_A_TIME = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("pipelines", nargs="*")
    parser.add_argument("--model")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--copies", type=int, default=1, help="of the phrases, to fill a GPU")
    arguments = parser.parse_args()
    phrases = read_phrases(arguments.treebank, phrases="all")
    texts = [p.text for p in phrases if p.kinds & {BASE, PREPOSITION}] * arguments.copies
    model = Bracketer.load(arguments.model, arguments.device)
    print(describe_machine(model.space.device))
    print(f"npbracket: {len(texts) / _seconds(lambda: model.bracket(texts)):,.0f} phrases a second")
    alone = _seconds(lambda: [model.bracket([text]) for text in texts[:_ONE_AT_A_TIME]])
    print(f"npbracket, one phrase: {1000 * alone / _ONE_AT_A_TIME:.2f} ms")
    for name in arguments.pipelines:
        print(f"{name}: {len(texts) / _parser_seconds(name, texts):,.0f} phrases a second")


def _parser_seconds(name: str, texts: list[str]) -> float:
    import spacy

    nlp = spacy.load(name, exclude=_NOT_NEEDED_TO_PARSE)
    return _seconds(lambda: [*nlp.pipe(texts)])


def _seconds(run: Callable[[], object]) -> float:
    """Return the best of three times, so that neither side is charged for warming up."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    main()
