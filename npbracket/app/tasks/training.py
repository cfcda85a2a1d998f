"""Training a bracketer of the paper's kind, and counting beforehand so that no GPU is held."""

import logging
from typing import Any, cast

from npbracket.app.config import TrainConfig
from npbracket.app.job import Job
from npbracket.app.tasks.meaning import prepare_judgements
from npbracket.errors import NpbracketError
from npbracket.evaluation.coordination import validate_coordinator
from npbracket.evaluation.cross_validation import CrossValidation
from npbracket.evaluation.metrics import Metrics, Objective
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Report, plot_curves
from npbracket.evaluation.scoring import Scores
from npbracket.space.counted import count_rows
from npbracket.space.settings import COUNTS, SGNS

log = logging.getLogger(__name__)


class TrialReport(Report):
    """A report that prints only its objective, so that no test score can steer a search."""

    def __str__(self) -> str:
        objective = self.metrics["objective"]
        return f"{objective['name']}  {objective['value']:.4f}"


def train_bracketer(job: Job[TrainConfig]) -> Report:
    """Save a bracketer in the run's folder, and report its held-out scores."""
    config = job.config
    judge = prepare_judgements(job)
    phrases = job.phrases()
    trainer, result = job.trainer, CrossValidation.of(job.trainer, phrases)
    result.model.save(job.output / "model")

    space, composer, cost = trainer.space, trainer.composition.composer, trainer.composition.cost
    held_out, name = result.held_out, config.name or " + ".join(config.features)
    scored = held_out.report(name)
    results = scored.results
    tables = scored.tables | {"reconstruction": reconstruction(space, composer)}
    metrics: dict[str, Any] = {
        **result.metrics,
        "objective": _objective(config.objective, result),
        "reconstruction": {row["name"]: row for row in tables["reconstruction"]},
        "cost": {key: value for key, value in cost.items() if key != "curves"},
        "curves": cost["curves"],
    }
    if job.is_in_sweep if config.controls is None else config.controls:
        results += (controls := result.controls())
        metrics["controls"] = {row["name"]: row for row in controls}
    if trainer.coordinations:
        coordination = validate_coordinator(space, composer, trainer.coordinations)
        tables["coordination"], metrics["coordination"] = coordination.results, coordination.metrics
    if cost["curves"]:
        plot_curves(cost["curves"], job.output / "curves.png")
    if not job.is_in_search:
        _warn_if_nothing_learnt(held_out)
    kind = TrialReport if job.is_in_search else Report
    report = kind(results, cast(Metrics, metrics), scored.predictions, tables)
    return judge(report, lambda: PhraseVectors.of_composition(trainer.composition))


def _objective(name: str, result: CrossValidation) -> Objective:
    if name == "development_accuracy":
        return Objective(name=name, value=result.development_accuracy, maximise=True)
    cost = result.trainer.composition.cost
    if name == "validation_loss":
        return Objective(name=name, value=cost["validation_loss"], maximise=False)
    return Objective(name=name, value=cost["validation_cosine"], maximise=True)


def _warn_if_nothing_learnt(scores: Scores) -> None:
    for side in ("left", "right"):
        if (scores.accuracy() or 0) <= (scores.always(side).accuracy() or 0):
            log.warning(
                "The model does no better than always choosing %s. Check the labels, or use more "
                "phrases or a larger corpus.",
                side,
            )
            return


def prepare_cache(job: Job[TrainConfig]) -> Report:
    """Fill the cache with the stages of these settings that run only on CPUs."""
    corpus, settings = job.corpus, job.config.space
    if settings.path:
        raise NpbracketError("task=prepare counts for a new space. Leave out space.path.")
    patterns = corpus.patterns(job.patterns)
    if settings.kind == COUNTS:
        count_rows(corpus, settings)
    elif settings.kind == SGNS:
        _ = job.space
    sizes = {"words": corpus.vocabulary.token_count, "terms": len(corpus.vocabulary.terms)}
    return Report([sizes | {"patterns": " ".join(patterns), "cache": str(job.cache.root)}], sizes)
