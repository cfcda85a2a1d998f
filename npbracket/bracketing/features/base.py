"""What a feature set is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import torch
from torch import Tensor

from npbracket.bracketing.features.triples import Triples
from npbracket.common.cache import Cache
from npbracket.common.encoder import EncoderSettings
from npbracket.composition.composer import Composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.heads.settings import HeadSettings
from npbracket.space.space import Space

if TYPE_CHECKING:  # counting needs libraries that are slow to import
    from npbracket.corpus.corpus import Corpus


@dataclass(frozen=True)
class Resources:
    """What feature sets may learn from. None of it holds a bracketing label."""

    space: Space
    composer: Composer
    cache: Cache
    seed: int = 0
    corpus: "Corpus | None" = None
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    heads: HeadSettings = field(default_factory=HeadSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    """How the composer was fitted, so that a control can be fitted in the same way."""


class FeatureSet:
    """Describes each decision between (a b) c and a (b c) by some numbers, for the classifier."""

    patterns: ClassVar[tuple[str, ...]] = ()
    """The corpus patterns whose counts it needs, beside adjacency."""
    columns: ClassVar[Sequence[str]] = ()
    """The names of its columns, in order. Without them, the columns are numbered."""

    def __call__(self, triples: Triples) -> list[Tensor]:
        """Return blocks of features, each of shape (decisions, columns).

        The classifier keeps a wide block from swamping the others.
        """
        raise NotImplementedError

    def column_names(self, count: int) -> Sequence[str]:
        """Return the names of the `count` columns of all the blocks."""
        return self.columns if len(self.columns) == count else [str(n) for n in range(count)]

    def prepare(self, resources: Resources) -> None:
        """Learn or fetch whatever is needed before the first call."""

    def write(self, folder: Path) -> None:
        """Save what `prepare` gave, in a folder that does not exist yet."""

    def read(self, folder: Path, space: Space) -> None:
        """Take the place of `prepare` in a loaded model."""


def crossed(*parts: Sequence[str]) -> tuple[str, ...]:
    """Return every column name that joins one of each part, such as `ab_density`."""
    return tuple(map("_".join, product(*parts)))


def stack(*columns: Tensor) -> list[Tensor]:
    """Return the columns as one block."""
    return [torch.column_stack(columns)]
