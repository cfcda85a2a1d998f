"""Naming the relation within a compound from its vector (Dima 2016; Shwartz and Waterson 2018)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from npbracket.common.progress import progress
from npbracket.datasets.relations import Compound, RelationSplit
from npbracket.errors import NpbracketError
from npbracket.evaluation.items import Items, joined, paired_test
from npbracket.evaluation.metrics import Relations
from npbracket.evaluation.phrase_vectors import PhraseVectors, Words
from npbracket.evaluation.report import Report, Row

PHRASE, HEAD_WORD, BOTH_WORDS = "phrase", "head word", "both words"

_STRENGTHS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
_PATIENCE = 2  # the strengths to try after the best so far
_MOST_STEPS = 200
_TOLERANCE = 1e-4  # of the mean loss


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


def logistic_path(
    features: np.ndarray, labels: np.ndarray, strengths: Iterable[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the weights and intercepts of scikit-learn's `LogisticRegression(C=strength)`.

    `labels` number the classes from 0, with none missing. The fit takes several times fewer steps
    than scikit-learn's, since it works along the principal axes, scaled by their curvature.
    """
    inputs, targets = torch.as_tensor(features).float(), torch.as_tensor(labels).long()
    mean = inputs.mean(0)
    axes = torch.linalg.eigh((inputs - mean).T.cov(correction=0).reshape(len(mean), -1))[1]
    rotated = torch.cat([(inputs - mean) @ axes, torch.ones(len(inputs), 1)], 1)
    weights = torch.zeros(int(targets.max()) + 1, rotated.shape[1])
    weights[:, -1] = (targets.bincount() / len(targets)).log()
    for strength in strengths:
        penalties = torch.full(weights.shape[1:], 1 / (strength * len(inputs)))
        penalties[-1] = 0  # the intercept's
        weights = _fit(rotated, targets, penalties, weights)
        slopes = weights[:, :-1] @ axes.T
        yield slopes.numpy(), (weights[:, -1] - slopes @ mean).numpy()


def _fit(inputs: Tensor, targets: Tensor, penalties: Tensor, start: Tensor) -> Tensor:
    """Minimise the mean cross-entropy plus the penalties. The weights have a row for each class."""
    chances = (start @ inputs.T).softmax(0)
    curvatures = (chances * (1 - chances)) @ inputs.square() / len(inputs) + penalties
    scales = curvatures.clamp(min=1e-8).rsqrt()
    change, examples = torch.zeros_like(start), torch.arange(len(inputs))

    def loss() -> float:
        weights = start + scales * change
        log_chances = (weights @ inputs.T).log_softmax(0)
        errors = log_chances.clamp(min=-30).exp_()  # denormal numbers are very slow to multiply
        errors[targets, examples] -= 1
        change.grad = scales * (errors @ inputs / len(inputs) + penalties * weights)
        return float((penalties * weights**2).sum() / 2 - log_chances[targets, examples].mean())

    torch.optim.LBFGS(
        [change],
        max_iter=_MOST_STEPS,
        tolerance_change=_TOLERANCE,
        history_size=20,
        line_search_fn="strong_wolfe",
    ).step(loss)
    return start + scales * change
