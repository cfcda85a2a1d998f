"""One set of phrases, folds and classifier, on which features and controls are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from npbracket.bracketing.features.base import Resources
from npbracket.bracketing.training import DecisionTable, by_length, prepare_features
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.datasets.phrase import LabelledPhrase
from npbracket.evaluation.cross_validation import cross_validate
from npbracket.evaluation.folds import DEVELOPMENT, FoldSettings, assign_folds
from npbracket.evaluation.scoring import Predictions
from npbracket.space.space import Space


@dataclass(frozen=True)
class Study:
    phrases: Sequence[LabelledPhrase]
    resources: Resources
    classifier: Mapping[str, Any]
    fold_settings: FoldSettings

    @cached_property
    def folds(self) -> np.ndarray:
        return assign_folds(self.phrases, self.fold_settings)

    def table(self, features: Sequence[str]) -> DecisionTable:
        space, composer = self.resources.space, self.resources.composer
        feature_sets = prepare_features(features, self.resources)
        return DecisionTable.build(self.phrases, space, composer, feature_sets)

    def validate(self, table: DecisionTable) -> tuple[Predictions, float]:
        """Held-out predictions, and the classifier strength that the development fold chose."""
        held_out = cross_validate(table, self.folds, self.classifier, self.resources.seed)
        best = table.decode(held_out.logits)
        return Predictions(self.phrases, best, self.folds != DEVELOPMENT), held_out.strength

    def predict(self, features: Sequence[str]) -> Predictions:
        return self.validate(self.table(features))[0]

    def fallback_share(self) -> float:
        """Of the modifiers, how many had too few observed phrases for parameters of their own."""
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
        return replace(self, resources=replace(self.resources, composer=composer))

    def with_shuffled_vectors(self) -> "Study":
        space = self.resources.space.shuffled(self.resources.seed)
        return replace(self, resources=replace(self.resources, space=space))

    def with_grouped_folds(self) -> "Study":
        return replace(self, fold_settings=replace(self.fold_settings, grouped=True))

    def with_tagger_tags(self) -> "Study":
        untagged = [replace(phrase, tags=None) for phrase in self.phrases]
        return replace(self, phrases=fill_tags(untagged, self.resources.space))


def fill_tags(phrases: Sequence[LabelledPhrase], space: Space) -> list[LabelledPhrase]:
    """Give the tagger's tags to phrases that have none."""
    tagged = list(phrases)
    for positions in by_length(phrase.words for phrase in phrases).values():
        words = space.finder.find([phrases[position].words for position in positions])
        for position, letters in zip(
            positions, np.where(words.is_adjective, "A", "N"), strict=True
        ):
            tags = phrases[position].tags or f"{''.join(letters[:-1])}N"
            tagged[position] = replace(phrases[position], tags=tags)
    return tagged
