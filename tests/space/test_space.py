from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket import NpbracketError, Space
from npbracket.common import tensors
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.corpus.vocabulary import Vocabulary


@pytest.fixture
def space():
    keys = ["oil-n", "gas-n", "crude-j", "tea-n"]
    return Space(
        keys,
        torch.tensor([[2.0, 0], [0, 5], [3, 4], [-1, 0]]),
        targets=torch.tensor([1, 2, 3]),
        phrases=torch.tensor([[2, 0]]),
        phrase_vectors=torch.tensor([[1.0, 1]]),
        vocabulary=Vocabulary(keys, np.array([4, 3, 2, 1]), 20),
        patterns={},
    )


def test_the_table_has_unit_words_then_the_mean_noun_and_adjective(space):
    expected = [[1, 0], [0, 1], [0.6, 0.8], [-1, 0], [0, 1], [0.6, 0.8]]
    torch.testing.assert_close(space.table, torch.tensor(expected))
    assert repr(space) == "Space(4 words, 1 phrases, 2 dimensions)"


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 20])
def test_neighbours_are_sought_among_the_targets(space, monkeypatch, chunk_bytes):
    monkeypatch.setattr(tensors, "_CPU_CHUNK_BYTES", chunk_bytes)
    cosines, rows = space.nearest(space.table[:2], 2)
    assert rows.tolist() == [[2, 1], [1, 2]]
    torch.testing.assert_close(cosines, torch.tensor([[0.6, 0], [1, 0.8]]))
    assert space.nearest(space.table, 10)[1].shape == (6, 3)


def test_shuffling_swaps_vectors_within_a_tag(tiny_space):
    shuffled = tiny_space.shuffled(0)
    for kind in (tiny_space.is_adjective, ~tiny_space.is_adjective):
        before, after = tiny_space.vectors[kind].tolist(), shuffled.vectors[kind].tolist()
        assert before != after
        assert sorted(before) == sorted(after)
    assert shuffled.fingerprint == tiny_space.shuffled(0).fingerprint != tiny_space.fingerprint


def test_saving_changes_nothing(tiny_space, tmp_path):
    tiny_space.save(tmp_path / "space")
    loaded = Space.load(str(tmp_path / "space"))
    assert loaded.fingerprint == tiny_space.fingerprint
    assert loaded.patterns.keys() == tiny_space.patterns.keys()
    for name, counts in tiny_space.patterns.items():
        np.testing.assert_array_equal(loaded.patterns[name].keys, counts.keys)
        np.testing.assert_array_equal(loaded.patterns[name].counts, counts.counts)


def test_a_compact_space_rounds_to_a_byte(space, tmp_path):
    space.vectors[3] = 0
    space.without_phrases().save(tmp_path / "space", compact=True)
    loaded = Space.load(tmp_path / "space")
    torch.testing.assert_close(loaded.vectors, space.vectors, atol=4 / 254, rtol=0)
    assert loaded.phrase_vectors.shape == (0, 2)


def test_a_model_folder_gives_its_space(tiny_space, tiny_model_folder):
    assert Space.load(tiny_model_folder).fingerprint == tiny_space.without_phrases().fingerprint


def test_saving_never_replaces_other_files(space, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(NpbracketError, match="not a saved space"):
        space.save(tmp_path)
    assert (tmp_path / "thesis.txt").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"keys": ["oil-n"]},
        {"targets": torch.tensor([4])},
        {"targets": torch.tensor([], dtype=torch.long)},
        {"phrases": torch.tensor([[0, -1]])},
        {"phrase_vectors": torch.ones(2, 2)},
        {"vectors": torch.ones(4, 100_001), "phrase_vectors": torch.ones(1, 100_001)},
    ],
)
def test_parts_that_do_not_fit_together_are_damage(space, tmp_path, changes):
    replace(space, **changes).save(tmp_path)
    with pytest.raises(NpbracketError, match="damaged"):
        Space.load(tmp_path)


def test_scales_cannot_broadcast_vectors_to_a_larger_size(space, tmp_path):
    space.without_phrases().save(tmp_path, compact=True)
    with read_artifact(tmp_path, "space") as (settings, arrays):
        arrays["vectors.steps"] = np.ones((1, 2), np.float32)
    write_artifact(tmp_path, "space", settings, arrays)
    with pytest.raises(NpbracketError, match="damaged"):
        Space.load(tmp_path)
