"""Training and scoring the finder of heads, and the scorer of kinds."""

from npbracket import assets
from npbracket.app.config import Config, EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.app.tasks.meaning import fitted_to
from npbracket.composition.composer import Composer
from npbracket.composition.fitted import FittedComposition, fit_composition
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.conllu import ParsedSentence, read_sentences
from npbracket.datasets.kinds import KindPhrase, read_kinds
from npbracket.errors import NpbracketError
from npbracket.evaluation.heads import HeadStudy, evaluate_heads, evaluate_induction
from npbracket.evaluation.kinds import evaluate_kinds
from npbracket.evaluation.report import Report
from npbracket.heads.finder import SignalFinder
from npbracket.heads.kinds import KindScorer
from npbracket.heads.settings import CONTENT

_QUICK_MODELS = ("add", "mult", "wadd", "dil", "fulladd", "lexfunc")


def score_heads(job: Job[EvaluateConfig]) -> Report:
    """Score the choice of head in each of a treebank's dependency pairs."""
    return evaluate_heads(_study(job))


def score_induction(job: Job[EvaluateConfig]) -> Report:
    """Score the trees that are built from head scores against those of a treebank."""
    return evaluate_induction(_study(job))


def train_finder(job: Job[Config]) -> Report:
    """Save a finder. A treebank is optional: it lends its words, and its heads only score."""
    config = job.config
    sentences = _sentences(job) if config.dataset.path or config.dataset.download else []
    text = [s.words for s in sentences if config.heads.treebank_text]
    finder = SignalFinder.train(job.corpus, text, config.heads, job.device, config.seed)
    finder.save(job.output / "model")
    if not sentences:
        return Report([{"name": "model", "scored": "no treebank"}], {})
    return evaluate_heads(HeadStudy(job.corpus, sentences, config.heads, job.device, config.seed))


def _study(job: Job[EvaluateConfig]) -> HeadStudy:
    config = job.config
    return HeadStudy(_corpus_or_finder(job), _sentences(job), config.heads, job.device, config.seed)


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
