"""How close composed vectors come to the observed vectors of held-out phrases."""

import torch
from torch import Tensor

from npbracket.common.tensors import chunks
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import observed_examples, split_phrases
from npbracket.evaluation.report import Row
from npbracket.space.space import Space

_WORST_RANK = 1000
_GOOD_RANK = 5
_ROUNDING = 1e-6  # a word that ties with the composed vector is not closer


def reconstruction(space: Space, composer: Composer) -> list[Row]:
    """Return a row for held-out phrases, and one for those whose modifier was never seen."""
    split = split_phrases(space)
    parts = {"held_out": split.held_out, "new_modifiers": split.new_modifiers}
    return [{"name": name} | _score(space, composer, p) for name, p in parts.items() if len(p)]


@torch.no_grad()
def _score(space: Space, composer: Composer, positions: Tensor) -> Row:
    examples = observed_examples(space, positions)
    composed = composer(examples.left, examples.right, space.is_adjective[examples.left.head])
    cosines = (composed.vectors * examples.observed).sum(1)
    # Dima et al. (2019): one plus the number of words closer to the observed vector.
    words = space.table[: len(space.keys)]
    closer = [
        (examples.observed[part] @ words.T > cosines[part, None] + _ROUNDING).sum(1)
        for part in chunks(len(cosines), len(words), space.device)
    ]
    ranks = (torch.cat(closer) + 1).clamp(max=_WORST_RANK).float()
    quartiles = ranks.quantile(ranks.new_tensor([0.25, 0.5, 0.75]), interpolation="nearest")
    return {
        "phrases": len(ranks),
        "cosine": cosines.mean().item(),
        **dict(zip(("rank_q1", "rank_median", "rank_q3"), quartiles.int().tolist(), strict=True)),
        "rank_5_or_better": (ranks <= _GOOD_RANK).float().mean().item(),
        "rank_cap": _WORST_RANK,
    }
