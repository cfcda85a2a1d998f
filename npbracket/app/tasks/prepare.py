"""task=prepare: do a run's counting and nothing else, so that no GPU is held meanwhile."""

from npbracket.app.config import TrainConfig
from npbracket.app.job import Job
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.space.counted import count_rows
from npbracket.space.settings import COUNTS, SGNS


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
