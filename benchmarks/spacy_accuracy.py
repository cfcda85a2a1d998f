"""python -m benchmarks.spacy_accuracy MODEL DATASET...: a spaCy parser as a bracketer."""

import argparse
from pathlib import Path

import numpy as np
import spacy
from spacy.tokens import Doc

from npbracket.datasets.phrases import read_phrases
from npbracket.language.tree import LEFT

_CARRIER = ["They", "discussed", "the"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name or a folder")
    parser.add_argument("datasets", type=Path, nargs="+", help="of three-word phrases")
    arguments = parser.parse_args()
    nlp, first = spacy.load(arguments.model, exclude=["ner"]), len(_CARRIER)
    for path in arguments.datasets:
        phrases = read_phrases(path)
        docs = nlp.pipe(Doc(nlp.vocab, [*_CARRIER, *phrase.words, "."]) for phrase in phrases)
        is_left = np.array([doc[first].head.i == first + 1 for doc in docs])
        print(f"{path.stem}: {np.mean(is_left == [phrase.tree == LEFT for phrase in phrases]):.3f}")


if __name__ == "__main__":
    main()
