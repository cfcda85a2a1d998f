"""What fine-tuning starts from: a trained model, and the shipped labels that it replays."""

import logging
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from npbracket import assets
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import MODEL, Model, load_model_space, model_folder
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.splitting import Split, joined
from npbracket.common.artifacts import read_artifact
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase

log = logging.getLogger(__name__)


class HasModel(Protocol):
    """A `Bracketer`, which this family does not import."""

    @property
    def model(self) -> Model: ...


def starting_model(init: HasModel | Path | str, device: str) -> RecursiveModel:
    """Return the model that `init` is or names, which must be a recursive one."""
    if not isinstance(init, Path | str):
        if isinstance(init.model, RecursiveModel):
            return init.model
    else:
        with read_artifact(folder := model_folder(init), MODEL) as (settings, arrays):
            if settings.pop("family") == RecursiveModel.family:
                return RecursiveModel.read(
                    folder, settings, arrays, load_model_space(folder, device)
                )
    raise NpbracketError(
        f"init needs a recursive model, and {init} is none. Give bundled, large, or the model "
        "folder of a run with experiment=recursive."
    )


def replayed_labels(split: Split, count: int, seed: int) -> list[Phrase]:
    """Draw up to `count` shipped labels, leaving out the lemmas of all the user's phrases."""
    if not count:
        return []
    shipped = _shipped_labels()
    drawn = [shipped[n] for n in np.random.default_rng(seed).permutation(len(shipped))[:count]]
    own = joined([*split.training, *split.validation, *split.test])
    is_own = LearntPhrases.of(p.words for p in own).contains(p.words for p in drawn)
    log.info("Replaying %d shipped labels, so that the model keeps what it knew.", sum(~is_own))
    return [phrase for phrase, is_taken in zip(drawn, is_own, strict=True) if not is_taken]


@cache
def _shipped_labels() -> list[Phrase]:
    return read_phrases(assets.LABELS, phrases="all")
