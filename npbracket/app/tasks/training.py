"""Cross-validate a bracketer, fit it on all the phrases, and save it."""

import logging
from typing import Any

from npbracket.app.config import TrainConfig
from npbracket.app.job import Job, existing
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.training import DecisionTable, prepare_features
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.evaluation import judgements
from npbracket.evaluation.coordination import train_coordinator
from npbracket.evaluation.curves import plot_curves
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.scoring import Predictions
from npbracket.evaluation.statistics import mcnemar
from npbracket.evaluation.study import Study

log = logging.getLogger(__name__)


def train_bracketer(job: Job[TrainConfig]) -> Report:
    config, rated, encoding = job.config, job.config.judgements, job.config.dataset.encoding
    pairs = read_rated_pairs(existing(rated.similarity), encoding) if rated.similarity else []
    scores = (
        read_phrase_scores(existing(rated.plausibility), encoding) if rated.plausibility else []
    )
    cases = job.coordinations(existing(config.coordination)) if config.coordination else []

    study = job.study(job.phrases())
    space, (composer, cost) = job.space, job.composition
    features = prepare_features(config.features, study.resources)
    table = DecisionTable.build(study.phrases, space, composer, features)
    predictions, strength = study.validate(table)
    classifier = make_classifier(config.classifier).fit(*table.examples(), strength, config.seed)
    coordinator, coordination = train_coordinator(space, composer, cases) if cases else (None, None)
    Bracketer(space, composer, features, classifier, coordinator).save(job.output / "model")

    results = [
        predictions.row(" + ".join(config.features)),
        predictions.always("right").row("right"),
    ]
    tables = {
        "long_phrases": predictions.long_phrase_rows(),
        "reconstruction": reconstruction(space, composer),
        "coordination": coordination.results if coordination else [],
    }
    metrics: dict[str, Any] = predictions.metrics(space) | {
        "development_accuracy": float(predictions.is_correct[~predictions.is_scored].mean()),
        "strength": strength,
        "fallback_share": study.fallback_share(),
        "reconstruction": {row["name"]: row for row in tables["reconstruction"]},
        "cost": {name: value for name, value in cost.items() if name != "curves"},
        "curves": cost["curves"],
    }
    if job.is_in_sweep if config.controls is None else config.controls:
        controls = _controls(study, config.features, predictions)
        results += controls
        metrics["controls"] = {row["name"]: row for row in controls}
    if pairs:
        metrics["similarity"] = judgements.similarity(space, composer, pairs).metrics
    if scores:
        metrics["plausibility"] = judgements.acceptability(space, composer, scores).metrics
    if coordination:
        metrics["coordination"] = coordination.metrics
    if cost["curves"]:
        plot_curves(cost["curves"], job.output / "curves.png")
    else:
        (job.output / "curves.png").unlink(missing_ok=True)
    _warn_if_nothing_learnt(predictions)
    rows = [
        row | {"fold": fold}
        for row, fold in zip(predictions.rows(), (study.folds + 1).tolist(), strict=True)
    ]
    return Report(results, metrics, rows, tables)


def _warn_if_nothing_learnt(predictions: Predictions) -> None:
    for side in ("left", "right"):
        if (predictions.accuracy() or 0) <= (predictions.always(side).accuracy() or 0):
            log.warning(
                "The model does no better than always choosing %s. Check the labels, or use more "
                "phrases or a larger corpus.",
                side,
            )
            return


def _controls(study: Study, features: list[str], own: Predictions) -> list[Row]:
    """Plausibility gives away the first word's tag. These show what it adds beyond that."""
    rivals = {
        "pmi + pos": study.predict(["pmi", "pos"]),
        "shuffled vectors": study.with_shuffled_vectors().predict(features),
    }
    return [
        rival.row(name)
        | {"p": mcnemar(own.is_correct[own.is_scored], rival.is_correct[own.is_scored])}
        for name, rival in rivals.items()
    ]
