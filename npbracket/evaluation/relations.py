"""Naming the relation within a compound from its vector (Dima 2016; Shwartz and Waterson 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from npbracket.common.progress import progress
from npbracket.datasets.relations import Compound, RelationSplit
from npbracket.errors import NpbracketError
from npbracket.evaluation.items import Items, joined, paired_test
from npbracket.evaluation.logistic import logistic_path
from npbracket.evaluation.metrics import Relations
from npbracket.evaluation.phrase_vectors import PhraseVectors, Words
from npbracket.evaluation.report import Report, Row

PHRASE, HEAD_WORD, BOTH_WORDS = "phrase", "head word", "both words"

_STRENGTHS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
_PATIENCE = 2  # the strengths to try after the best so far


def classify_relations(
    vectors: PhraseVectors, splits: Sequence[RelationSplit], name: str = PHRASE
) -> Report:
    """Report the weighted F1 of a logistic regression on each split's test part, and their mean.

    The baselines read the same model's vectors of the head word alone, and of both words side by
    side. A compound that the model does not cover is not learnt from, and counts as wrong.
    """
    table = _Table.of(vectors, splits)
    tests: dict[str, list[Items]] = {PHRASE: [], HEAD_WORD: [], BOTH_WORDS: []}
    strengths = {}
    fits = [(split, reading) for split in splits for reading in tests]
    for split, reading in progress(fits, "Classifying relations"):
        items, strengths[split.name, reading] = _classify(table, split, reading)
        tests[reading].append(items)

    everything = {reading: joined(own) for reading, own in tests.items()}
    by_split = {}
    for n, split in enumerate(splits):
        figures = _with_baselines({reading: own[n] for reading, own in tests.items()})
        for reading, own in [(PHRASE, figures), *figures["baselines"].items()]:
            own["strength"] = strengths[split.name, reading]
        by_split[split.name] = figures
    overall = _with_baselines(everything) if len(splits) > 1 else figures
    shown = {"mean of the splits": overall, **by_split} if len(splits) > 1 else by_split
    results = [
        _row(label, split_name, own)
        for split_name, figures in shown.items()
        for label, own in [(name, figures), *figures["baselines"].items()]
    ]
    metrics = {**overall, "by_split": by_split}
    return Report(
        results, metrics, _predictions(everything), items={"relations": everything[PHRASE]}
    )


@dataclass(frozen=True)
class _Table:
    """The vector of every compound and of each of its parts, found once for all the splits."""

    places: dict[Words, int]
    vectors: np.ndarray
    is_covered: np.ndarray

    @classmethod
    def of(cls, vectors: PhraseVectors, splits: Sequence[RelationSplit]) -> "_Table":
        compounds = [c for s in splits for c in (*s.training, *s.validation, *s.test)]
        phrases = [*dict.fromkeys(w for c in compounds for w in (c.words, c.modifier, c.head))]
        return cls({words: place for place, words in enumerate(phrases)}, *vectors(phrases))

    def features(self, compounds: Sequence[Compound], reading: str) -> tuple[np.ndarray, ...]:
        """Return what a classifier reads of each compound, and which compounds are covered."""
        columns = {PHRASE: [0], HEAD_WORD: [2], BOTH_WORDS: [1, 2]}[reading]
        places = [[self.places[w] for w in (c.words, c.modifier, c.head)] for c in compounds]
        chosen = np.array(places)[:, columns]
        return self.vectors[chosen].reshape(len(chosen), -1), self.is_covered[chosen].all(1)


def _classify(table: _Table, split: RelationSplit, reading: str) -> tuple[Items, float]:
    """Return the answers on the test part, and the strength that did best on validation."""
    features, is_usable = table.features(split.training, reading)
    relations = np.array([compound.relation for compound in split.training])
    classes, labels = np.unique(relations[is_usable], return_inverse=True)
    if len(classes) < 2:
        raise NpbracketError(
            f"The model covers {is_usable.sum()} of the training compounds of {split.name}, and "
            "they show fewer than two relations. Add compounds whose words it knows."
        )
    # One range of strengths then suits all models, however closely their vectors crowd.
    spread = float(np.sqrt(features[is_usable].var(0).sum())) or 1.0

    def answer(part: Sequence[Compound], weights: np.ndarray, intercepts: np.ndarray) -> Items:
        inputs, is_covered = table.features(part, reading)
        return Items(
            "f1",
            names=np.array([" ".join(compound.words) for compound in part]),
            groups=np.full(len(part), split.name),
            gold=np.array([compound.relation for compound in part]),
            predicted=classes[(inputs @ weights.T / spread + intercepts).argmax(1)],
            is_covered=is_covered,
        )

    fits, scores, best = [], [], 0
    for fit in logistic_path(features[is_usable] / spread, labels, _STRENGTHS):
        fits.append(fit)
        scores.append(answer(split.validation, *fit).score() or 0.0)
        best = int(np.argmax(scores))
        # A tie is no decline: at first, a small set gets its commonest relation every time.
        if len(scores) > best + _PATIENCE and max(scores[-_PATIENCE:]) < scores[best]:
            break
    return answer(split.test, *fits[best]), _STRENGTHS[best]


def _with_baselines(tests: Mapping[str, Items]) -> Relations:
    figures = {
        reading: Relations(
            f1=items.score(),
            interval=items.interval(),
            coverage=float(items.is_covered.mean()),
            items=len(items),
        )
        for reading, items in tests.items()
    }
    own = figures.pop(PHRASE)
    for reading, baseline in figures.items():
        if difference := paired_test(tests[PHRASE], tests[reading]):
            baseline["gain"], baseline["p"] = difference.gain, difference.p
    own["baselines"] = figures
    return own


def _row(name: str, split_name: str, figures: Relations) -> Row:
    low, high = figures["interval"] or (None, None)
    rest = {key: figures.get(key) for key in ("coverage", "items", "strength", "gain", "p")}
    return {"name": name, "split": split_name, "f1": figures["f1"], "low": low, "high": high} | rest


def _predictions(tests: Mapping[str, Items]) -> list[Row]:
    own = tests[PHRASE]
    columns = {"split": own.groups, "compound": own.names, "relation": own.gold}
    for reading, items in tests.items():
        columns[f"by {reading}"] = np.where(items.is_covered, items.predicted, "")
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
