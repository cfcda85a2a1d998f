"""One set of phrases, folds and classifier, on which features and controls are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.features.base import Resources
from npbracket.bracketing.features.triples import decisions
from npbracket.bracketing.model import Refusal
from npbracket.bracketing.paper import tokens
from npbracket.bracketing.paper.model import PaperModel
from npbracket.bracketing.paper.training import DecisionTable, fill_tags, prepare_features
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.datasets.folds import DEVELOPMENT, FoldSettings, assign_folds
from npbracket.evaluation.cross_validation import cross_validate
from npbracket.evaluation.scoring import Predictions, predict
from npbracket.language.phrase import Phrase
from npbracket.tracking import untracked


@dataclass(frozen=True)
class Study:
    """Cross-validates any features on the same phrases, folds and classifier."""

    phrases: Sequence[Phrase]
    resources: Resources
    classifier: Mapping[str, Any]
    fold_settings: FoldSettings
    is_labelled: np.ndarray | None = None
    """Which phrases may be learnt from, if not all. Every phrase is predicted."""
    reads_tags: bool = True
    """Whether the features see the phrases' tags, or go by the words alone."""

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
        phrases = self.phrases if self.reads_tags else _untagged(self.phrases)
        feature_sets = prepare_features(features, self.resources)
        return DecisionTable.build(phrases, space, composer, feature_sets)

    def validate(self, table: DecisionTable) -> tuple[Predictions, float]:
        """Return held-out predictions, and the strength at which to fit a model to every fold."""
        space, composer, seed = self.resources.space, self.resources.composer, self.resources.seed
        held_out = cross_validate(table, self.folds, self.classifier, seed, self.is_labelled)
        known = _log_odds_by_words(table, held_out.logits)
        model = _HeldOutBracketer(
            space, composer, {}, make_classifier(self.classifier), known=known
        )
        predictions = replace(
            predict(Bracketer(model), self.phrases), is_scored=self.folds != DEVELOPMENT
        )
        return predictions, held_out.strength

    def predict(self, features: Sequence[str]) -> Predictions:
        """Return the held-out predictions from the named features."""
        return self.validate(self.table(features))[0]

    def fallback_share(self) -> float:
        """Return the share of modifiers with too few observed phrases for their own parameters."""
        space, composer = self.resources.space, self.resources.composer
        pairs = [
            (p.words[n:][:1], (p.tags or "")[n:])
            for p in self.phrases
            for n in range(len(p.words) - 1)
        ]
        words = space.finder.find(*zip(*pairs, strict=True))[:, 0]
        rows, is_adjective = (
            torch.as_tensor(a, device=space.device) for a in (words.rows, words.is_adjective)
        )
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
        tagged = fill_tags(_untagged(self.phrases), self.resources.space)
        return replace(self, phrases=tagged, reads_tags=False)


@dataclass(frozen=True, repr=False)
class _HeldOutBracketer(PaperModel):
    """Answers as any bracketer does, but from the log odds of the folds' own classifiers."""

    known: Mapping[tuple[str, ...], np.ndarray] = field(default_factory=dict, kw_only=True)

    def log_odds(self, phrases: Sequence[Sequence[str]], *_: Any, **__: Any) -> np.ndarray:
        return np.array([self.known[tuple(words)] for words in phrases])


def _log_odds_by_words(
    table: DecisionTable, logits: np.ndarray
) -> dict[tuple[str, ...], np.ndarray]:
    """Return the log odds of each phrase's decisions, under the words that `bracket` asks about.

    Those lack any determiners, so they make only the decisions that start after the determiners.
    """
    order, known = np.argsort(table.owners, kind="stable"), {}
    by_phrase = np.split(logits[order], np.bincount(table.owners).cumsum()[:-1])
    for phrase, own in zip(table.phrases, by_phrase, strict=True):
        try:
            words = tuple(tokens.plain_words(tokens.split(phrase.text)))
        except Refusal:
            continue
        start = len(phrase.words) - len(words)
        if start == 0 or words not in known:
            known[words] = own[[bounds[0] >= start for bounds in decisions(len(phrase.words))]]
    return known


def _untagged(phrases: Sequence[Phrase]) -> list[Phrase]:
    return [replace(phrase, tags=None) for phrase in phrases]
