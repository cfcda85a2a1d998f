"""Evaluations on labelled phrases."""

from dataclasses import replace

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job
from npbracket.app.tasks.meaning import prepare_judgements
from npbracket.bracketing.paper.coordination import scopes
from npbracket.common.writing import write_table
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.folds import assign_folds
from npbracket.evaluation.comparison import compare
from npbracket.evaluation.coordination import validate_coordinator
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.other_systems import read_answers
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Scores
from npbracket.language.phrase import Phrase


def score_answers(job: Job[EvaluateConfig]) -> Report:
    """Score a saved model, the bundled one, or the trees that another system has written."""
    config, judge = job.config, prepare_judgements(job)
    if config.predictions:
        path, phrases = job.input("predictions", config.predictions), _test_set(job, "all")
        scores, name = Scores(phrases, read_answers(path, phrases)), path.stem
    else:
        phrases = _test_set(job, job.model.model.phrases)
        scores, name = Scores.of(job.model, phrases), "model"
    questions = [{"phrase": phrase.text, "sentence": phrase.sentence} for phrase in phrases]
    write_table(job.output / "to_predict.tsv", questions)
    return judge(scores.report(config.name or name), lambda: PhraseVectors.of_model(job.model))


def _test_set(job: Job[EvaluateConfig], usual: str) -> list[Phrase]:
    """Return the phrases that dataset.phrases asks for, or else the `usual` ones."""
    dataset = job.config.dataset
    if (dataset.phrases or ("all" if job.is_on_kept_back else usual)) == "all":
        phrases = [phrase for source in job.written_phrases() for phrase in source]
    else:
        phrases = job.phrases()
    return phrases if dataset.tags == "dataset" else [replace(p, tags=None) for p in phrases]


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
