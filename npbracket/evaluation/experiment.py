"""Cross-validating one design of bracketer, as `train.py` does."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack, cast

import numpy as np

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.paper.trainer import PaperOptions, Phrases, Trainer
from npbracket.bracketing.paper.training import DecisionTable
from npbracket.datasets.folds import assign_folds
from npbracket.evaluation.metrics import PMI_AND_POS, SHUFFLED_VECTORS, Metrics
from npbracket.evaluation.report import Row
from npbracket.evaluation.scoring import Predictions, warn_of_refusals
from npbracket.evaluation.statistics import mcnemar
from npbracket.evaluation.study import Study

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The result of `cross_validate`. Every phrase was answered by a model that never saw it."""

    trainer: Trainer
    study: Study
    table: DecisionTable
    held_out: Predictions
    strength: float
    """The classifier's strength that was chosen, at which `model` is fitted."""

    def __repr__(self) -> str:
        scored = self.held_out.is_scored.sum()
        return f"CrossValidation(accuracy={self.accuracy:.3f} on {scored:,} phrases)"

    @property
    def accuracy(self) -> float:
        """The share of the phrases that are right, in every fold but the development fold."""
        return float(self.held_out.is_correct[self.held_out.is_scored].mean())

    @property
    def development_accuracy(self) -> float:
        """The accuracy in the development fold. Choose among designs by this one."""
        return float(self.held_out.is_correct[~self.held_out.is_scored].mean())

    @cached_property
    def predictions(self) -> list[Row]:
        """A dictionary for each phrase, which `pandas.DataFrame` takes as it is.

        Its keys are phrase, pos, gold, predicted, probability, correct and fold. Fold 1 is the
        development fold.
        """
        folds = (self.study.folds + 1).tolist()
        return [row | {"fold": n} for row, n in zip(self.held_out.rows(), folds, strict=True)]

    @cached_property
    def metrics(self) -> Metrics:
        """The accuracy with its `interval`, and the other bracketing figures of metrics.json."""
        return cast(Metrics, self.held_out.metrics(self.trainer.space)) | Metrics(
            development_accuracy=self.development_accuracy,
            strength=self.strength,
            labels=int(self.study.labelled.sum()),
            fallback_share=self.study.fallback_share(),
        )

    @cached_property
    def model(self) -> Bracketer:
        """The bracketer that has learnt from every fold. `Bracketer.train` gives the same one."""
        return Bracketer(self.trainer.fit(self.table, self.study.labelled, self.strength))

    def controls(self) -> list[Row]:
        """Return the accuracy of pmi + pos and of shuffled vectors, each with McNemar's p value.

        Plausibility gives away the first word's tag. These show what it adds beyond that.
        """
        rivals = {
            PMI_AND_POS: self.study.predict(["pmi", "pos"]),
            SHUFFLED_VECTORS: self.study.with_shuffled_vectors().predict(self.trainer.features),
        }
        own, is_scored = self.held_out.is_correct, self.held_out.is_scored
        return [
            rival.row(name) | {"p": mcnemar(own[is_scored], rival.is_correct[is_scored])}
            for name, rival in rivals.items()
        ]


def cross_validate(
    phrases: Phrases, space: Any = None, **settings: Unpack[PaperOptions]
) -> CrossValidation:
    """Cross-validate a bracketer on labelled phrases, or on the file that has them.

    The arguments are those of `Bracketer.train`. The result has the `accuracy` that `train.py`
    reports for the same settings, each phrase's `predictions`, and the `model` itself.

    >>> from npbracket.assets import STARTER_PHRASES
    >>> result = cross_validate(STARTER_PHRASES, features=["pmi"], limit=100, folds={"count": 3})
    >>> result.accuracy > 0.6, sorted(result.predictions[0])[:3]
    (True, ['correct', 'fold', 'gold'])
    """
    return validate_trainer(Trainer(space, **settings), phrases)


def validate_trainer(trainer: Trainer, phrases: Phrases) -> CrossValidation:
    """Cross-validate the bracketers that the trainer makes."""
    study = make_study(trainer, phrases)
    table = trainer.table(study.phrases)
    result = CrossValidation(trainer, study, table, *study.validate(table))
    warn_of_refusals(result.held_out)
    return result


def make_study(trainer: Trainer, phrases: Phrases) -> Study:
    """Return the study of these phrases under the trainer's settings."""
    phrases = trainer.read(phrases)
    # Too few labels are refused here, before any space is built.
    folds, is_labelled = assign_folds(phrases, trainer.folds), trainer.labelled(phrases)
    sizes = is_labelled.sum() - np.bincount(folds, is_labelled).astype(int)
    log.info(
        "Cross-validating on %d phrases. Each of the %d folds' models learns from %s.",
        *(len(phrases), len(sizes), " to ".join(map(str, sorted({sizes.min(), sizes.max()})))),
    )
    return Study(phrases, trainer.resources, trainer.classifier, trainer.folds, is_labelled)
