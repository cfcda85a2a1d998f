"""Cross-validating a bracketer of the paper's kind, and the controls that go with it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import torch

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.features.base import Resources
from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.trainer import PaperOptions, Phrases, Trainer
from npbracket.bracketing.paper.training import DecisionTable, prepare_features
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.datasets.folds import FoldSettings, assign_folds
from npbracket.evaluation.metrics import PMI_AND_POS, SHUFFLED_VECTORS, Metrics
from npbracket.evaluation.report import Row
from npbracket.evaluation.scoring import Scores
from npbracket.language.phrase import Phrase
from npbracket.space.space import Space
from npbracket.tracking import untracked

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    """Cross-validates any features on the same phrases, folds and classifier."""

    phrases: Sequence[Phrase]
    resources: Resources
    classifier: Mapping[str, Any]
    fold_settings: FoldSettings
    is_labelled: np.ndarray | None = None
    """Which phrases may be learnt from, if not all. Every phrase is predicted."""

    @classmethod
    def of(cls, trainer: Trainer, phrases: Phrases) -> "Study":
        """Return the study of these phrases under the trainer's settings."""
        phrases = trainer.read(phrases)
        # Too few labels are refused here, before any space is built.
        folds, is_labelled = assign_folds(phrases, trainer.folds), trainer.labelled(phrases)
        sizes = is_labelled.sum() - np.bincount(folds, is_labelled).astype(int)
        log.info(
            "Cross-validating on %d phrases. Each of the %d folds' models learns from %s.",
            len(phrases),
            len(sizes),
            " to ".join(map(str, sorted({sizes.min(), sizes.max()}))),
        )
        return cls(phrases, trainer.resources, trainer.classifier, trainer.folds, is_labelled)

    @cached_property
    def folds(self) -> np.ndarray:
        """The fold of each phrase."""
        return assign_folds(self.phrases, self.fold_settings)

    @property
    def labelled(self) -> np.ndarray:
        """Whether each phrase may be learnt from."""
        return np.ones(len(self.phrases), bool) if self.is_labelled is None else self.is_labelled

    def table(self, features: Sequence[str]) -> DecisionTable:
        """Return the named features of every decision in the phrases."""
        space, composer = self.resources.space, self.resources.composer
        feature_sets = prepare_features(features, self.resources)
        return DecisionTable.build(self.phrases, space, composer, feature_sets)

    def validate(self, table: DecisionTable) -> tuple[Scores, float]:
        """Return held-out scores, and the strength at which to fit a model to every fold."""
        splits = Splits(table, self.folds, self.classifier, self.resources.seed, self.is_labelled)
        logits, strength = splits.held_out()
        answers = table.answers(logits, self.resources.space)
        return Scores(self.phrases, answers, folds=self.folds), strength

    def predict(self, features: Sequence[str]) -> Scores:
        """Return the held-out scores of the named features."""
        return self.validate(self.table(features))[0]

    def fallback_share(self) -> float:
        """Return the share of modifiers with too few observed phrases for their own parameters."""
        space, composer = self.resources.space, self.resources.composer
        phrases = self.phrases
        words = [[word] for phrase in phrases for word in phrase.words[:-1]]
        tags = [p.tags and p.tags[n] for p in phrases for n in range(len(p.words) - 1)]
        found = space.finder.find(words, tags)[:, 0]
        rows = torch.as_tensor(found.rows, device=space.device)
        is_adjective = torch.as_tensor(found.is_adjective, device=space.device)
        modifiers = Constituent.of_words(space.table, rows)
        return composer.falls_back(modifiers, is_adjective).float().mean().item()

    def with_composer(self, composer: Composer) -> "Study":
        """Return the study with another composition model."""
        return replace(self, resources=replace(self.resources, composer=composer))

    def with_shuffled_vectors(self) -> "Study":
        """Return the control in which every word has another's vector.

        The composition model is fitted again, or a word's own parameters would keep its meaning.
        """
        own = self.resources
        space = own.space.shuffled(own.seed, with_phrases=True)
        with untracked():
            composer, _ = fit_composer(
                space, own.composer.origin, own.training, own.cache, own.seed
            )
        return replace(self, resources=replace(own, space=space, composer=composer))

    def with_grouped_folds(self) -> "Study":
        """Return the study with folds that no pair of neighbouring words crosses."""
        return replace(self, fold_settings=replace(self.fold_settings, grouped=True))

    def with_tagger_tags(self) -> "Study":
        """Return the study without the dataset's tags, which users do not type."""
        return replace(self, phrases=[replace(phrase, tags=None) for phrase in self.phrases])


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The result of `cross_validate`. Every phrase was answered by a model that never saw it."""

    trainer: Trainer
    study: Study
    table: DecisionTable
    held_out: Scores
    strength: float
    """The classifier's strength that was chosen, at which `model` is fitted."""

    @classmethod
    def of(cls, trainer: Trainer, phrases: Phrases) -> "CrossValidation":
        """Cross-validate the bracketers that the trainer makes."""
        study = Study.of(trainer, phrases)
        table = trainer.table(study.phrases)
        return cls(trainer, study, table, *study.validate(table))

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
        return self.held_out.predictions()

    @cached_property
    def metrics(self) -> Metrics:
        """The accuracy with its `interval`, and the other bracketing figures of metrics.json."""
        return self.held_out.metrics() | Metrics(
            development_accuracy=self.development_accuracy,
            development_phrases=int((~self.held_out.is_scored).sum()),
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
        return [{**self.held_out.control_row(name, rival)} for name, rival in rivals.items()]


def cross_validate(
    phrases: Phrases, space: Space | Path | str | None = None, **settings: Unpack[PaperOptions]
) -> CrossValidation:
    """Cross-validate a bracketer on labelled phrases, or on the file that has them.

    The arguments are those of `Bracketer.train`. The result has the `accuracy` that `train.py`
    reports for the same settings, each phrase's `predictions`, and the `model` itself.

    >>> from npbracket.assets import STARTER_PHRASES
    >>> result = cross_validate(STARTER_PHRASES, features=["pmi"], limit=100, folds={"count": 3})
    >>> result.accuracy > 0.6, sorted(result.predictions[0])[:3]
    (True, ['correct', 'fold', 'gold'])
    """
    return CrossValidation.of(Trainer(space, **settings), phrases)
