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
