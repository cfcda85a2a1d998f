"""The phrases that real treebanks give. NPBRACKET_DATA names the folder of the data."""

import os
from pathlib import Path

import pytest

from npbracket.datasets.conllu import read_sentences
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.datasets.phrases import read_phrases

DATA = Path(os.environ.get("NPBRACKET_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("NPBRACKET_DATA"), reason="no NPBRACKET_DATA")


@pytest.mark.parametrize(("name", "missing", "extra"), [("ewt", 0, 0), ("craft", 2, 4)])
def test_treebanks_give_the_gold_lists(name, missing, extra):
    gold = set(read_phrases(DATA / f"bracketing/{name}.tsv"))
    found = {p for p in read_phrases(DATA / "treebanks" / name) if p.tags in ("ANN", "NNN")}
    assert (len(gold - found), len(found - gold)) == (missing, extra)


def test_short_sentences_of_the_wsj_sample():
    sentences = read_sentences(DATA / "treebanks/wsj-sample/dependencies.dp.xz")
    short = [s for s in sentences if len(s.without_punctuation().words) <= 10]
    assert len(short) == 555
    assert sum(len(s.pairs()) for s in short) == 3243
    assert sum(len(s.without_punctuation().pairs()) for s in short) == 3301


@pytest.mark.parametrize(
    ("read", "name", "count"),
    [
        (read_rated_pairs, "men-lemma.txt", 3000),
        (read_rated_pairs, "men-natural.txt", 3000),
        (read_rated_pairs, "simlex-999.txt", 999),
        (read_rated_pairs, "mitchell-lapata-2010.tsv", 324),
        (read_phrase_scores, "vecchi-2017.csv", 27_520),
    ],
)
def test_judgements(read, name, count):
    assert len(read(DATA / "judgements" / name)) == count
