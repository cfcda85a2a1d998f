import pickle
from dataclasses import replace

import torch

from npbracket import Space
from npbracket.space.packing import PackedVectors


def test_a_compact_space_answers_without_unpacking_its_vectors(tiny_space, tmp_path):
    tiny_space.save(tmp_path, compact=True)
    space = pickle.loads(pickle.dumps(Space.load(tmp_path)))
    assert space.neighbours("oil")
    assert isinstance(vars(space)["vectors"], PackedVectors)
    assert isinstance(vars(space)["phrase_vectors"], PackedVectors)

    for name in ("vectors", "phrase_vectors"):
        whole = getattr(tiny_space, name)
        torch.testing.assert_close(getattr(space, name), whole, atol=whole.max() / 250, rtol=0)
    assert torch.equal(space.table, replace(space).table)
    assert torch.equal(space.table[:-2], torch.nn.functional.normalize(space.vectors))


def test_a_compact_space_is_saved_again_as_small_and_with_no_loss(tiny_space, tmp_path):
    tiny_space.save(tmp_path / "first", compact=True)
    space = Space.load(tmp_path / "first")
    vectors = space.vectors
    space.without_phrases().save(tmp_path / "second")
    again = Space.load(tmp_path / "second")
    assert isinstance(vars(again)["vectors"], PackedVectors)
    assert torch.equal(again.vectors, vectors)
    assert (tmp_path / "second" / "space.safetensors.zst").is_file()
