"""Training phrases, grouped by length and drawn in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.recursive.chart import Chart, chart_of
from npbracket.bracketing.recursive.inputs import Inputs, describe
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.targets import GoldTargets, TeacherTargets
from npbracket.language.phrase import Phrase, by_length
from npbracket.space.space import Space


@dataclass(frozen=True)
class Batch:
    """Phrases of one length, with their targets."""

    inputs: Inputs
    targets: GoldTargets | TeacherTargets

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def chart(self) -> Chart:
        return chart_of(self.inputs.length, self.inputs.rows.device)

    @cached_property
    def characters(self) -> np.ndarray:
        return np.array([sum(map(len, words)) for words in self.inputs.phrases])

    def split(self, positions: np.ndarray, size: int) -> Iterator["Batch"]:
        """Yield the phrases at `positions` in even batches of at most `size`."""
        index: Tensor = torch.as_tensor(positions, device=self.inputs.rows.device)
        count = -(-len(positions) // size)
        for own, part in zip(
            np.array_split(positions, count), index.tensor_split(count), strict=True
        ):
            yield Batch(self.inputs.take(own.tolist(), part), self.targets.take(part))


@dataclass(frozen=True)
class Source:
    """One treebank's or list's phrases, as a batch for each length."""

    groups: Sequence[Batch]
    per_epoch: int

    @classmethod
    def of_gold(
        cls, phrases: Sequence[Phrase], space: Space, network: Network, per_epoch: int
    ) -> "Source":
        """Describe labelled phrases for this network."""
        groups = []
        for length, positions in by_length(phrase.words for phrase in phrases).items():
            own = [phrases[position] for position in positions]
            words, sentences = [p.words for p in own], [p.sentence for p in own]
            inputs = describe(space, network.spelling, words, sentences)
            groups.append(Batch(inputs, GoldTargets.of(own, chart_of(length, space.device))))
        return cls(groups, per_epoch)

    def tensors(self) -> Iterator[Tensor]:
        """Yield all the inputs and targets, for a cache key."""
        for group in self.groups:
            values = (*vars(group.inputs).values(), *vars(group.targets).values())
            yield from (value for value in values if isinstance(value, Tensor))

    def draw(self, size: int, random: np.random.Generator) -> Iterator[Batch]:
        """Yield one epoch's sample in batches. Like phrases go together, so little is padding."""
        share = min(1, self.per_epoch / max(1, sum(map(len, self.groups))))
        for group in self.groups:
            drawn = random.permutation(len(group))[: max(1, round(share * len(group)))]
            noisy = group.characters[drawn] * random.lognormal(0, 0.2, len(drawn))
            yield from group.split(drawn[noisy.argsort()], size)
