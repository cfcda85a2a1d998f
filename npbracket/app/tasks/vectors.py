"""Evaluations of a space and a composition model, with no classifier."""

import logging

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.composition.composer import Composer
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.errors import NpbracketError
from npbracket.evaluation import judgements
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Report
from npbracket.space.space import Space

log = logging.getLogger(__name__)


def score_similarity(job: Job[EvaluateConfig]) -> Report:
    """Correlate the cosines of words or phrases with people's ratings of their similarity."""
    how = job.config.dataset.encoding, job.config.dataset.columns
    pairs = [pair for path in job.dataset_paths for pair in read_rated_pairs(path, *how)]
    if job.config.model or any(len(pair.first + pair.second) > 2 for pair in pairs):
        return judgements.similarity(*_space_and_composer(job), pairs)
    if (name := job.config.composition["name"]) != "wadd":
        log.warning("WARNING: these are single words, so composition=%s plays no part.", name)
    return judgements.similarity(job.space, None, pairs)


def score_plausibility(job: Job[EvaluateConfig]) -> Report:
    """Correlate the plausibility measures with people's ratings of phrases."""
    how = job.config.dataset.encoding, job.config.dataset.columns
    phrases = [phrase for path in job.dataset_paths for phrase in read_phrase_scores(path, *how)]
    return judgements.acceptability(*_space_and_composer(job), phrases)


def score_reconstruction(job: Job[EvaluateConfig]) -> Report:
    """Compare composed vectors with the observed vectors of held-out phrases."""
    if job.config.model:
        raise NpbracketError(
            "A saved model keeps no observed phrases. Its run's metrics.json has this result; "
            "or leave out model, and set composition."
        )
    composer, cost = job.composition
    if not (rows := reconstruction(job.space, composer)):
        raise NpbracketError("The space has too few observed phrases to hold any out. Add some.")
    metrics = {"cosine": rows[0]["cosine"], "reconstruction": {row["name"]: row for row in rows}}
    return Report(rows, metrics | {"cost": cost})


def _space_and_composer(job: Job[EvaluateConfig]) -> tuple[Space, Composer]:
    if job.config.model:
        return job.model.space, job.model.composer
    composer, _ = job.composition
    return job.space, composer
