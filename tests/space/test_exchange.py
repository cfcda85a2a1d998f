import pytest
import torch

from npbracket.errors import NpbracketError
from npbracket.space.exchange import export_vectors, import_vectors
from npbracket.space.formats import FORMATS


@pytest.fixture
def file_of(tmp_path):
    def write(name, *lines):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


@pytest.mark.parametrize("format", FORMATS)
def test_exported_vectors_come_back_unchanged(tiny_space, tmp_path, format):
    files = tmp_path / "words", tmp_path / "phrases"
    export_vectors(tiny_space, *files, format)
    imported = import_vectors(tiny_space, *files, format)
    assert imported.keys == tiny_space.keys
    for name in ("vectors", "phrases", "phrase_vectors"):
        assert torch.equal(getattr(imported, name), getattr(tiny_space, name))
    assert imported.patterns is tiny_space.patterns


def test_phrases_among_the_words_become_observed_phrases(tiny_space, file_of):
    lines = "red 1 0", "red_car 1 1", "car 0 1", "car red 2 2", "new_york 3 3"
    space = import_vectors(tiny_space, file_of("all.txt", *lines))
    assert space.keys == ["red", "car", "new_york"]
    assert space.vectors.tolist() == [[1, 0], [0, 1], [3, 3]]
    assert space.phrases.tolist() == [[0, 1], [1, 0]]
    assert space.phrase_vectors.tolist() == [[1, 1], [2, 2]]
    assert space.is_adjective[:2].tolist() == [True, False]


def test_words_alone_have_neighbours_whatever_their_keys(tiny_space, file_of):
    space = import_vectors(tiny_space, file_of("words.txt", "red_ADJ 1 0", "car_NOUN 0 1"))
    assert space.phrases.shape == space.phrase_vectors.shape == (0, 2)
    assert space.nearest(space.table[:2], 1)[1].tolist() == [[0], [1]]


def test_phrases_that_are_not_used_are_reported(tiny_space, file_of, caplog):
    words = file_of("words.txt", "red 1 0", "car 0 1")
    space = import_vectors(tiny_space, words, file_of("pairs.txt", "red_car 1 1", "red_bus 1 2"))
    assert len(space.phrases) == 1
    assert "1 of the 2 keys" in caplog.text


def test_words_and_phrases_must_have_the_same_dimensions(tiny_space, file_of):
    with pytest.raises(NpbracketError, match=r"has 2 dimensions and .* has 3"):
        import_vectors(tiny_space, file_of("words.txt", "a 1 0"), file_of("pairs.txt", "a_a 1 1 1"))


def test_universal_tags_in_keys_are_understood(tiny_space, file_of, caplog):
    space = import_vectors(tiny_space, file_of("words.txt", "crude_ADJ 1 0", "oil_NOUN 0 1"))
    assert space.finder.find([["crude", "oil"]]).rows.tolist() == [[0, 1]]
    assert "has vectors for only 2 of the corpus's" in caplog.text


def test_sparse_phrases_share_the_columns_of_the_words(tiny_space, file_of):
    words = file_of("words.sm", "red x 1", "car y 2")
    space = import_vectors(tiny_space, words, file_of("pairs.sm", "red_car y 5", "red_car x 3"))
    assert space.phrase_vectors.tolist() == [[3, 5]]
