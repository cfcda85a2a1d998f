"""Tasks that ask whether a phrase is a kind of one of its words."""

from npbracket.app.config import Config, EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.app.tasks.vectors import fitted_to
from npbracket.composition.composer import Composer
from npbracket.composition.fitted import FittedComposition, fit_composition
from npbracket.datasets.kinds import KindPhrase, read_kinds
from npbracket.evaluation.kinds import evaluate_kinds
from npbracket.evaluation.report import Report
from npbracket.heads.kinds import KindScorer

_QUICK_MODELS = ("add", "mult", "wadd", "dil", "fulladd", "lexfunc")


def train_kinds(job: Job[Config]) -> Report:
    """Save a scorer of kinds in the run's folder, and score it with each phrase left out."""
    phrases = _kind_phrases(job)
    composers = _composers(job, job.trainer.composition)
    scorer = KindScorer.train(phrases, job.space)
    scorer.save(job.output / "model")
    return evaluate_kinds(phrases, scorer, job.space, composers)


def score_kinds(job: Job[EvaluateConfig]) -> Report:
    """Score a saved scorer of kinds or the bundled one, beside the tests that need no labels."""
    phrases, scorer = _kind_phrases(job), KindScorer.load(job.config.model, job.device)
    own = fitted_to(job, scorer.space) if job.config.model else job.trainer.composition
    return evaluate_kinds(phrases, scorer, own.space, _composers(job, own))


def _kind_phrases(job: Job[C]) -> list[KindPhrase]:
    how = job.config.dataset.encoding, job.config.dataset.columns
    return [phrase for path in job.dataset_paths for phrase in read_kinds(path, *how)]


def _composers(job: Job[C], own: FittedComposition) -> dict[str, Composer]:
    """Return the run's own composer and, outside a sweep, those that fit in a moment."""
    composers = {own.composer.spec["name"]: own.composer}
    if not job.is_in_sweep and own.cost["phrases"]:
        for name in (name for name in _QUICK_MODELS if name not in composers):
            composers[name] = fit_composition(own.space, name, cache_dir=job.cache.root).composer
    return composers
