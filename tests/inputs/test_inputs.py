"""Each file here stands for a kind of awkward input."""

import struct
from pathlib import Path

import numpy as np
import pytest

from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.conllu import read_sentences
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.datasets.penn import read_trees
from npbracket.datasets.phrases import read_phrases
from npbracket.datasets.source import read_files
from npbracket.datasets.unlabelled import read_list
from npbracket.errors import NpbracketError
from npbracket.language.tree import LEFT, RIGHT
from npbracket.language.typography import without_outer_marks
from npbracket.space.exchange import import_vectors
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


KITCHEN_AND_GARDEN = ["olive oil bottle", "cheap garden hose"]


def listed(name, column=None):
    return list(read_list(HERE / "lists" / name, columns=ColumnNames(phrase=column))[1])


@pytest.mark.parametrize(
    ("name", "columns", "column"),
    [
        ("unnamed-phrase-column.csv", "1 'sku', 2 'item', 3 'category', 4 'shop'", "item"),
        ("text-column.csv", "1 'keyword', 2 'text'", "keyword"),
    ],
)
def test_a_column_in_doubt_is_asked_for(name, columns, column):
    with pytest.raises(NpbracketError, match=f"{columns}.*--column NAME"):
        listed(name)
    assert [row.text for row in listed(name, column)] == KITCHEN_AND_GARDEN


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("with-ids.csv", [*KITCHEN_AND_GARDEN, "crude oil sector", "blood pressure medicine"]),
        ("phrase-tab-count.txt", KITCHEN_AND_GARDEN),
        ("blank-rows.csv", ["olive oil bottle", "", "cheap garden hose", "", "crude oil sector"]),
        ("hash-rows.csv", ["# of units sold", "# of open tickets", "olive oil bottle"]),
        (
            "swallowed-rows.csv",
            [*KITCHEN_AND_GARDEN, "live fish transporter", "large pizza box", "red sports car"],
        ),
        ("headerless-text-row.csv", ["olive oil bottle", "text", "crude oil sector"]),
        (
            "stray-quotes.tsv",
            ['"smart phone case', "cheap garden hose", 'steel pipe 12"', "crude oil sector"],
        ),
    ],
)
def test_a_list_gives_one_row_for_each_row(name, phrases):
    assert [row.text for row in listed(name)] == phrases


def test_error_cells_are_problems_in_a_list():
    assert [bool(row.problem) for row in listed("na-cells.csv")] == [False, True, True, False, True]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("na-labelled.csv", "line 2: #N/A is a spreadsheet's error"),
        ("label-and-gold.csv", "line 2.*disagree: label is 'right' and gold is 'left'"),
    ],
)
def test_labels_in_doubt_are_errors(name, message):
    with pytest.raises(NpbracketError, match=message):
        read_phrases(HERE / "lists" / name)


def test_a_word_may_hold_brackets():
    _, phrase = read_phrases(HERE / "lists/paren-labelled.csv")
    assert (phrase.words, phrase.tree) == (("poly(a)", "tail", "length"), LEFT)


@pytest.mark.parametrize("name", ["penn-tags.conllu", "extra-column.conllup"])
def test_treebanks(name):
    (phrase,) = read_phrases(HERE / "treebanks" / name)
    assert (phrase.text, phrase.tags, phrase.tree) == ("olive oil bottles", "NNN", LEFT)


def test_a_lists_numbers_are_no_words():
    assert [without_outer_marks(row.text) for row in listed("numbered.txt")] == KITCHEN_AND_GARDEN


def test_an_unknown_header_is_no_phrase():
    with pytest.raises(NpbracketError, match="1 'Item description', 2 'Q1'"):
        listed("unknown-header.csv")


@pytest.mark.parametrize(("name", "word"), [("escaped", ":)"), ("penn-paren-word", "Acme(r)")])
def test_a_leaf_may_hold_brackets(name, word):
    [source] = read_files(HERE / f"treebanks/{name}.mrg", "utf-8")
    assert word in [leaf.spelling for tree in read_trees(source) for leaf in tree.leaves()]


@pytest.mark.parametrize(
    ("name", "message"),
    [("lemma-leaves.mrg", "line 1: most leaves"), ("spacy-labels.conllu", r"labels \(poss\)")],
)
def test_treebanks_that_would_be_misread_are_refused(name, message):
    with pytest.raises(NpbracketError, match=message):
        read_phrases(HERE / "treebanks" / name, phrases="all")


def test_ratings():
    pairs = read_rated_pairs(HERE / "ratings/term-columns.tsv")
    assert [pair.score for pair in pairs] == [0.81, 0.12, 0.88, 0.15, 0.74]
    assert (pairs[1].first, pairs[1].second) == (("tea", "cup"), ("engine",))
    pairs = read_rated_pairs(HERE / "ratings/one-row-a-rater.txt")
    assert [(p.group, p.score) for p in pairs] == [
        ("AN", 6.5),
        ("NN", 5.5),
        ("NN", 1.5),
        ("VO", 3.5),
    ]
    assert pairs[-1].first == ("open", "door")
    phrases = read_phrase_scores(HERE / "ratings/compound-column.csv")
    assert [(p.words[1], p.score) for p in phrases] == [("cup", 4.7), ("worm", 1.2), ("pipe", 4.8)]


@pytest.mark.parametrize(
    ("name", "hose"), [("blank-key.txt", [0.903, 0.094, -0.743, -0.922]), ("cut-key.bin", None)]
)
def test_one_bad_key_is_skipped(caplog, name, hose):
    path = HERE / "vectors" / name
    keys, vectors = read_vectors(path)
    assert (len(keys), keys[4:6]) == (15, ["garden", "hose"])
    hose = hose or struct.unpack_from("<4f", path.read_bytes().partition(b"hose ")[2])
    np.testing.assert_allclose(vectors[5], hose, rtol=1e-6)
    assert "skipped 1 of the vectors" in caplog.text


def test_a_fasttext_model_is_named():
    with pytest.raises(NpbracketError, match=r"fastText model.*\.vec"):
        read_vectors(HERE / "vectors/fasttext-model.bin")


def test_keys_that_are_no_words_stop_the_run(tiny_space):
    with pytest.raises(NpbracketError, match=r"No key .* is a word.*'/c/en/olive'"):
        import_vectors(tiny_space, HERE / "vectors/prefixed-keys.txt")
