"""Each file here stands for a kind of awkward input."""

from pathlib import Path

import numpy as np
import pytest

from npbracket.datasets.dependencies import read_sentences
from npbracket.datasets.labelled import read_phrases
from npbracket.datasets.phrase import LEFT, RIGHT
from npbracket.space.formats import FORMATS, read_vectors, write_vectors

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("name", "last"),
    [("spreadsheet-export.csv", "café menu board"), ("bracketed-lines.txt", "credit card fee")],
)
def test_phrase_lists(name, last):
    found = [(phrase.text, phrase.tree) for phrase in read_phrases(HERE / name)]
    assert found == [("olive oil bottle", LEFT), ("cheap garden hose", RIGHT), (last, LEFT)]


def test_ranges_and_empty_nodes():
    path = HERE / "ranges-and-empty-nodes.conllu"
    (sentence,) = read_sentences(path)
    assert " ".join(sentence.words) == "We do n't stock olive oil bottles ."
    assert sentence.heads == (3, 3, 3, -1, 5, 6, 3, 3)
    (phrase,) = read_phrases(path)
    assert (phrase.text, phrase.tags, phrase.tree) == ("olive oil bottles", "NNN", LEFT)
    assert phrase.sentence == "We don't stock olive oil bottles."


@pytest.mark.parametrize("format", FORMATS)
def test_odd_glove_tokens(tmp_path, format):
    keys, vectors = read_vectors(HERE / "glove-odd-tokens.txt")
    assert keys == ["rate", "\u00a0", ". . .", "real estate"]
    np.testing.assert_allclose(vectors, np.arange(1, 13).reshape(4, 3) / 10, rtol=1e-6)
    write_vectors(tmp_path / "saved", keys, vectors, format)
    saved_keys, saved = read_vectors(tmp_path / "saved", format)
    assert saved_keys == keys
    np.testing.assert_array_equal(saved, vectors)
