"""Training and evaluating the finder of semantic heads."""

from npbracket.app.config import Config
from npbracket.app.job import Job
from npbracket.datasets.dependencies import ParsedSentence, read_sentences
from npbracket.evaluation.heads import evaluate_heads, evaluate_induction
from npbracket.evaluation.report import Report
from npbracket.heads.finder import HeadFinder


def score_heads(job: Job[Config]) -> Report:
    config, sentences = job.config, _sentences(job)
    return Report(*evaluate_heads(job.corpus, sentences, config.heads, job.device, config.seed))


def score_induction(job: Job[Config]) -> Report:
    config, sentences = job.config, _sentences(job)
    return Report(*evaluate_induction(job.corpus, sentences, config.heads, job.device, config.seed))


def train_finder(job: Job[Config]) -> Report:
    """A treebank is optional. It lends its words, and its heads are used only for scoring."""
    config = job.config
    sentences = _sentences(job) if config.dataset.path or config.dataset.download else []
    text = [s.words for s in sentences if config.heads.treebank_text]
    finder = HeadFinder.train(job.corpus, text, config.heads, job.device, config.seed)
    finder.save(job.output / "model")
    return (
        score_heads(job) if sentences else Report([{"name": "model", "scored": "no treebank"}], {})
    )


def _sentences(job: Job[Config]) -> list[ParsedSentence]:
    return read_sentences(job.dataset_path, job.config.dataset.encoding)
