"""Evaluations of a space and a composition model, with no classifier."""

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.bracketing.bracketer import Bracketer
from npbracket.composition.composer import Composer
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.errors import NpbracketError
from npbracket.evaluation import judgements
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Report
from npbracket.space.space import Space


def score_similarity(job: Job[EvaluateConfig]) -> Report:
    pairs = read_rated_pairs(job.dataset_path, job.config.dataset.encoding)
    if job.config.model or any(len(pair.first + pair.second) > 2 for pair in pairs):
        return judgements.similarity(*_space_and_composer(job), pairs)
    return judgements.similarity(job.space, None, pairs)


def score_plausibility(job: Job[EvaluateConfig]) -> Report:
    phrases = read_phrase_scores(job.dataset_path, job.config.dataset.encoding)
    return judgements.acceptability(*_space_and_composer(job), phrases)


def score_reconstruction(job: Job[EvaluateConfig]) -> Report:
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
        model = Bracketer.load(job.config.model, str(job.device))
        return model.space, model.composer
    composer, _ = job.composition
    return job.space, composer
