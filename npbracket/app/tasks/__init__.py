"""What `task=` chooses among, and the settings that each task reads."""

from dataclasses import fields

from npbracket.app.config import Config, EvaluateConfig, TrainConfig
from npbracket.app.job import Job
from npbracket.app.task import (
    EVALUATION_TASKS,
    TRAINING_TASKS,
    Task,
    changed_settings,
    register_task,
)
from npbracket.app.tasks import (
    bracketing,
    heads,
    meaning,
    recursive,
    sweep,
    training,
)
from npbracket.bracketing.paper.coordination import COORDINATED
from npbracket.evaluation.report import Report
from npbracket.heads.kind_kernel import KIND_PATTERNS

__all__ = ["COMPOSITION", "PHRASES", "SPACE", "Job", "Report", "register_task"]

FILE = ("dataset.path", "dataset.download", "dataset.encoding")
TABLE = (*FILE, "dataset.columns")
PHRASES = (*TABLE, "dataset.min_words", "dataset.max_words")
SPACE = ("corpus", "space", "vectors")
COMPOSITION = (*SPACE, "composition", "training")
# `Job.model` refuses a composition, features or a classifier that a saved model was not made with.
MODEL = ("model", "composition", "features", "classifier")
_OF_ENCODERS = {
    "recursive.encoder_learning_rate",
    "recursive.frozen_share",
    "recursive.adapter_rank",
    "recursive.save_encoder",
    "recursive.context_words",
}


def _cross_validating(config: Config) -> list[str]:
    of_features = ["heads"] if "heads" in config.features else []
    if "encoder" in config.features:
        of_features += [f"encoder.{key}" for key in vars(config.encoder) if key != "whole"]
    labels = [*PHRASES, "dataset.tags", "dataset.limit", "folds"]
    if config.dataset.phrases == "plain":
        labels.append("dataset.phrases")
    return [*labels, *COMPOSITION, "features", "classifier", *of_features]


def _judging(config: Config) -> list[str]:
    reads = ["judgements", "dataset.encoding"]
    if config.judgements.relations:
        reads.append("folds.seed")
    if config.judgements.compositionality and config.corpus.path:
        reads += ["corpus", "compositionality"]
    return reads


def _training(config: TrainConfig) -> list[str]:
    return [*_cross_validating(config), *_judging(config), "controls", "coordination", "objective"]


def _recursive(config: TrainConfig) -> list[str]:
    labels = [*PHRASES, "dataset.phrases", "dataset.limit", "folds.count", "folds.seed"]
    of_loop = ("learning_rate", "batch_size", "epochs", "patience", "mixed_precision", "compile")
    training = [f"training.{key}" for key in of_loop]
    network = {f"recursive.{setting.name}" for setting in fields(config.recursive)}
    if config.task != recursive.WITH_ENCODER and not config.init:
        network -= _OF_ENCODERS
    if not config.init:
        network.remove("recursive.replay")
    model = ["composition", *network, "init", *([] if config.init else SPACE)]
    if config.task == recursive.WITH_ENCODER:
        model += ["encoder.models", "encoder.revision", "encoder.depth", "encoder.use_sentences"]
    return [*labels, *training, *model, *_judging(config), "controls", "objective"]


def _scoring(config: EvaluateConfig) -> list[str]:
    system = ["predictions"] if config.predictions else [*MODEL, *_judging(config)]
    return [*PHRASES, "dataset.tags", "dataset.phrases", *system]


def _phrase_vectors(config: EvaluateConfig) -> tuple[str, ...]:
    if config.model:
        return MODEL
    return ("encoder.whole", "encoder.revision") if config.encoder.whole else COMPOSITION


def _rating(config: EvaluateConfig) -> list[str]:
    return [*TABLE, *_phrase_vectors(config)]


def _relations(config: EvaluateConfig) -> list[str]:
    return [*_rating(config), "folds.seed"]


def _meaning(config: EvaluateConfig) -> list[str]:
    return [*_judging(config), *_phrase_vectors(config)]


def _finding_heads(config: EvaluateConfig) -> list[str]:
    of_scoring = [f"heads.{key}" for key in ("convention", "min_words", "max_words", "ties")]
    return [*FILE, *(["corpus", "heads"] if config.corpus.path else ["model", *of_scoring])]


def _scoring_kinds(config: EvaluateConfig) -> list[str]:
    return [*TABLE, *(["model", "composition", "training"] if config.model else COMPOSITION)]


def _compositionality(config: EvaluateConfig) -> list[str]:
    return [*_rating(config), *(["corpus", "compositionality"] if config.corpus.path else [])]


TRAINING_TASKS |= {
    "bracketing": Task(training.train_bracketer, _training),
    "recursive": Task(recursive.train_recursive, _recursive),
    "recursive_encoder": Task(recursive.train_recursive, _recursive),
    "heads": Task(heads.train_finder, [*FILE, "corpus", "heads"]),
    # It is given the settings of the run that it prepares for, whatever those are.
    "prepare": Task(training.prepare_cache, changed_settings),
    "kinds": Task(heads.train_kinds, [*TABLE, *COMPOSITION], patterns=KIND_PATTERNS),
}
EVALUATION_TASKS |= {
    "bracketing": Task(bracketing.score_answers, _scoring),
    "compare": Task(bracketing.compare_with_paper, _cross_validating),
    "coordination": Task(
        bracketing.score_coordination, [*FILE, *COMPOSITION], patterns=(COORDINATED,)
    ),
    "similarity": Task(meaning.score_similarity, _rating),
    "plausibility": Task(meaning.score_plausibility, _rating),
    "reconstruction": Task(meaning.score_reconstruction, [*COMPOSITION, "model"]),
    "heads": Task(heads.score_heads, _finding_heads),
    "induction": Task(heads.score_induction, _finding_heads),
    "kinds": Task(heads.score_kinds, _scoring_kinds),
    "compositionality": Task(meaning.score_compositionality, _compositionality),
    "relations": Task(meaning.score_relations, _relations),
    "meaning": Task(meaning.score_judgements, _meaning),
    "sweep": Task(sweep.report_sweep, ["sweep"]),
}
