"""Plausibility that is learnt, which the paper leaves as future work.

A scorer learns to tell the corpus's modifier-noun pairs from the same modifiers with other heads.
"""

from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.bracketing.features.base import FeatureSet, Resources, stack
from npbracket.bracketing.features.triples import Triples
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.progress import progress
from npbracket.common.stages import learnt_stage
from npbracket.common.tensors import module_arrays, restore_module, seeded
from npbracket.composition.base import Composition, Constituent
from npbracket.composition.composer import Composer
from npbracket.corpus.patterns import ADJACENT
from npbracket.language.tagger import ADJECTIVE, NOUN
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

_KIND = "scorer"
_BATCH = 512
_MOST_STEPS = 4000
_EPOCHS = 2


def _network(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Scorer(nn.Module):
    """Scores f(u)·g(v) + h(p), for a modifier u, a head v and their composed phrase p."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.gain = dimensions**0.5 / 2
        self.modifier, self.head = _network(dimensions, 256, 64), _network(dimensions, 256, 64)
        self.phrase = _network(dimensions, 32, 1)

    def forward(self, left: Constituent, right: Constituent, phrase: Constituent) -> Tensor:
        fit = self.modifier(left.vectors * self.gain) * self.head(right.vectors * self.gain)
        return fit.sum(1) + self.phrase(phrase.vectors * self.gain)[:, 0]

    def loss(
        self, left: Constituent, right: Constituent, is_adjective: Tensor, composer: Composer
    ) -> Tensor:
        """Return the loss of telling the batch's pairs from mismatched ones.

        f and g must pick each head out of the whole batch, which is cheap. With h, which needs a
        composed phrase, the choice is between two.
        """
        fits = self.modifier(left.vectors * self.gain) @ self.head(right.vectors * self.gain).T
        own = torch.arange(len(fits), device=fits.device)
        attested, corrupted = (
            fits[own, heads]
            + self.phrase(composer(left, right[heads], is_adjective).vectors * self.gain)[:, 0]
            for heads in (own, own.roll(1))
        )
        softplus = nn.functional.softplus
        telling_apart = (softplus(-attested) + softplus(corrupted)).mean()
        return nn.functional.cross_entropy(fits, own) + telling_apart


class SupervisedPlausibility(FeatureSet):
    """The scorer's verdicts on ab, bc, ac, (ab)c and a(bc)."""

    columns = ("ab", "bc", "ac", "ab_c", "a_bc")

    def __call__(self, triples: Triples) -> list[Tensor]:
        (a, b, c), (ab, bc), (ab_c, a_bc) = triples.parts, triples.inner, triples.outer
        ac = triples.composer(a, c, triples.is_adjective[:, 0])
        steps = [(a, b, ab), (b, c, bc), (a, c, ac), (ab, c, ab_c), (a, bc, a_bc)]
        return stack(*(self._scorer(*step) for step in steps))

    def prepare(self, resources: Resources) -> None:
        space, composer = resources.space, resources.composer

        def build(folder: Path) -> None:
            with seeded(resources.seed, space.device):
                self._scorer = _train(space, composer)
            self.write(folder)

        weights = {name: crc32(value.tobytes()) for name, value in module_arrays(composer).items()}
        with learnt_stage(
            None if isinstance(composer.origin, Composition) else resources.cache,
            _KIND,
            build,
            code=[_train, Composer, *map(type, composer.models.values())],
            inputs=[space.fingerprint, composer.spec, weights, resources.seed],
            device=space.device.type,
        ) as folder:
            self.read(folder, space)

    def write(self, folder: Path) -> None:
        write_artifact(folder, _KIND, {}, module_arrays(self._scorer))

    def read(self, folder: Path, space: Space) -> None:
        self._scorer = Scorer(space.dimensions).to(space.device).requires_grad_(False)
        with read_artifact(folder, _KIND) as (_, arrays):
            restore_module(self._scorer, arrays)


def _attested_pairs(space: Space) -> Tensor:
    """Return the rows of modifier-noun pairs, each repeated by the root of its count."""
    adjacent, tags = space.patterns[ADJACENT], space.vocabulary.tags
    firsts, seconds = adjacent.pairs()
    rows = associations_of(space).term_rows[np.column_stack([firsts, seconds])]
    kept = np.isin(tags, [NOUN, ADJECTIVE])[firsts] & (tags == NOUN)[seconds] & (rows >= 0).all(1)
    repeats = np.sqrt(adjacent.counts[kept]).round().astype(int)
    return torch.as_tensor(rows[kept].repeat(repeats, axis=0), device=space.device)


def _train(space: Space, composer: Composer) -> Scorer:
    scorer, pairs = Scorer(space.dimensions).to(space.device), _attested_pairs(space)
    order = torch.cat([torch.randperm(len(pairs), device=space.device) for _ in range(_EPOCHS)])
    batches = order.split(_BATCH)[:_MOST_STEPS] if len(pairs) else ()
    optimiser = torch.optim.Adam(scorer.parameters(), fused=True)
    for step, batch in enumerate(progress(batches, "Learning plausibility")):
        optimiser.param_groups[0]["lr"] = 0.004 * (1 - step / len(batches))
        left, right = (Constituent.of_words(space.table, rows) for rows in pairs[batch].T)
        optimiser.zero_grad()
        scorer.loss(left, right, space.is_adjective[left.head], composer).backward()
        optimiser.step()
    return scorer
