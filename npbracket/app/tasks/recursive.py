"""Train a recursive bracketer on one split of the labelled phrases, save it, and score it."""

from dataclasses import replace
from typing import cast

from npbracket.app.config import TrainConfig
from npbracket.app.job import Job
from npbracket.app.tasks.meaning import prepare_judgements
from npbracket.app.tasks.training import TrialReport
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.recursive.fitting import SERIES
from npbracket.bracketing.recursive.splitting import Split, joined
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.errors import NpbracketError
from npbracket.evaluation.metrics import NO_VECTORS, Cost, Metrics, Objective
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.report import Report, plot_curves
from npbracket.evaluation.scoring import Scores, ask, set_learnt_aside
from npbracket.tracking import untracked

WITH_ENCODER = "recursive_encoder"


def train_recursive(job: Job[TrainConfig]) -> Report:
    """Save a model in the run's folder, and report its scores on the test part of the labels."""
    config, trainer = job.config, _trainer(job)
    judge = prepare_judgements(job)
    split = trainer.split(job.written_phrases())
    if trainer.init and trainer.init.learnt:
        split = _validating_on_new_phrases(split, trainer.init.learnt)
    validation, test = joined(split.validation), joined(split.test)
    trained, cost = trainer.train(split)
    model = Bracketer(trained)
    model.save(job.output / "model")
    plot_curves(curves := cost.pop("curves"), job.output / "curves.png")

    scores = Scores.of(model, test)
    report = scores.report(config.name or trained.design["composition"]["name"])
    accuracy = float(Scores(validation, ask(model, validation)).is_correct.mean())
    objective = Objective(name=config.objective, value=accuracy, maximise=True)
    if config.objective == "validation_loss":
        loss = min(epoch["validation"] for epoch in curves[SERIES])
        objective = Objective(name=config.objective, value=loss, maximise=False)
    metrics: Metrics = {
        **cast(Metrics, report.metrics),
        "development_accuracy": accuracy,
        "development_phrases": len(validation),
        "objective": objective,
        "phrases": sum(map(len, [*split.training, validation, test])),
        "labels": sum(map(len, [*split.training, validation])),
        "cost": cast(Cost, cost),
        "curves": curves,
    }
    if _wants_control(job):
        with untracked():
            control = Bracketer(trainer.without_vectors().train(split)[0])
        row = scores.control_row(NO_VECTORS, replace(scores, answers=ask(control, scores.phrases)))
        report.results.append({**row})
        metrics["controls"] = {NO_VECTORS: row}
    kind = TrialReport if job.is_in_search else Report
    report = kind(report.results, metrics, report.predictions, report.tables)
    return judge(report, lambda: PhraseVectors.of_model(model))


def _validating_on_new_phrases(split: Split, learnt: LearntPhrases) -> Split:
    """Move to training the validation phrases that the starting model has learnt.

    If that leaves nothing to validate on, or nothing to test, the run stops before it trains.
    """
    set_learnt_aside(joined(split.test), learnt)
    moved = set(set_learnt_aside(joined(split.validation), learnt)[1])
    training = [
        [*own, *(phrase for phrase in held if phrase in moved)]
        for own, held in zip(split.training, split.validation, strict=True)
    ]
    validation = [[phrase for phrase in held if phrase not in moved] for held in split.validation]
    return replace(split, training=training, validation=validation)


def _trainer(job: Job[TrainConfig]) -> RecursiveTrainer:
    config = job.config
    if config.objective == "reconstruction":
        raise NpbracketError(
            "A recursive model rebuilds no observed phrases. Set objective to "
            "development_accuracy or validation_loss."
        )
    if config.controls and config.init:
        raise NpbracketError(
            "The control's words have no vectors, so it cannot start from init. Leave out one of "
            "controls and init."
        )
    return RecursiveTrainer(
        None if config.init else lambda: job.space,
        composition=config.composition,
        recursive=config.recursive,
        training=config.training,
        folds=config.folds,
        encoder=config.encoder if config.task == WITH_ENCODER else None,
        init=config.init,
        limit=config.dataset.limit,
        seed=config.seed,
        device=str(job.device),
        cache_dir=job.cache.root,
    )


def _wants_control(job: Job[TrainConfig]) -> bool:
    """The control trains the model again, so a sweep runs it unasked only where that is cheap."""
    config = job.config
    if config.controls is None:
        is_cheap = config.task != WITH_ENCODER and not job.is_in_search
        return job.is_in_sweep and is_cheap and config.recursive.vectors and not config.init
    return config.controls
