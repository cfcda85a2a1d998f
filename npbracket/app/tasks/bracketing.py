"""Evaluations on labelled phrases."""

from dataclasses import replace

import numpy as np

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.training import DecisionTable
from npbracket.evaluation.comparison import compare
from npbracket.evaluation.coordination import train_coordinator
from npbracket.evaluation.folds import assign_folds
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Predictions
from npbracket.evaluation.study import fill_tags


def score_model(job: Job[EvaluateConfig]) -> Report:
    """A saved model, or the bundled one, on every phrase of a dataset."""
    phrases = job.phrases()
    model = Bracketer.load(job.config.model, str(job.device))
    phrases = fill_tags(phrases, model.space)
    table = DecisionTable.build(phrases, model.space, model.composer, model.features)
    logits = model.classifier(table.blocks()).cpu().numpy()
    predictions = Predictions(phrases, table.decode(logits), np.ones(len(phrases), bool))
    results = [predictions.row("model"), predictions.always("right").row("right")]
    tables = {"long_phrases": predictions.long_phrase_rows()}
    return Report(results, predictions.metrics(model.space), predictions.rows(), tables)


def compare_with_paper(job: Job[EvaluateConfig]) -> Report:
    phrases = job.phrases(max_words=3)
    assign_folds(phrases, replace(job.config.folds, grouped=True))  # a control needs these
    return compare(job.study(phrases), job.config.training)


def score_coordination(job: Job[EvaluateConfig]) -> Report:
    cases = job.coordinations(job.dataset_path)
    composer, _ = job.composition
    return train_coordinator(job.space, composer, cases)[1]
