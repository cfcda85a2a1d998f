"""The schema of assets/bundle.yaml, which says how the shipped models are made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from npbracket import assets
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.common.encoder import EncoderSettings
from npbracket.composition.minibatch import TrainingSettings
from npbracket.datasets.folds import FoldSettings
from npbracket.errors import NpbracketError
from npbracket.space.settings import SpaceSettings


@dataclass
class ModelRecipe:
    """The shape of one network, and how it is trained."""

    start: str | None = None
    """A model to go on training, in place of a new network."""
    encoder: EncoderSettings | None = None
    recursive: RecursiveSettings = field(default_factory=RecursiveSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)


@dataclass
class FormRecipe:
    """The table of word forms, whose vectors start from the large model's encoder."""

    count: int = 100_000
    dimensions: int = 96
    detector_count: int = 40_000
    """How many of the commonest forms the detector keeps."""


@dataclass
class Recipe:
    """All that decides the shipped models, beside their corpus and treebanks."""

    space: SpaceSettings = field(default_factory=SpaceSettings)
    folds: FoldSettings = field(default_factory=FoldSettings)
    teachers: list[ModelRecipe] = field(default_factory=list)
    """The first is shipped, as the large model."""
    forms: FormRecipe = field(default_factory=FormRecipe)
    detector: TrainingSettings = field(default_factory=TrainingSettings)
    mined: dict[str, int] = field(default_factory=dict)
    """How many phrases of each kind are mined for the teachers to label."""
    recombined: int = 0
    """How many more are made by swapping the parts of labelled queries, titles and the like."""
    doubted_share: float | None = None
    """The share of the mined phrases to label, chosen where the student's `start` is in doubt."""
    student: ModelRecipe = field(default_factory=ModelRecipe)
    seed: int = 0


def read_recipe(path: Path | None = None, mined: int | None = None) -> Recipe:
    """Read a recipe, by default the shipped one. `mined` scales its phrases to a new total."""
    path = path or assets.RECIPE
    try:
        merged = OmegaConf.merge(OmegaConf.structured(Recipe), OmegaConf.load(path))
        recipe = cast(Recipe, OmegaConf.to_object(merged))
    except (OmegaConfBaseException, yaml.YAMLError) as error:
        raise NpbracketError(f"{path}: {error}\nCompare it with assets/bundle.yaml.") from None
    if mined:
        total = sum(recipe.mined.values())
        recipe.mined = {kind: count * mined // total for kind, count in recipe.mined.items()}
        recipe.recombined = recipe.recombined * mined // total
    return recipe
