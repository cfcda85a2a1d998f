"""Olney's definition tested on meaning: is a phrase a kind of its first word, or of its last?"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from npbracket.common.tensors import unit
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.datasets.kinds import KINDS, KindPhrase
from npbracket.evaluation.metrics import Metrics
from npbracket.evaluation.report import Report, Row
from npbracket.heads.kinds import KindScorer
from npbracket.space.observed import stored_phrases
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_Method = tuple[np.ndarray, np.ndarray]
"""A method's (phrases, 2) scores for the first and the last word, and which phrases it covers."""


def evaluate_kinds(
    phrases: Sequence[KindPhrase],
    scorer: KindScorer,
    space: Space,
    composers: Mapping[str, Composer],
) -> Report:
    """Measure by AUC how well each method tells the phrases that are a kind of each word.

    The metrics hold the scorer's figures, and those of the first of `composers`. No phrase is
    scored with the help of its own label.
    """
    pairs = [phrase.words for phrase in phrases]
    labels = np.array([KINDS[phrase.kind_of] for phrase in phrases])
    chances, is_learnt = scorer.score(pairs, held_out=True), scorer.has_learnt(pairs)
    if is_learnt.any():
        log.info(
            "The scorer learnt from %d of these %d phrases. Each is scored as if left out.",
            is_learnt.sum(),
            len(pairs),
        )
    last_words = Counter(phrase.split()[-1] for phrase in scorer.phrases)
    is_new = np.array([last_words[last] for _, last in pairs]) == is_learnt
    methods = {
        "scorer": (chances, np.ones(len(pairs), bool)),
        "scorer, new last words": (chances, is_new),
        **_similarity_tests(pairs, space, composers),
    }
    is_observed = methods["observed endocentric"][1]
    rows: dict[str, Row] = {
        name: {
            "name": name,
            "phrases": int(is_covered.sum()),
            "auc_last": _auc(labels[is_covered, 1], scores[is_covered, 1]),
            "auc_first": _auc(labels[is_covered, 0], scores[is_covered, 0]),
            "auc_last_observed": _auc(*(a[is_covered & is_observed, 1] for a in (labels, scores))),
        }
        for name, (scores, is_covered) in methods.items()
    }
    own = next((rows[f"composed by {name}"] for name in composers), {})
    metrics = Metrics(
        auc_last=rows["scorer"]["auc_last"],
        auc_first=rows["scorer"]["auc_first"],
        composition_auc_last=own.get("auc_last"),
        composition_auc_first=own.get("auc_first"),
        phrases=len(pairs),
        phrases_learnt_from=int(is_learnt.sum()),
    )
    predictions = [
        {"phrase": " ".join(phrase.words), "kind_of": phrase.kind_of, "first": first, "last": last}
        for phrase, (first, last) in zip(phrases, chances.tolist(), strict=True)
    ]
    return Report([*rows.values()], metrics, predictions)


@torch.no_grad()
def _similarity_tests(
    pairs: Sequence[Sequence[str]], space: Space, composers: Mapping[str, Composer]
) -> dict[str, _Method]:
    """Score each word by its cosine with the whole, for each way of making the whole."""
    words = space.finder.find(pairs)
    rows, is_known = torch.as_tensor(words.rows, device=space.device), np.all(words.is_known, 1)
    first, last = (Constituent.of_words(space.table, side) for side in rows.T)
    is_adjective = torch.as_tensor(words.is_adjective[:, 0], device=space.device)

    def cosines(wholes: Tensor) -> np.ndarray:
        sides = [(wholes * word.vectors).sum(1) for word in (first, last)]
        return torch.stack(sides, 1).cpu().numpy()

    summed = unit(space.vectors[rows.clamp(max=len(space.vectors) - 1)].sum(1))
    methods: dict[str, _Method] = {}
    for name, (wholes, is_covered) in {
        "observed": stored_phrases(space, words.rows),
        "sum": (summed, is_known),
    }.items():
        methods[f"{name} endocentric"] = cosines(wholes), is_covered
        methods[f"{name} exocentric"] = cosines(_nearest_others(space, wholes, rows)), is_covered
    for name, composer in composers.items():
        wholes = composer(first, last, is_adjective).vectors
        methods[f"composed by {name}"] = cosines(wholes), is_known
    return methods


def _nearest_others(space: Space, wholes: Tensor, rows: Tensor) -> Tensor:
    """Give the vector of the word nearest to each whole, other than its own two words."""
    _, nearest = space.nearest(wholes, 3)
    is_other = (nearest[:, :, None] != rows[:, None]).all(2)
    return space.table[nearest.gather(1, is_other.int().argmax(1, keepdim=True))[:, 0]]


def _auc(labels: np.ndarray, scores: np.ndarray) -> float | None:
    return float(roc_auc_score(labels, scores)) if 0 < labels.sum() < len(labels) else None
