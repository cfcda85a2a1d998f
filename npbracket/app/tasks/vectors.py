"""Which phrase vectors a run rates, and how close a composition comes to the observed ones."""

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.composition.fitted import FittedComposition, fit_composition
from npbracket.errors import NpbracketError
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Report
from npbracket.space.space import Space


def phrase_vectors(job: Job[EvaluateConfig]) -> PhraseVectors:
    """Return the vectors of `model`, of `encoder.whole`, or else of the fitted `composition`."""
    encoder = job.config.encoder
    if job.config.model:
        return PhraseVectors.of_model(job.model)
    if encoder.whole:
        return PhraseVectors.of_encoder(encoder.whole, encoder.revision, job.device)
    return PhraseVectors.of_composition(job.trainer.composition)


def fitted_to(job: Job[C], space: Space) -> FittedComposition:
    """Fit the run's composition model to a space other than the job's own."""
    config = job.config
    return fit_composition(
        space,
        config.composition,
        training=config.training,
        seed=config.seed,
        cache_dir=job.cache.root,
    )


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
