"""Agreement with people's ratings of similarity and plausibility."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from npbracket.bracketing.features.paper import MEASURES, plausibility
from npbracket.datasets.judgements import JudgedPair, JudgedPhrase
from npbracket.evaluation.items import Items
from npbracket.evaluation.metrics import Agreement
from npbracket.evaluation.phrase_vectors import PhraseVectors, words_at
from npbracket.evaluation.report import Report, Row
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_FEW_ITEMS = 10
_VERB_OBJECT = "VO"


def similarity(vectors: PhraseVectors, pairs: Sequence[JudgedPair]) -> Report:
    """Return the correlation of the pairs' cosines with their ratings, for each type of pair.

    A correlation is over the pairs that the model covers, and `coverage` is their share of all the
    pairs. For phrases of several types, the headline is the mean over the types: pooling them
    would reward a model for giving one type higher cosines than another.
    """
    rows, has_vector = vectors([pair.first for pair in pairs] + [pair.second for pair in pairs])
    first, second = np.split(rows, 2)
    groups = np.array([pair.group or "" for pair in pairs])
    by_type = Items(
        "spearman",
        names=np.array([f"{' '.join(pair.first)} | {' '.join(pair.second)}" for pair in pairs]),
        groups=groups,
        gold=np.array([pair.score for pair in pairs]),
        predicted=(first * second).sum(1),
        # Verb phrases are left out for every model, so that all take the same test.
        is_covered=np.logical_and(*np.split(has_vector, 2)) & (groups != _VERB_OBJECT),
    )
    pooled = replace(by_type, groups=np.full(len(pairs), ""))
    types = {name: own for name, own in by_type.by_group().items() if name}
    is_by_type = len(types) > 1 and any(len(pair.first + pair.second) > 2 for pair in pairs)
    if is_by_type:
        report = correlations("similarity", {"mean of the types": by_type, **types, "all": pooled})
        report.metrics["by_type"] = {
            row["name"]: _figures(row) for row in report.results if row["name"] in types
        }
    else:
        report = correlations("similarity", {"all": pooled, **types})
    predictions = [
        {
            "first": " ".join(pair.first),
            "second": " ".join(pair.second),
            "judged": pair.score,
            "cosine": float(cosine) if is_covered else None,
            "known": int(is_covered),
        }
        for pair, cosine, is_covered in zip(pairs, pooled.predicted, pooled.is_covered, strict=True)
    ]
    return replace(report, predictions=predictions)


def acceptability(vectors: PhraseVectors, phrases: Sequence[JudgedPhrase]) -> Report:
    """Return each plausibility measure's correlation with the ratings, the head cosine's first.

    Every measure is taken among the model's own vectors, those of the neighbouring words included.
    """
    space = _own_space(vectors)
    rows, has_vector = vectors([p.words for p in phrases] + [p.words[-1:] for p in phrases])
    wholes, heads = torch.as_tensor(rows, device=space.device).chunk(2)
    values = dict(zip(MEASURES, plausibility(space, wholes, heads).T.cpu().numpy(), strict=True))
    items = rated_items(phrases, values["head_cosine"], np.logical_and(*np.split(has_vector, 2)))
    others = {name: replace(items, predicted=column) for name, column in values.items()}
    predictions = [
        {"phrase": " ".join(phrase.words), "judged": phrase.score, "known": int(is_covered)}
        | {name: float(column[n]) if is_covered else None for name, column in values.items()}
        for n, (phrase, is_covered) in enumerate(zip(phrases, items.is_covered, strict=True))
    ]
    report = correlations("plausibility", {"head_cosine": items} | others)
    return replace(report, predictions=predictions)


def _own_space(vectors: PhraseVectors) -> Space:
    """Return a space whose target words have the model's own vectors."""
    space = vectors.space
    if vectors.composition:
        return space
    found = vectors.find(list(dict.fromkeys(words_at(space, space.targets))))
    table = torch.as_tensor(np.array([*found.values()]), device=space.device)
    return replace(
        space.without_phrases(),
        keys=[word for (word,) in found],
        vectors=table,
        targets=torch.arange(len(found), device=space.device),
    )


def rated_items(
    phrases: Sequence[JudgedPhrase], predicted: np.ndarray, is_covered: np.ndarray
) -> Items:
    """Set a model's score for each phrase beside its rating."""
    return Items(
        "spearman",
        names=np.array([" ".join(phrase.words) for phrase in phrases]),
        groups=np.full(len(phrases), ""),
        gold=np.array([phrase.score for phrase in phrases]),
        predicted=predicted,
        is_covered=is_covered,
    )


def correlations(measure: str, named: dict[str, Items]) -> Report:
    """Make a row of results for each set of items. The first is the headline of the `measure`."""
    results = [_row(name, items) for name, items in named.items()]
    metrics = {**_figures(results[0]), "by_name": {row["name"]: row["spearman"] for row in results}}
    return Report(results, metrics, items={measure: next(iter(named.values()))})


def _row(name: str, items: Items) -> Row:
    if 0 < (count := int(items.is_covered.sum())) < _FEW_ITEMS:
        log.warning("The correlation for %s says little: the known items number %d.", name, count)
    low, high = items.interval() or (None, None)
    return {
        "name": name,
        "spearman": items.score(),
        "low": low,
        "high": high,
        "coverage": count / len(items),
        "items": len(items),
    }


def _figures(row: Row) -> Agreement:
    interval = None if row["low"] is None else [row["low"], row["high"]]
    return Agreement(
        spearman=row["spearman"], interval=interval, coverage=row["coverage"], items=row["items"]
    )
