"""The model that brackets phrases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from npbracket import assets
from npbracket.bracketing.answer import Bracketing, head_final_arcs
from npbracket.bracketing.classifiers import Classifier, make_classifier
from npbracket.bracketing.features import FEATURE_SETS, expand_names
from npbracket.bracketing.features.base import FeatureSet
from npbracket.bracketing.features.triples import Triples
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.paper import chart, coordination
from npbracket.bracketing.paper.tokens import (
    PhraseTokens,
    is_conjunction,
    read_tokens,
    spelling_scores,
)
from npbracket.bracketing.paper.training import by_length
from npbracket.common.artifacts import (
    Arrays,
    nest,
    read_artifact,
    replacing,
    unnest,
    write_artifact,
)
from npbracket.common.limits import MAX_ALTERNATIVES
from npbracket.common.tensors import module_arrays, restore_module
from npbracket.composition.composer import Composer, check_declared_size, check_saveable, renamed
from npbracket.composition.registry import MODELS
from npbracket.errors import NpbracketError
from npbracket.language.tree import BRACKETING_NAMES, LabelledPhrase, Tree, show_tree
from npbracket.space.space import Space

Ranked = list[tuple[Tree, float]]

_KIND = "model"
_DECISIONS_AT_ONCE = 2048
_CANDIDATES_AT_ONCE = 1 << 18


@dataclass(frozen=True, repr=False)
class Bracketer:
    """A model that finds the structure of English noun phrases.

    `Bracketer.load()` opens the bundled model, and `Bracketer.train` makes your own. A model can
    be pickled, and so passed to other processes.

    >>> Bracketer.load().bracket(["blood pressure medicine"])[0].tree
    '((blood pressure) medicine)'
    """

    space: Space
    composer: Composer
    features: Mapping[str, FeatureSet]
    classifier: Classifier
    coordinator: Classifier | None = None
    """The classifier that decides the scope of "and", if the model has learnt that."""
    learnt: LearntPhrases | None = field(default=None, kw_only=True)
    """A record of the labelled phrases that the model learnt from, if it has one."""

    def __repr__(self) -> str:
        parts = self.composer.spec["name"], "+".join(self.features), self.classifier.spec["name"]
        return f"Bracketer({', '.join(parts)})"

    @staticmethod
    def train(
        phrases: Iterable[LabelledPhrase] | Path | str, space: Any = None, **settings: Any
    ) -> "Bracketer":
        """Return a model that has learnt from labelled phrases, or from the file that has them.

        `space` is a `Space` or its folder, and by default the bundled one. The `settings` are named
        as in docs/configuration.md, and have the same defaults:

        - `composition`: a name such as "wadd", a dictionary such as `{"name": "lexfunc",
          "ridge": 1}`, an instance of your own class, or what `fit_composition` returned.
        - `features`: a list of names, such as `["pmi", "plausibility"]`.
        - `classifier`: "svm", "mlp", or a dictionary such as `{"name": "svm", "strengths": [3]}`.
        - `training`, `folds`, `encoder`, `heads`: dictionaries of the keys under those names.
        - `tags`: "tagger" ignores the tags that the phrases bring. `limit` samples the labels.
        - `coordination`: a treebank from which to learn the scope of "and".
        - `corpus`: the text that the `heads` features learn from.
        - `seed`, `device`, `cache_dir`.

        >>> from npbracket.assets import STARTER_PHRASES
        >>> Bracketer.train(STARTER_PHRASES, features=["pmi", "pos"], limit=100)
        Bracketer(wadd, pmi+pos, svm)
        """
        from npbracket.bracketing.paper.trainer import Trainer  # which imports this module

        return Trainer(space, **settings).train(phrases)

    def bracket(
        self,
        phrases: Iterable[str] | str,
        sentences: Iterable[str | None] | None = None,
        k_best: int = 1,
    ) -> list[Bracketing]:
        """Return one answer for each phrase, in order, with up to `k_best` - 1 alternatives.

        A phrase that cannot be bracketed gets a `problem` and raises no error. A model with an
        encoder reads each phrase in its sentence, if `sentences` has one for it.
        """
        texts, contexts = read_request(phrases, sentences, k_best)
        tokens = [read_tokens(text) for text in texts]
        answers = [
            Bracketing(t, problem=p.problem) if p.problem else None
            for t, p in zip(texts, tokens, strict=True)
        ]
        usable = [position for position, answer in enumerate(answers) if answer is None]
        for is_coordination in (False, True):
            chosen = [n for n in usable if tokens[n].is_coordination == is_coordination]
            for members in by_length(tokens[n].words for n in chosen).values():
                positions = [chosen[member] for member in members]
                group = [tokens[n] for n in positions]
                ranked = self._rank(group, [contexts[n] for n in positions], k_best)
                unknown = self._unknown_words(group)
                for n, trees, words in zip(positions, ranked, unknown, strict=True):
                    answers[n] = _answer(texts[n], tokens[n], trees, words)
        return [answer for answer in answers if answer]

    @torch.no_grad()
    def log_odds(
        self,
        phrases: Sequence[Sequence[str]],
        tags: Sequence[str | None] = (),
        sentences: Sequence[str | None] = (),
    ) -> np.ndarray:
        """Return the log odds of the left reading, for phrases of one length given as words.

        There is a row for each phrase and a column for each decision. Three words make one.
        """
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
        self, group: list[PhraseTokens], sentences: list[str | None], count: int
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
        chances = self.coordinator(features).double().sigmoid().tolist()
        return [
            sorted(zip(coordination.readings(words), (p, 1 - p), strict=True), key=lambda r: -r[1])
            for words, p in zip(phrases, chances, strict=True)
        ]

    def _unknown_words(self, group: list[PhraseTokens]) -> list[list[str]]:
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
        """Save the model as a movable folder. A model already there survives a failure."""
        with replacing(Path(path).expanduser(), _KIND) as folder:
            self.space.without_phrases().write(folder / "space")
            self.write(folder)

    def write(self, folder: Path) -> None:
        """Write the composer, features and classifier into `folder`. The caller saves the space."""
        check_saveable(self.composer)
        settings = {
            "composition": renamed(self.composer.spec, MODELS.lasting_name),
            "features": list(self.features),
            "classifier": self.classifier.spec,
            "coordinator": self.coordinator and self.coordinator.spec,
        }
        arrays: Arrays = nest("learnt", self.learnt.to_arrays()) if self.learnt else {}
        for name in ("composer", "classifier", "coordinator"):
            if module := getattr(self, name):
                arrays |= nest(name, module_arrays(module))
        write_artifact(folder, _KIND, settings, arrays)
        for name, feature_set in self.features.items():
            feature_set.write(folder / name)

    @classmethod
    def load(cls, path: Path | str | None = None, device: str = "cpu") -> "Bracketer":
        """Open a saved model, or by default the bundled one, on `cpu`, `cuda` or `auto`."""
        folder = Path(path).expanduser() if path else assets.MODEL
        with read_artifact(folder, _KIND) as (settings, arrays):
            space = Space.load(folder / "space", device)
            renamed(settings["composition"], MODELS.check_saved)
            check_declared_size(
                settings["composition"], space.dimensions, unnest("composer", arrays)
            )
            kind: type[Bracketer] = Bracketer
            if "network" in settings:
                from npbracket.bracketing.recursive.model import RecursiveBracketer

                kind = RecursiveBracketer
            bracketer = kind.read(folder, settings, arrays, space)
            # Parts that do not fit together show here.
            trials = bracketer.bracket(["green tea cup", "green tea and milk"])
            if not np.isfinite([trial.probability or 0 for trial in trials]).all():
                raise ValueError("its weights are not finite")
            return bracketer

    @classmethod
    def read(
        cls, folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space
    ) -> "Bracketer":
        """Make the model from what `write` saved. `load` calls this."""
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


def read_request(
    phrases: Iterable[object] | None, sentences: Iterable[object] | None, k_best: int
) -> tuple[list[str], list[str | None]]:
    """Check the arguments of `bracket`, and return the phrases with a sentence or None for each.

    A value that is no string, such as the NaN of an empty cell, becomes an empty phrase.
    """
    if not 1 <= k_best <= MAX_ALTERNATIVES:
        raise NpbracketError(f"The number of best trees must be from 1 to {MAX_ALTERNATIVES}.")
    texts = [text or "" for text in _strings(phrases)]
    contexts = [] if sentences is None else _strings(sentences)
    if contexts and len(contexts) != len(texts):
        raise NpbracketError(f"There are {len(texts)} phrases but {len(contexts)} sentences.")
    return texts, contexts or [None] * len(texts)


def _strings(values: Iterable[object] | None) -> list[str | None]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    items: Any = [values] if is_one else values
    return [str(item) if isinstance(item, str) else None for item in items]


def _answer(text: str, phrase: PhraseTokens, ranked: Ranked, unknown: list[str]) -> Bracketing:
    if not ranked:
        problem = "unsupported: coordination. Train the model with coordination=TREEBANK"
        return Bracketing(text, problem=problem)

    def show(tree: Tree) -> str:
        opening = "".join(f"({word} " for word in phrase.determiners)
        return f"{opening}{show_tree(tree, phrase.words)}{')' * len(phrase.determiners)}"

    (best, probability), *others = ranked
    alternatives = [(show(tree), chance) for tree, chance in others]
    side, arcs = BRACKETING_NAMES.get(best), head_final_arcs(best)
    return Bracketing(
        *(text, show(best), probability, unknown, side, None, alternatives, phrase.words, best),
        head=phrase.words[arcs.index(-1)],
        arcs=arcs,
    )
