"""Tasks about what phrases mean: whether they are kinds of their words, and how literal."""

import numpy as np

from npbracket.app.config import Config, EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.composition.composer import Composer
from npbracket.composition.compositionality import Compositionality, score_compositionality
from npbracket.composition.fitted import FittedComposition, fit_composition
from npbracket.datasets.judgements import JudgedPhrase, read_phrases_to_score
from npbracket.datasets.kinds import KindPhrase, read_kinds
from npbracket.evaluation.compositionality import report_compositionality
from npbracket.evaluation.kinds import evaluate_kinds
from npbracket.evaluation.report import Report
from npbracket.heads.kinds import KindScorer
from npbracket.space.formats import write_vectors
from npbracket.space.space import Space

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
    own = _fitted(job, scorer.space) if job.config.model else job.trainer.composition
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


def score_own_phrases(job: Job[EvaluateConfig]) -> Report:
    """Score the compositionality of the dataset's phrases, and write their observed vectors."""
    config = job.config
    how = config.dataset.encoding, config.dataset.columns
    phrases = [phrase for path in job.dataset_paths for phrase in read_phrases_to_score(path, *how)]
    if config.model:
        model = FittedComposition(job.model.space, job.model.composer)
    elif config.space.path and config.corpus.path:
        model = _fitted(job, Space.load(config.space.path, job.device))
    else:
        model = job.trainer.composition
    scores = compositionality_of(job, model, phrases)
    vectors = {"_".join(s.phrase.split()): s.observed for s in scores if s.observed is not None}
    (job.output / "observed.txt").unlink(missing_ok=True)  # an earlier run's
    if vectors:
        write_vectors(
            job.output / "observed.txt", [*vectors], np.array([*vectors.values()]), "word2vec"
        )
    return report_compositionality(scores, phrases)


def compositionality_of(
    job: Job[C], model: FittedComposition, phrases: list[JudgedPhrase]
) -> list[Compositionality]:
    """Score phrases as the run's corpus uses them, or else by the space's own observed vectors."""
    corpus = job.corpus if job.config.corpus.path else None
    texts = [" ".join(phrase.words) for phrase in phrases]
    return score_compositionality(model, texts, corpus, job.config.compositionality.min_count)


def _fitted(job: Job[EvaluateConfig], space: Space) -> FittedComposition:
    config = job.config
    return fit_composition(
        space,
        config.composition,
        training=config.training,
        seed=config.seed,
        cache_dir=job.cache.root,
    )
