"""Training and evaluating the finder of heads."""

from npbracket import assets
from npbracket.app.config import Config, EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.dependencies import ParsedSentence, read_sentences
from npbracket.errors import NpbracketError
from npbracket.evaluation.heads import evaluate_heads, evaluate_induction
from npbracket.evaluation.report import Report
from npbracket.heads.finder import SignalFinder
from npbracket.heads.settings import CONTENT


def score_heads(job: Job[EvaluateConfig]) -> Report:
    """Score the choice of head in each of a treebank's dependency pairs."""
    config, source = job.config, _corpus_or_finder(job)
    return Report(*evaluate_heads(source, _sentences(job), config.heads, job.device, config.seed))


def score_induction(job: Job[EvaluateConfig]) -> Report:
    """Score the trees that are built from head scores against those of a treebank."""
    config, source, sentences = job.config, _corpus_or_finder(job), _sentences(job)
    return Report(*evaluate_induction(source, sentences, config.heads, job.device, config.seed))


def train_finder(job: Job[Config]) -> Report:
    """Save a finder. A treebank is optional: it lends its words, and its heads only score."""
    config = job.config
    sentences = _sentences(job) if config.dataset.path or config.dataset.download else []
    text = [s.words for s in sentences if config.heads.treebank_text]
    finder = SignalFinder.train(job.corpus, text, config.heads, job.device, config.seed)
    finder.save(job.output / "model")
    if not sentences:
        return Report([{"name": "model", "scored": "no treebank"}], {})
    return Report(*evaluate_heads(job.corpus, sentences, config.heads, job.device, config.seed))


def _corpus_or_finder(job: Job[EvaluateConfig]) -> Corpus | SignalFinder:
    """Return the corpus to learn from or, if there is none, a saved or the bundled finder."""
    config, model = job.config, job.config.model
    if config.corpus.path:
        return job.corpus
    if not model and config.heads.convention != CONTENT:
        raise NpbracketError(
            f"task={config.task} learns from text. Set corpus.path; or score a saved finder "
            "with model=DIR, or the bundled one with model=bundled."
        )
    folder = model if model and model != "bundled" else str(assets.HEAD_FINDER)
    finder = SignalFinder.load(job.input("model", folder), job.device)
    if config.heads.convention == CONTENT != finder.convention:
        raise NpbracketError(f"{model} finds function heads. Leave out heads.convention.")
    return finder


def _sentences(job: Job[C]) -> list[ParsedSentence]:
    encoding = job.config.dataset.encoding
    return [sentence for path in job.dataset_paths for sentence in read_sentences(path, encoding)]
