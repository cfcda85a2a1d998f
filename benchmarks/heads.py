"""How often the bundled models name the head of what people type.

python -m benchmarks.heads --treebank DATA/treebanks/gum \\
    --pairs DATA/judgements/mitchell-lapata-2010.tsv
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from npbracket import HeadFinder
from npbracket.bracketing.head_finder import BRACKETER
from npbracket.datasets.judgements import read_rated_pairs
from npbracket.datasets.phrases import read_phrases
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.scoring import last_word_before_a_preposition


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treebank", type=Path, required=True)
    parser.add_argument("--pairs", type=Path, required=True, help="Mitchell and Lapata's phrases")
    arguments, finder = parser.parse_args(), HeadFinder.load()
    print(format_table([_phrases(finder, arguments.treebank), *_pairs(finder, arguments.pairs)]))


def _phrases(finder: HeadFinder, treebank: Path) -> Row:
    """Score the head word of each of a treebank's noun phrases, whichever model answers."""
    phrases = [
        phrase for phrase in read_phrases(treebank, phrases="all") if phrase.head is not None
    ]
    trees = finder.parse_all([phrase.words for phrase in phrases])
    answers = finder.find([phrase.text for phrase in phrases])
    return {
        "name": "noun phrases",
        "phrases": len(phrases),
        "accuracy": np.mean([t.index(-1) == p.head for t, p in zip(trees, phrases, strict=True)]),
        "by_bracketer": np.mean([answer.source == BRACKETER for answer in answers]),
        "by_rule": np.mean([last_word_before_a_preposition(p.words) == p.head for p in phrases]),
    }


def _pairs(finder: HeadFinder, path: Path) -> Iterator[Row]:
    """Score the distinct phrases of each type. Only a verb is a first word that heads."""
    rated = read_rated_pairs(path)
    for group in ("VO", "AN", "NN"):
        pairs = sorted({w for p in rated if p.group == group for w in (p.first, p.second)})
        answers, is_first = finder.find(map(" ".join, pairs)), group == "VO"
        scores = finder.score_pairs(*zip(*pairs, strict=True))
        yield {
            "name": group,
            "phrases": len(pairs),
            "accuracy": np.mean([(answer.arcs[0] == -1) == is_first for answer in answers]),
            "by_bracketer": np.mean([answer.source == BRACKETER for answer in answers]),
            "content_finder_alone": np.mean((scores > 0) == is_first),
        }


if __name__ == "__main__":
    main()
