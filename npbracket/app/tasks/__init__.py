"""What `task=` chooses among."""

from npbracket.app.launching import Tasks
from npbracket.app.tasks import bracketing, heads, sweep, training, vectors

TRAINING_TASKS: Tasks = {"bracketing": training.train_bracketer, "heads": heads.train_finder}
EVALUATION_TASKS: Tasks = {
    "bracketing": bracketing.score_model,
    "compare": bracketing.compare_with_paper,
    "coordination": bracketing.score_coordination,
    "similarity": vectors.score_similarity,
    "plausibility": vectors.score_plausibility,
    "reconstruction": vectors.score_reconstruction,
    "heads": heads.score_heads,
    "induction": heads.score_induction,
    "sweep": sweep.report_sweep,
}
