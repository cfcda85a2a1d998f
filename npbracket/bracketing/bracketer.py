"""The model that brackets phrases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from npbracket import assets
from npbracket.bracketing import chart, coordination
from npbracket.bracketing.classifiers import Classifier, make_classifier
from npbracket.bracketing.features import FEATURE_SETS, expand_names
from npbracket.bracketing.features.base import FeatureSet
from npbracket.bracketing.training import by_length
from npbracket.bracketing.triples import Triples
from npbracket.bracketing.typed import TypedPhrase, is_conjunction, read_typed, spelling_scores
from npbracket.composition.composer import Composer, check_declared_size
from npbracket.datasets.phrase import BRACKETING_NAMES, Tree, show_tree
from npbracket.errors import NpbracketError
from npbracket.limits import MAX_ALTERNATIVES
from npbracket.space.space import Space
from npbracket.storage.artifacts import (
    Arrays,
    nest,
    read_artifact,
    replacing,
    unnest,
    write_artifact,
)
from npbracket.tensors import module_arrays, restore_module

Ranked = list[tuple[Tree, float]]

_KIND = "model"
_DECISIONS_AT_ONCE = 2048
_CANDIDATES_AT_ONCE = 1 << 18


@dataclass(frozen=True, slots=True)
class Bracketing:
    """The answer for one phrase. Without a `tree`, `problem` says why."""

    phrase: str
    tree: str | None = None
    probability: float | None = None
    unknown: list[str] = field(default_factory=list)
    bracketing: str | None = None
    """`left` or `right`, for three words after any determiners."""
    problem: str | None = None
    alternatives: list[tuple[str, float]] = field(default_factory=list)
    """The next best trees, with their probabilities."""
    words: list[str] = field(default_factory=list)
    """Without the determiners."""
    structure: "Tree | None" = None
    """`tree` as nested tuples of positions in `words`."""


@dataclass(frozen=True, repr=False)
class Bracketer:
    space: Space
    composer: Composer
    features: Mapping[str, FeatureSet]
    classifier: Classifier
    coordinator: Classifier | None = None

    def __repr__(self) -> str:
        parts = self.composer.spec["name"], "+".join(self.features), self.classifier.spec["name"]
        return f"Bracketer({', '.join(parts)})"

    def bracket(
        self,
        phrases: Iterable[str] | str,
        sentences: Iterable[str | None] | None = None,
        k_best: int = 1,
    ) -> list[Bracketing]:
        """One answer for each phrase, in order. Only encoder features read the `sentences`."""
        if not 1 <= k_best <= MAX_ALTERNATIVES:
            raise NpbracketError(f"The number of best trees must be from 1 to {MAX_ALTERNATIVES}.")
        texts = [phrases] if isinstance(phrases, str) else list(phrases)
        sentences = () if sentences is None else sentences
        contexts = [sentences] if isinstance(sentences, str) else list(sentences)
        if contexts and len(contexts) != len(texts):
            raise NpbracketError(f"There are {len(texts)} phrases but {len(contexts)} sentences.")
        typed = [read_typed(text) for text in texts]
        answers = [
            Bracketing(t, problem=p.problem) if p.problem else None
            for t, p in zip(texts, typed, strict=True)
        ]
        usable = [position for position, answer in enumerate(answers) if answer is None]
        for is_coordination in (False, True):
            chosen = [n for n in usable if typed[n].is_coordination == is_coordination]
            for members in by_length(typed[n].words for n in chosen).values():
                positions = [chosen[member] for member in members]
                group = [typed[n] for n in positions]
                ranked = self._rank(group, [contexts[n] for n in positions if contexts], k_best)
                unknown = self._unknown_words(group)
                for n, trees, words in zip(positions, ranked, unknown, strict=True):
                    answers[n] = _answer(texts[n], typed[n], trees, words)
        return [answer for answer in answers if answer]

    @torch.no_grad()
    def log_odds(
        self,
        phrases: Sequence[Sequence[str]],
        tags: Sequence[str | None] = (),
        sentences: Sequence[str | None] = (),
    ) -> np.ndarray:
        """(phrases, decisions) for phrases of one length, given as words. Positive is left."""
        decision_count = len(chart.decisions(len(phrases[0])))
        if not decision_count:
            return np.zeros((len(phrases), 0))
        size, logits = max(1, _DECISIONS_AT_ONCE // decision_count), []
        for batch in (slice(start, start + size) for start in range(0, len(phrases), size)):
            triples = Triples(
                self.space, self.composer, phrases[batch], tags[batch], sentences[batch]
            )
            logits.append(self.classifier([b for f in self.features.values() for b in f(triples)]))
        return torch.cat(logits).cpu().numpy().reshape(len(phrases), -1)

    def _rank(
        self, group: list[TypedPhrase], sentences: list[str | None], count: int
    ) -> list[Ranked]:
        phrases = [phrase.words for phrase in group]
        if group[0].is_coordination:
            return [trees[:count] for trees in self._rank_coordinations(phrases)]
        logits, length = self.log_odds(phrases, (), sentences), len(phrases[0])
        scores = np.array([spelling_scores(phrase) for phrase in group])
        size = _CANDIDATES_AT_ONCE // count**2  # the chart pairs every best left and right part
        return [
            trees
            for part in (slice(start, start + size) for start in range(0, len(group), size))
            for trees in chart.best_trees(logits[part], length, count, scores[part])
        ]

    def _rank_coordinations(self, phrases: list[list[str]]) -> list[Ranked]:
        if len(phrases[0]) == 3:
            return [[((0, 1, 2), 1.0)]] * len(phrases)
        if self.coordinator is None:
            return [[]] * len(phrases)
        features = coordination.coordination_features(self.space, self.composer, phrases)
        chances = expit(self.coordinator(features).cpu().double().numpy()).tolist()
        return [
            sorted(zip(coordination.readings(words), (p, 1 - p), strict=True), key=lambda r: -r[1])
            for words, p in zip(phrases, chances, strict=True)
        ]

    def _unknown_words(self, group: list[TypedPhrase]) -> list[list[str]]:
        known = self.space.finder.find([phrase.words for phrase in group]).is_known.tolist()
        return [
            [
                w
                for w, is_known in zip(p.words, flags, strict=True)
                if not (is_known or is_conjunction(w))
            ]
            for p, flags in zip(group, known, strict=True)
        ]

    def save(self, path: Path | str) -> None:
        """Save as a folder that can be moved. A model already there survives a failure."""
        with replacing(Path(path).expanduser(), _KIND) as folder:
            self.space.without_phrases().write(folder / "space")
            self.write(folder)

    def write(self, folder: Path) -> None:
        """Everything but the space."""
        settings = {
            "composition": self.composer.spec,
            "features": list(self.features),
            "classifier": self.classifier.spec,
            "coordinator": self.coordinator and self.coordinator.spec,
        }
        arrays: Arrays = {}
        for name in ("composer", "classifier", "coordinator"):
            if module := getattr(self, name):
                arrays |= nest(name, module_arrays(module))
        write_artifact(folder, _KIND, settings, arrays)
        for name, feature_set in self.features.items():
            feature_set.write(folder / name)

    @classmethod
    def load(cls, path: Path | str | None = None, device: str = "cpu") -> "Bracketer":
        """A saved model, or by default the bundled one."""
        folder = Path(path).expanduser() if path else assets.MODEL
        with read_artifact(folder, _KIND) as (settings, arrays):
            space = Space.load(folder / "space", device)
            check_declared_size(
                settings["composition"], space.dimensions, unnest("composer", arrays)
            )
            modules: dict[str, Any] = {
                "composer": Composer(settings["composition"], space.dimensions)
            }
            for name in ("classifier", "coordinator"):
                if settings[name]:
                    modules[name] = make_classifier(settings[name])
            for name, module in modules.items():
                restore_module(module.to(space.device), unnest(name, arrays))
                module.eval().requires_grad_(False)
            features = {name: FEATURE_SETS[name]() for name in expand_names(settings["features"])}
            for name, feature_set in features.items():
                feature_set.read(folder / name, space)
            bracketer = cls(space, features=features, **modules)
            # Parts that do not fit together show here.
            trials = bracketer.bracket(["green tea cup", "green tea and milk"])
            if not np.isfinite([trial.probability or 0 for trial in trials]).all():
                raise ValueError("its weights are not finite")
            return bracketer


def _answer(text: str, phrase: TypedPhrase, ranked: Ranked, unknown: list[str]) -> Bracketing:
    if not ranked:
        problem = "unsupported: coordination. Train the model with coordination=TREEBANK"
        return Bracketing(text, problem=problem)

    def show(tree: Tree) -> str:
        opening = "".join(f"({word} " for word in phrase.determiners)
        return f"{opening}{show_tree(tree, phrase.words)}{')' * len(phrase.determiners)}"

    (best, probability), *others = ranked
    alternatives = [(show(tree), chance) for tree, chance in others]
    side = BRACKETING_NAMES.get(best)
    return Bracketing(
        text, show(best), probability, unknown, side, None, alternatives, phrase.words, best
    )
