"""Scores of compositionality as a table, set against people's ratings where there are any."""

import logging
import math
from collections.abc import Sequence

import numpy as np

from npbracket.composition.compositionality import Compositionality
from npbracket.datasets.judgements import JudgedPhrase
from npbracket.evaluation.metrics import Metrics
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import spearman

log = logging.getLogger(__name__)

_NAMED, _SHOWN = 10, 20


def report_compositionality(
    scores: Sequence[Compositionality], phrases: Sequence[JudgedPhrase]
) -> Report:
    """Tabulate the scores of `phrases`. Spearman's ρ covers those with a score and a rating."""
    predictions: list[Row] = [
        {"phrase": score.phrase, "cosine": score.cosine, "occurrences": score.occurrences}
        | ({} if math.isnan(phrase.score) else {"judged": phrase.score})
        | {"problem": score.problem}
        for score, phrase in zip(scores, phrases, strict=True)
    ]
    scored = [row for row in predictions if row["cosine"] is not None]
    rated = [row for row in scored if "judged" in row]
    cosines, judged = (np.array([row[key] for row in rated]) for key in ("cosine", "judged"))
    metrics = Metrics(
        spearman=spearman(cosines, judged), coverage=len(scored) / len(scores), items=len(scores)
    )
    if unscored := [score for score in scores if score.problem]:
        log.warning(
            "%d of the %d phrases got no score; predictions.tsv lists them all:\n%s",
            *(len(unscored), len(scores)),
            "\n".join(f"  {score.phrase}: {score.problem}" for score in unscored[:_NAMED]),
        )
    lowest = [
        {key: value for key, value in row.items() if key != "problem"}
        for row in sorted(scored, key=lambda row: row["cosine"])[:_SHOWN]
    ]
    results = [{"name": "compositionality", **metrics}]
    return Report(results, metrics, predictions, {"least_compositional": lowest})
