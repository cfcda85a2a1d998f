"""The paper's model: a classifier judges every three neighbouring spans, and a chart joins them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch

from npbracket.bracketing.charts import crossed_spans
from npbracket.bracketing.classifiers import Classifier, make_classifier
from npbracket.bracketing.features import FEATURE_SETS, expand_names
from npbracket.bracketing.features.base import FeatureSet
from npbracket.bracketing.features.triples import Triples, decisions
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import Ranking
from npbracket.bracketing.paper import chart, coordination, tokens
from npbracket.common.artifacts import Arrays, nest, unnest
from npbracket.common.tensors import module_arrays, restore_module
from npbracket.composition.composer import Composer, check_declared_size, check_saveable
from npbracket.composition.fitted import FittedComposition
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase, by_length
from npbracket.language.tree import Tree, crosses, head_final_arcs, is_binary, spans
from npbracket.space.space import Space

Ranked = list[tuple[Tree, float]]

_DECISIONS_AT_ONCE = 2048
_CANDIDATES_AT_ONCE = 1 << 18
_NO_COORDINATOR = "unsupported: coordination. Train the model with coordination=TREEBANK"


@dataclass(frozen=True, repr=False)
class PaperModel:
    """Brackets runs of nouns and adjectives by how plausible each composed reading is."""

    family: ClassVar[str] = "paper"
    phrases: ClassVar[str] = "plain"

    space: Space
    composer: Composer
    features: Mapping[str, FeatureSet]
    classifier: Classifier
    coordinator: Classifier | None = None
    """The classifier that decides the scope of "and", if the model has learnt that."""
    learnt: LearntPhrases | None = field(default=None, kw_only=True)

    def __str__(self) -> str:
        parts = self.composer.spec["name"], "+".join(self.features), self.classifier.spec["name"]
        return ", ".join(parts)

    @property
    def design(self) -> dict[str, Any]:
        return {
            "composition": self.composer.spec,
            "features": list(self.features),
            "classifier": self.classifier.spec,
        }

    def split(self, text: str, sentence: str | None = None) -> Phrase:
        return tokens.split(text, sentence)

    def rank(
        self, phrases: Sequence[Phrase], count: int, are_noun_phrases: bool = False
    ) -> list[Ranking]:
        rankings: dict[int, Ranking] = {}
        for rank_group, has_conjunction in [(self._rank_runs, False), (self._rank_scopes, True)]:
            chosen = [n for n, p in enumerate(phrases) if tokens.coordinates(p) == has_conjunction]
            for members in by_length(phrases[n].words for n in chosen).values():
                group = [phrases[chosen[member]] for member in members]
                unknown_words = tokens.unknown_words(group, self.space)
                readings = zip(members, rank_group(group, count), unknown_words, strict=True)
                for member, trees, unknown in readings:
                    rankings[chosen[member]] = (
                        Ranking(trees, head_final_arcs(trees[0][0]), unknown)
                        if trees
                        else Ranking(problem=_NO_COORDINATOR)
                    )
        return [rankings[position] for position in range(len(phrases))]

    def noun_phrase_probabilities(self, phrases: Sequence[Phrase]) -> np.ndarray:
        return np.ones(len(phrases))  # `split` has refused all else

    def compose(self, phrases: Sequence[Phrase]) -> np.ndarray:
        trees = []
        for phrase, ranking in zip(phrases, self.rank(phrases, 1), strict=True):
            if not (ranking.trees and is_binary(ranking.trees[0][0])):
                raise NpbracketError(f"This model cannot compose {phrase.text!r}: it has 'and'.")
            trees.append((tokens.plain_words(phrase), ranking.trees[0][0]))
        return FittedComposition(self.space, self.composer).compose_trees(trees)

    @torch.no_grad()
    def log_odds(
        self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None] = ()
    ) -> np.ndarray:
        """Return the log odds of the left reading, for phrases of one length given as words.

        There is a row for each phrase and a column for each decision. Three words make one.
        """
        decision_count = len(decisions(len(phrases[0])))
        if not decision_count:
            return np.zeros((len(phrases), 0))
        size, logits = max(1, _DECISIONS_AT_ONCE // decision_count), []
        for batch in (slice(start, start + size) for start in range(0, len(phrases), size)):
            triples = Triples(self.space, self.composer, phrases[batch], None, sentences[batch])
            logits.append(self.classifier([b for f in self.features.values() for b in f(triples)]))
        return torch.cat(logits).cpu().numpy().reshape(len(phrases), -1)

    def _rank_runs(self, group: list[Phrase], count: int) -> list[Ranked]:
        words, sentences = [*map(tokens.plain_words, group)], [p.sentence for p in group]
        logits, length = self.log_odds(words, sentences), len(words[0])
        scores = np.array([tokens.spelling_scores(phrase) for phrase in group])
        is_crossed = crossed_spans([phrase.spans for phrase in group], len(group[0].words))
        scores[is_crossed.transpose(2, 0, 1)] = -np.inf
        size = _CANDIDATES_AT_ONCE // count**2  # the chart pairs every best left and right part
        return [
            trees
            for part in (slice(start, start + size) for start in range(0, len(group), size))
            for trees in chart.best_trees(logits[part], length, count, scores[part])
        ]

    def _rank_scopes(self, group: list[Phrase], count: int) -> list[Ranked]:
        phrases = [*map(tokens.plain_words, group)]
        if len(phrases[0]) == 3:
            return [[((0, 1, 2), 1.0)]] * len(phrases)
        if self.coordinator is None:
            return [[]] * len(phrases)
        chances = coordination.shared_probabilities(
            self.space, self.composer, self.coordinator, phrases
        )
        ranked = []
        for phrase, words, chance in zip(group, phrases, chances, strict=True):
            both = list(zip(coordination.readings(words), (chance, 1 - chance), strict=True))
            fitting = [tree for tree, _ in both if _keeps_whole(tree, phrase)]
            readings = [(fitting[0], 1.0)] if len(fitting) == 1 else both
            ranked.append(sorted(readings, key=lambda reading: -reading[1])[:count])
        return ranked

    def write(self, folder: Path) -> tuple[dict[str, Any], Arrays]:
        check_saveable(self.composer)
        settings = self.design | {"coordinator": self.coordinator and self.coordinator.spec}
        arrays: Arrays = nest("learnt", self.learnt.to_arrays()) if self.learnt else {}
        for name in ("composer", "classifier", "coordinator"):
            if module := getattr(self, name):
                arrays |= nest(name, module_arrays(module))
        for name, feature_set in self.features.items():
            feature_set.write(folder / name)
        return settings, arrays

    @classmethod
    def read(cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space) -> Self:
        check_declared_size(settings["composition"], space.dimensions, unnest("composer", arrays))
        modules: dict[str, Any] = {"composer": Composer(settings["composition"], space.dimensions)}
        for name in ("classifier", "coordinator"):
            if settings[name]:
                modules[name] = make_classifier(settings[name])
        for name, module in modules.items():
            restore_module(module.to(space.device), unnest(name, arrays))
            module.eval().requires_grad_(False)
        features = {name: FEATURE_SETS[name]() for name in expand_names(settings["features"])}
        for name, feature_set in features.items():
            feature_set.read(folder / name, space)
        learnt = LearntPhrases.from_arrays(unnest("learnt", arrays))
        return cls(space, features=features, learnt=learnt, **modules)


def _keeps_whole(tree: Tree, phrase: Phrase) -> bool:
    return not any(crosses(span, wanted) for span in spans(tree) for wanted in phrase.spans)
