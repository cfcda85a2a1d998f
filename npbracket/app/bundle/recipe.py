"""The schema of assets/bundle.yaml, which says how the bundled model is made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from npbracket import assets
from npbracket.bracketing.features.base import EncoderSettings
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.composition.minibatch import TrainingSettings
from npbracket.datasets.folds import FoldSettings
from npbracket.errors import NpbracketError
from npbracket.space.settings import SpaceSettings


@dataclass
class ModelRecipe:
    """The shape of one network, and how it is trained."""

    recursive: RecursiveSettings = field(default_factory=RecursiveSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)


@dataclass
class FormRecipe:
    """The table of word forms, whose vectors come from the lower layers of the encoder."""

    count: int = 50_000
    dimensions: int = 80
    depth: float = 0.25
    screen_count: int = 20_000
    """How many of the commonest forms the screen keeps."""


@dataclass
class Recipe:
    """All that decides the bundled model, beside its corpus and treebanks."""

    space: SpaceSettings = field(default_factory=SpaceSettings)
    folds: FoldSettings = field(default_factory=FoldSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    teacher: ModelRecipe = field(default_factory=ModelRecipe)
    coaching: ModelRecipe = field(default_factory=ModelRecipe)
    """How the teacher then learns the model-labelled examples, among a few of its old labels."""
    forms: FormRecipe = field(default_factory=FormRecipe)
    screen_epochs: int = 6
    draft: ModelRecipe = field(default_factory=ModelRecipe)
    """A quick model of the gold labels alone, whose doubts decide what the teacher labels."""
    mined: dict[str, int] = field(default_factory=dict)
    """How many phrases of each kind the teacher labels."""
    candidates: int = 4
    """How many are mined for each one that is labelled."""
    student: ModelRecipe = field(default_factory=ModelRecipe)
    seed: int = 0


def read_recipe(path: Path | None, mined: int | None = None) -> Recipe:
    """Read a recipe, by default the bundled model's. `mined` scales its kinds to a new total."""
    path = path or assets.RECIPE
    try:
        merged = OmegaConf.merge(OmegaConf.structured(Recipe), OmegaConf.load(path))
        recipe = cast(Recipe, OmegaConf.to_object(merged))
    except (OmegaConfBaseException, yaml.YAMLError) as error:
        raise NpbracketError(f"{path}: {error}\nCompare it with assets/bundle.yaml.") from None
    if mined:
        total = sum(recipe.mined.values())
        recipe.mined = {kind: count * mined // total for kind, count in recipe.mined.items()}
    return recipe
