"""What `task=` chooses among, and the settings that each task reads."""

from npbracket.app.config import Config, EvaluateConfig
from npbracket.app.task import Task, given_settings
from npbracket.app.tasks import bracketing, heads, prepare, sweep, training, vectors
from npbracket.bracketing.coordination import COORDINATED

FILE = ("dataset.path", "dataset.download", "dataset.encoding")
TABLE = (*FILE, "dataset.columns")
PHRASES = (*TABLE, "dataset.min_words", "dataset.max_words")
SPACE = ("corpus", "space", "vectors")
COMPOSITION = (*SPACE, "composition", "training")
# `Job.model` refuses a composition, features or a classifier that a saved model was not made with.
_WITH_A_MODEL = ("vectors", "dataset.limit", "training.limit")


def _cross_validating(config: Config) -> list[str]:
    of_features = [name for name in ("encoder", "heads") if name in config.features]
    labels = [*PHRASES, "dataset.tags", "dataset.limit", "folds"]
    return [*labels, *COMPOSITION, "features", "classifier", *of_features]


def _training(config: Config) -> list[str]:
    return [*_cross_validating(config), "controls", "judgements", "coordination", "objective"]


def _rating(config: EvaluateConfig) -> list[str]:
    return [*TABLE, *(["model"] if config.model else COMPOSITION)]


TRAINING_TASKS = {
    "bracketing": Task(training.train_bracketer, _training),
    "heads": Task(heads.train_finder, [*FILE, "corpus", "heads"]),
    # It is given the settings of the run that it prepares for, whatever those are.
    "prepare": Task(prepare.prepare_cache, given_settings),
}
EVALUATION_TASKS = {
    "bracketing": Task(bracketing.score_model, [*PHRASES, "dataset.tags", "model"], _WITH_A_MODEL),
    "compare": Task(bracketing.compare_with_paper, _cross_validating),
    "coordination": Task(
        bracketing.score_coordination, [*FILE, *COMPOSITION], patterns=(COORDINATED,)
    ),
    "similarity": Task(vectors.score_similarity, _rating, _WITH_A_MODEL),
    "plausibility": Task(vectors.score_plausibility, _rating, _WITH_A_MODEL),
    "reconstruction": Task(vectors.score_reconstruction, [*COMPOSITION, "model"]),
    "heads": Task(heads.score_heads, [*FILE, "corpus", "heads"]),
    "induction": Task(heads.score_induction, [*FILE, "corpus", "heads"]),
    "sweep": Task(sweep.report_sweep, ["sweep"], refuses=()),
}
