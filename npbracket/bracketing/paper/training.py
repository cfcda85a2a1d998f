"""Labelled phrases as rows for a classifier, and its answers as trees again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.features import FEATURE_SETS, expand_names, patterns_needed
from npbracket.bracketing.features.base import FeatureSet, Resources
from npbracket.bracketing.features.triples import Triples, decisions
from npbracket.bracketing.paper import chart, tokens
from npbracket.composition.composer import Composer
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase, by_length
from npbracket.language.tree import tree_decisions
from npbracket.space.space import Space

NOT_MADE = -1  # the label of a decision that the gold tree does not contain


def check_counted(space: Space, patterns: set[str]) -> None:
    """Refuse a space that lacks the counts of any of the patterns."""
    if missing := patterns - space.patterns.keys():
        raise NpbracketError(
            f"This run needs counts that the space lacks ({', '.join(sorted(missing))}). "
            "Set corpus.path to count them."
        )


def prepare_features(names: Iterable[str], resources: Resources) -> dict[str, FeatureSet]:
    """Return the named feature sets, ready for use."""
    names = expand_names(names)
    check_counted(resources.space, patterns_needed(names))
    feature_sets = {name: FEATURE_SETS[name]() for name in names}
    for feature_set in feature_sets.values():
        feature_set.prepare(resources)
    return feature_sets


@dataclass(frozen=True)
class DecisionTable:
    """Holds a row for every decision in every phrase. A three-word phrase has one decision."""

    phrases: Sequence[Phrase]
    features: dict[str, list[Tensor]]
    """The blocks of columns that each feature set gave."""
    owners: np.ndarray
    """The position in `phrases` of each row's phrase."""
    labels: np.ndarray
    """Each row's label is 1 for left, 0 for right, or NOT_MADE."""

    @classmethod
    @torch.no_grad()
    def build(
        cls,
        phrases: Sequence[Phrase],
        space: Space,
        composer: Composer,
        feature_sets: Mapping[str, FeatureSet],
    ) -> "DecisionTable":
        """Compute the features and labels of all the decisions in the phrases."""
        parts: dict[str, list[list[Tensor]]] = {name: [] for name in feature_sets}
        owners, labels = [], []
        for length, positions in by_length(phrase.words for phrase in phrases).items():
            group = [phrases[position] for position in positions]
            words, tags, sentences = zip(
                *((p.words, p.tags, p.sentence) for p in group), strict=True
            )
            triples = Triples(space, composer, words, tags, sentences)
            for name, feature_set in feature_sets.items():
                parts[name].append(feature_set(triples))
            owners.append(np.array(positions)[triples.owners])
            for made in (tree_decisions(phrase.tree) for phrase in group):
                labels += [made.get(bounds, NOT_MADE) for bounds in decisions(length)]
        features = {
            name: [torch.cat(blocks) for blocks in zip(*groups, strict=True)]
            for name, groups in parts.items()
        }
        return cls(phrases, features, np.concatenate(owners), np.array(labels, np.float32))

    def only(self, names: Iterable[str]) -> "DecisionTable":
        """Return the table with only the named feature sets."""
        return replace(self, features={name: self.features[name] for name in names})

    def blocks(self, rows: np.ndarray | None = None) -> list[Tensor]:
        """Return every block of features, at the rows that are true in `rows` or else at all."""
        blocks = [block for blocks in self.features.values() for block in blocks]
        if rows is None:
            return blocks
        chosen = torch.as_tensor(np.flatnonzero(rows), device=blocks[0].device)
        return [block[chosen] for block in blocks]

    def examples(self, is_chosen: np.ndarray | None = None) -> tuple[list[Tensor], Tensor]:
        """Return the features and labels of the gold decisions in the chosen phrases, or in all."""
        rows = self.labels != NOT_MADE
        if is_chosen is not None:
            rows &= is_chosen[self.owners]
        blocks = self.blocks(rows)
        return blocks, torch.as_tensor(self.labels[rows], device=blocks[0].device)

    def answers(self, logits: np.ndarray, space: Space) -> list[Bracketing]:
        """Return what a model would answer for each phrase, if it gave the rows these log odds."""
        order = np.argsort(self.owners, kind="stable")
        by_phrase = np.split(logits[order], np.bincount(self.owners).cumsum()[:-1])
        answers = [Bracketing(phrase.text, problem="unsupported") for phrase in self.phrases]
        readable = tokens.split_readable(self.phrases)
        positions = [n for n, phrase in readable.items() if not tokens.coordinates(phrase)]
        for length, members in by_length(readable[n].words for n in positions).items():
            chosen = [positions[member] for member in members]
            group = [readable[n] for n in chosen]
            own = np.array([by_phrase[n][_after_determiners(readable[n])] for n in chosen])
            span_scores = np.array([tokens.spelling_scores(phrase) for phrase in group])
            best = chart.best_trees(own, length, 1, span_scores)
            unknown = tokens.unknown_words(group, space)
            for n, [(tree, probability)], unknown_words in zip(chosen, best, unknown, strict=True):
                answers[n] = Bracketing(
                    self.phrases[n].text,
                    determiners=list(readable[n].determiners),
                    words=list(readable[n].words),
                    structure=tree,
                    probability=probability,
                    unknown=unknown_words,
                )
        return answers


def _after_determiners(phrase: Phrase) -> list[bool]:
    """Say which of the whole phrase's decisions a model makes, as it sets determiners aside."""
    start = len(phrase.determiners)
    return [bounds[0] >= start for bounds in decisions(start + len(phrase.words))]
