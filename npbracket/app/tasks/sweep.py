"""A multirun folder as one report."""

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.evaluation.report import Report


def report_sweep(job: Job[EvaluateConfig]) -> Report:
    raise NotImplementedError
