"""Fit the weights of the content-head signals to a treebank, and print them for settings.py.

python -m benchmarks.head_weights --treebank DATA/treebanks/ewt \\
    --corpus DATA/corpus DATA/corpus/beige-book.txt.xz
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from npbracket.common.cache import Cache
from npbracket.common.reading import list_files, read_lines
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.heads.finder import SignalFinder
from npbracket.heads.settings import CONTENT, CONTENT_WEIGHTS, HeadSettings

# How much each group of pairs counts. The last two stand for pairs that people type.
_GROUPS = {"short sentences": 1.0, "verb and object": 0.7, "modifier and noun": 0.5}
_OTHER_CORPORA = 0.25  # they keep the weights fit for smaller corpora than the first
_NOISE = 0.25  # caps the loss of a pair, since two words often cannot settle their head
_FORM, _LEMMA, _TAG, _HEAD, _RELATION = 1, 2, 3, 6, 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treebank", type=Path, required=True, help="CoNLL-U, with lemmas")
    parser.add_argument("--corpus", nargs="+", required=True)
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    firsts, seconds, labels, groups = zip(*gold_pairs(arguments.treebank), strict=True)
    corpora = [
        Corpus(CorpusSettings(path), Cache(arguments.cache_dir)) for path in arguments.corpus
    ]
    finders = [SignalFinder.train(c, [], HeadSettings(convention=CONTENT)) for c in corpora]
    # Each pair's signals are turned so that a positive score is a right answer.
    signs = np.where(labels, 1, -1)[:, None]
    signals = np.array([finder.score_signals(firsts, seconds) * signs for finder in finders])
    importance = np.outer([1] + [_OTHER_CORPORA] * len(corpora[1:]), [_GROUPS[g] for g in groups])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = expit(signals @ weights)
        slopes = importance * chances * (1 - chances) / (chances + _NOISE)
        value = weights @ weights / 2 - (importance * np.log(chances + _NOISE)).sum()
        return value, weights - np.tensordot(slopes, signals)

    weights = minimize(loss, np.zeros(len(CONTENT_WEIGHTS)), jac=True, method="L-BFGS-B").x.round(2)
    for name, weight in zip(CONTENT_WEIGHTS, weights, strict=True):
        print(f'    "{name}": {weight},')
    for path, is_right in zip(arguments.corpus, signals @ weights > 0, strict=True):
        print(path, *(f"{g}: {is_right[np.array(groups) == g].mean():.1%}." for g in _GROUPS))


def gold_pairs(treebank: Path) -> Iterator[tuple[str, str, bool, str]]:
    """Yield the two words of an arc in sentence order, whether the first is head, and its group."""
    for rows in _sentences(treebank):
        is_short = sum(row[_TAG] != "PUNCT" for row in rows) <= HeadSettings.max_words
        for position, row in enumerate(rows):
            head = rows[place := int(row[_HEAD]) - 1]
            if place < 0 or "PUNCT" in (row[_TAG], head[_TAG]):
                continue
            if is_short:
                first, second = (rows[n][_FORM] for n in sorted((position, place)))
                yield first, second, place < position, "short sentences"
            is_object = (row[_RELATION], row[_TAG]) == ("obj", "NOUN") and place < position
            if is_object and head[_LEMMA] != "have":
                yield head[_LEMMA], row[_LEMMA], True, "verb and object"
            is_modifier = row[_RELATION] in ("amod", "compound") and place == position + 1
            if is_modifier and head[_TAG] == "NOUN":
                yield row[_FORM].lower(), head[_LEMMA], False, "modifier and noun"


def _sentences(treebank: Path) -> Iterator[list[list[str]]]:
    for path in list_files(treebank):
        for block in "\n".join(line for _, line in read_lines(path)).split("\n\n"):
            rows = (line.split("\t") for line in block.splitlines())
            yield [row for row in rows if row[0].isdigit()]


if __name__ == "__main__":
    main()
