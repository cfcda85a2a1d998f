"""python -m benchmarks.bracketing_speed: the bundled model beside a spaCy parser."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import spacy

from npbracket import Bracketer, assets
from npbracket.datasets.labelled import read_phrases

_NOT_NEEDED_TO_PARSE = ["tagger", "attribute_ruler", "lemmatizer", "ner"]


def make_phrases(count: int) -> list[str]:
    """New combinations of the starter phrases' words, so that nothing gains from repeats."""
    words = np.array([phrase.words for phrase in read_phrases(assets.STARTER_PHRASES)])
    random = np.random.default_rng(0)
    columns = [random.choice(column, count).tolist() for column in words.T]
    return [" ".join(phrase) for phrase in zip(*columns, strict=True)]


def peak_megabytes(phrases: list[str]) -> float:
    """Of the npbracket command, reading the phrases from a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "phrases.txt")
        path.write_text("\n".join(phrases), encoding="utf-8")
        command = [Path(sys.executable).with_name("npbracket"), "bracket", "--input", path]
        process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    return peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spacy-model", default="en_core_web_sm", help="a name or a folder")
    parser.add_argument("--phrases", type=int, default=100_000)
    arguments = parser.parse_args()
    phrases = make_phrases(arguments.phrases)
    model, nlp = Bracketer.load(), spacy.load(arguments.spacy_model, exclude=_NOT_NEEDED_TO_PARSE)
    rivals = {
        "npbracket": lambda: [answer.tree for answer in model.bracket(phrases)],
        "spaCy": lambda: [doc[0].head.i for doc in nlp.pipe(phrases, batch_size=1000)],
    }
    for name, run in rivals.items():
        started = time.perf_counter()
        run()
        print(f"{name}: {len(phrases) / (time.perf_counter() - started):,.0f} phrases a second")
    for count in (len(phrases), 10 * len(phrases)):
        print(f"Peak memory on {count:,} phrases: {peak_megabytes(make_phrases(count)):,.0f} MB")


if __name__ == "__main__":
    main()
