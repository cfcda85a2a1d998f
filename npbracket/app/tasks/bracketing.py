"""Evaluations on labelled phrases."""

from dataclasses import replace

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.bracketing.paper.coordination import scopes
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.folds import assign_folds
from npbracket.evaluation.comparison import compare
from npbracket.evaluation.coordination import validate_coordinator
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Scores


def score_model(job: Job[EvaluateConfig]) -> Report:
    """Score a saved model, or the bundled one, on the phrases that it did not learn from."""
    name = job.config.name or "model"
    if job.config.dataset.phrases == "all":
        phrases = [phrase for source in job.written_phrases() for phrase in source]
    else:
        phrases = job.phrases()
    return Scores.of(job.model, phrases).report(name)


def compare_with_paper(job: Job[EvaluateConfig]) -> Report:
    """Make the paper's table, with rows for the run's own composition model and features."""
    config, phrases = job.config, job.phrases(max_words=3)
    assign_folds(phrases, replace(config.folds, grouped=True))  # a control needs these
    return compare(Study.of(job.trainer, phrases), config.training, config.features, config.name)


def score_coordination(job: Job[EvaluateConfig]) -> Report:
    """Cross-validate the scope of "and" on a treebank."""
    encoding = job.config.dataset.encoding
    found = (case for path in job.dataset_paths for case in read_coordinations(path, encoding))
    cases = list({case.words: case for case in found}.values())
    scopes(cases)  # too few are refused before any space is built
    composer, _ = job.composition
    return validate_coordinator(job.space, composer, cases)
