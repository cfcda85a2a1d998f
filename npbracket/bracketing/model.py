"""What a family of bracketing models must do. `Bracketer` knows the families only by this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from npbracket import assets
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.sharing import download_model, is_repository
from npbracket.common.artifacts import Arrays
from npbracket.composition.composer import Composer
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree
from npbracket.space.space import Space

MODEL = "model"
"""The kind of artifact that a model is saved as."""


class Refusal(Exception):
    """A text cannot be bracketed. The message becomes its answer's `problem`."""


class Ranking(NamedTuple):
    """A phrase's best trees with their probabilities, or else the `problem` that it has."""

    trees: Sequence[tuple[Tree, float]] = ()
    arcs: tuple[int, ...] = ()
    """Those of the best tree."""
    unknown: Sequence[str] = ()
    problem: str | None = None


class Model(Protocol):
    """A trained model of either family: the paper's classifier, or the recursive network."""

    family: ClassVar[str]
    phrases: ClassVar[str]
    """Which of a dataset's phrases the model is made for, "plain" or "all"."""

    @property
    def space(self) -> Space:
        """The word vectors and counts that the model reads."""

    @property
    def composer(self) -> Composer:
        """A composition model over `space`, which explanations use."""

    @property
    def learnt(self) -> LearntPhrases | None:
        """A record of the labelled phrases that the model learnt from, if it has one."""

    @property
    def design(self) -> dict[str, Any]:
        """The parts that the model was made with, under the names of their settings."""

    def split(self, text: str, sentence: str | None = None) -> Phrase:
        """Cut a text into determiners and words, or raise `Refusal`."""

    def rank(
        self, phrases: Sequence[Phrase], count: int, are_noun_phrases: bool = False
    ) -> list[Ranking]:
        """Return each phrase's `count` likeliest trees, among those that have its `spans`."""

    def noun_phrase_probabilities(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """Return how likely each phrase is to be one noun phrase."""

    def compose(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """Return a unit vector for each phrase, composed within its `spans`."""

    def write(self, folder: Path) -> tuple[dict[str, Any], Arrays]:
        """Return the settings and arrays to save, and write any further files under `folder`."""

    @classmethod
    def read(cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space) -> Self:
        """Make the model from what `write` saved."""


def model_folder(name: Path | str | None) -> Path:
    """Return the folder of a saved model, given its path, or its name here or on the Hub."""
    if name is None or (isinstance(name, str) and name in ("", *assets.MODELS)):
        return assets.MODELS[name or "bundled"]
    return download_model(name) if is_repository(name) else Path(name).expanduser()


def load_model_space(folder: Path, device: str) -> Space:
    """Open a saved model's space. The shipped models share one."""
    return Space.load(assets.SPACE if folder in assets.MODELS.values() else folder, device)
