"""Scores of compositionality as a table, set against people's ratings where there are any."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import normalize

from npbracket.common.tensors import unit
from npbracket.composition.composer import Composer
from npbracket.composition.compositionality import Compositionality, score_compositionality
from npbracket.composition.fitted import FittedComposition
from npbracket.composition.fitting import split_phrases
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.judgements import JudgedPhrase
from npbracket.evaluation.judgements import correlations, rated_items
from npbracket.evaluation.phrase_vectors import PhraseVectors, Words, words_at
from npbracket.evaluation.report import Report, Row
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_NAMED, _SHOWN = 10, 20
_READOUT_PHRASES = 5000
_RIDGES = np.logspace(-4, 2, 13)


def compositionality(
    vectors: PhraseVectors, phrases: Sequence[JudgedPhrase], corpus: Corpus | None, min_count: int
) -> list[Compositionality]:
    """Score phrases as the corpus uses them, or else by the space's own observed vectors.

    Vectors that do not lie in the space are first taken there by a linear readout.
    """
    texts = [" ".join(phrase.words) for phrase in phrases]
    if vectors.composition:
        return score_compositionality(vectors.composition, texts, corpus, min_count)
    space = vectors.space
    if not len(space.phrases):  # a saved model keeps none
        space = Space.load(None, space.device)
    # Only the observed vectors and the problems are kept, which no composition sways.
    addition = FittedComposition(space, Composer({"name": "add"}, space.dimensions))
    scores = score_compositionality(addition, texts, corpus, min_count)
    composed, is_covered = _read_out(vectors, space, [phrase.words for phrase in phrases])
    for n, score in enumerate(scores):
        if score.observed is not None and is_covered[n]:
            scores[n] = replace(score, cosine=float(composed[n] @ score.observed))
        elif score.observed is not None:
            scores[n] = replace(score, cosine=None, problem="the model has no vector for it")
    return scores


def _read_out(
    vectors: PhraseVectors, space: Space, phrases: list[Words]
) -> tuple[np.ndarray, np.ndarray]:
    """Map the phrases' vectors into the space, and say which phrases have one.

    The map is a ridge regression on a sample of the observed phrases that composition models learn
    from. It never sees one of `phrases`, or it would have learnt what that idiom means.
    """
    pairs = space.finder.find([words if len(words) == 2 else ("", "") for words in phrases])
    rated = {*map(tuple, pairs.rows.tolist())}
    stored = [*map(tuple, space.phrases.tolist())]
    training = [n for n in split_phrases(space).training.tolist() if stored[n] not in rated]
    sample = np.random.default_rng(0).permutation(training)[:_READOUT_PHRASES].tolist()
    rows, is_covered = vectors([*phrases, *words_at(space, space.phrases[sample])])
    own, learnt = slice(len(phrases)), slice(len(phrases), None)
    observed = unit(space.phrase_vectors[sample]).cpu().numpy()
    is_usable = is_covered[learnt]
    readout = RidgeCV(_RIDGES).fit(rows[learnt][is_usable].astype(float), observed[is_usable])
    return normalize(readout.predict(rows[own])), is_covered[own]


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
    if unscored := [score for score in scores if score.problem]:
        log.warning(
            "%d of the %d phrases got no score, among them:\n%s",
            len(unscored),
            len(scores),
            "\n".join(f"  {score.phrase}: {score.problem}" for score in unscored[:_NAMED]),
        )
    scored = [row for row in predictions if row["cosine"] is not None]
    lowest = [
        {key: value for key, value in row.items() if key != "problem"}
        for row in sorted(scored, key=lambda row: row["cosine"])[:_SHOWN]
    ]
    cosines = np.array([score.cosine for score in scores], float)
    items = rated_items(phrases, cosines, ~np.isnan(cosines))
    if len(rated := items[~np.isnan(items.gold)]):
        report = correlations("compositionality", {"compositionality": rated})
    else:
        metrics = {"spearman": None, "coverage": len(scored) / len(scores), "items": len(scores)}
        report = Report([{"name": "compositionality", **metrics}], metrics)
    return replace(report, predictions=predictions, tables={"least_compositional": lowest})
