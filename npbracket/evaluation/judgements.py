"""Agreement with people's ratings of similarity and plausibility."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.features.paper import MEASURES, plausibility
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.datasets.judgements import JudgedPair, JudgedPhrase
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import spearman
from npbracket.language.phrase import by_length
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_FEW_ITEMS = 10
_NOUN_PHRASE_GROUPS = ("AN", "NN")
_VERB_OBJECT = "VO"


def similarity(space: Space, composer: Composer | None, pairs: Sequence[JudgedPair]) -> Report:
    """Return the correlation of the pairs' cosines with their ratings, for each type of pair.

    A correlation covers the pairs whose words are all known, and `coverage` is their share of all
    the pairs. For phrases of several types, the headline is the mean over the types: pooling them
    would reward a model for giving one type higher cosines than another.
    """
    verbs = sum(pair.group == _VERB_OBJECT for pair in pairs)  # no model here composes verbs
    pairs = [pair for pair in pairs if pair.group != _VERB_OBJECT]
    tags = [pair.group if pair.group in _NOUN_PHRASE_GROUPS else None for pair in pairs]
    first, _, first_known = _compose(space, composer, [pair.first for pair in pairs], tags)
    second, _, second_known = _compose(space, composer, [pair.second for pair in pairs], tags)
    cosines, is_known = (first * second).sum(1).cpu().numpy(), first_known & second_known
    judged, groups = np.array([p.score for p in pairs]), np.array([p.group for p in pairs])
    subsets = {group: groups == group for group in dict.fromkeys(groups.tolist()) if group}
    types = [_row(name, cosines[s], judged[s], is_known[s]) for name, s in subsets.items()]
    if verbs:
        types.append({"name": _VERB_OBJECT, "spearman": None, "coverage": 0.0, "items": verbs})
    total = len(pairs) + verbs
    pooled = _row("all", cosines, judged, is_known)
    pooled |= {"coverage": int(is_known.sum()) / total, "items": total}
    is_by_type = len(types) > 1 and any(len(pair.first + pair.second) > 2 for pair in pairs)
    results = [pooled | _mean(types), *types, pooled] if is_by_type else [pooled, *types]
    metrics = _metrics(results)
    if is_by_type:
        metrics["by_type"] = {row["name"]: _unnamed(row) for row in types}
    predictions = [
        {"first": " ".join(p.first), "second": " ".join(p.second), "judged": p.score}
        | {"cosine": cosine, "known": int(known)}
        for p, cosine, known in zip(pairs, cosines.tolist(), is_known, strict=True)
    ]
    return Report(results, metrics, predictions)


def acceptability(space: Space, composer: Composer, phrases: Sequence[JudgedPhrase]) -> Report:
    """Return each plausibility measure's correlation with the ratings, the head cosine's first."""
    words = [phrase.words for phrase in phrases]
    vectors, heads, is_known = _compose(space, composer, words, [None] * len(words))
    values = dict(zip(MEASURES, plausibility(space, vectors, heads).T.cpu().numpy(), strict=True))
    judged = np.array([phrase.score for phrase in phrases])
    results = [_row(name, values[name], judged, is_known) for name in values]
    results.sort(key=lambda row: row["name"] != "head_cosine")
    predictions = [
        {"phrase": " ".join(p.words), "judged": p.score, "known": int(is_known[n])}
        | {name: float(column[n]) for name, column in values.items()}
        for n, p in enumerate(phrases)
    ]
    return Report(results, _metrics(results), predictions)


def _row(name: str, predicted: np.ndarray, judged: np.ndarray, is_known: np.ndarray) -> Row:
    if (count := int(is_known.sum())) < _FEW_ITEMS:
        log.warning("The correlation for %s says little: the known items number %d.", name, count)
    return {
        "name": name,
        "spearman": spearman(predicted[is_known], judged[is_known]),
        "coverage": float(is_known.mean()),
        "items": len(judged),
        "spearman_with_unknown": spearman(predicted, judged),
    }


def _mean(types: list[Row]) -> Row:
    means: Row = {"name": "mean of the types"}
    for key in ("spearman", "spearman_with_unknown"):
        defined = [row[key] for row in types if row.get(key) is not None]
        means[key] = float(np.mean(defined)) if defined else None
    return means


def _unnamed(row: Row) -> Row:
    return {key: value for key, value in row.items() if key != "name"}


def _metrics(results: list[Row]) -> Row:
    return _unnamed(results[0]) | {"by_name": {row["name"]: row["spearman"] for row in results}}


@torch.no_grad()
def _compose(
    space: Space,
    composer: Composer | None,
    phrases: Sequence[Sequence[str]],
    tags: Sequence[str | None],
) -> tuple[Tensor, Tensor, np.ndarray]:
    """Return the vectors of words or word pairs and of their heads, and which are fully known."""
    if not phrases or max(map(len, phrases)) > (2 if composer else 1):
        raise NpbracketError("The rated items must be words or two-word noun phrases.")
    vectors = space.table.new_zeros(len(phrases), space.dimensions)
    heads, is_known = vectors.clone(), np.zeros(len(phrases), bool)
    for length, positions in by_length(phrases).items():
        words = space.finder.find([phrases[n] for n in positions], [tags[n] for n in positions])
        rows = torch.as_tensor(words.rows, device=space.device)
        left, right = (Constituent.of_words(space.table, rows[:, n]) for n in (0, -1))
        is_adjective = torch.as_tensor(words.is_adjective[:, 0], device=space.device)
        phrase = composer(left, right, is_adjective) if composer and length == 2 else right
        vectors[positions], heads[positions] = phrase.vectors, right.vectors
        is_known[positions] = words.is_known.all(1)
    return vectors, heads, is_known
