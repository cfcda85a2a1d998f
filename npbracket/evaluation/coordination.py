"""Training and cross-validating the classifier for the scope of coordination."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit
from sklearn.model_selection import StratifiedGroupKFold

from npbracket.bracketing.classifiers import Classifier, Svm
from npbracket.bracketing.coordination import coordination_features, readings
from npbracket.composition.composer import Composer
from npbracket.corpus.tagger import term_of
from npbracket.datasets.coordination import SHARED_HEAD
from npbracket.datasets.phrase import LabelledPhrase
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Predictions
from npbracket.space.space import Space

_STRENGTH = 1.0
_FOLDS = 10


def scopes(cases: Sequence[LabelledPhrase]) -> np.ndarray:
    """Whether the outer word is shared in each case, if there are enough to learn from."""
    is_shared = np.array([case.tree == readings(case.words)[0] for case in cases])
    if np.bincount(is_shared, minlength=2).min() < _FOLDS:
        raise NpbracketError(f"Coordination needs at least {_FOLDS} cases of each scope. Add more.")
    return is_shared


def train_coordinator(
    space: Space, composer: Composer, cases: Sequence[LabelledPhrase]
) -> tuple[Classifier, Report]:
    """The classifier fitted on all cases, and its accuracy on held-out ones."""
    is_shared = scopes(cases)
    blocks = coordination_features(space, composer, [case.words for case in cases])
    labels = torch.as_tensor(is_shared, device=space.device).float()

    logits, by_tags = np.zeros(len(cases)), np.zeros(len(cases))
    splits = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    for training, held in splits.split(is_shared, is_shared, list(map(_conjuncts, cases))):
        fitted = Svm().fit([block[training] for block in blocks], labels[training], _STRENGTH)
        logits[held] = fitted([block[held] for block in blocks]).cpu().numpy()
        seen = Counter((cases[n].tags, is_shared[n]) for n in training)
        by_tags[held] = [seen[cases[n].tags, True] - seen[cases[n].tags, False] for n in held]

    def predictions(scores: np.ndarray) -> Predictions:
        best = [
            (readings(case.words)[score < 0], float(expit(abs(score))))
            for case, score in zip(cases, scores.tolist(), strict=True)
        ]
        return Predictions(cases, best, np.ones(len(cases), bool))

    rivals = {
        "model": predictions(logits),
        "majority": predictions(np.full(len(cases), is_shared.mean() - 0.5)),
        "majority for the gold tags": predictions(by_tags),
    }
    shares_head = np.array([readings(case.words)[0] == SHARED_HEAD for case in cases])
    results = [
        {"name": name, "accuracy": rival.accuracy()}
        | {"X N and N": rival.accuracy(~shares_head), "X and X N": rival.accuracy(shares_head)}
        for name, rival in rivals.items()
    ]
    metrics = {
        "accuracy": results[0]["accuracy"],
        "majority": results[1]["accuracy"],
        "cases": len(cases),
    }
    return Svm().fit(blocks, labels, _STRENGTH), Report(results, metrics, rivals["model"].rows())


def _conjuncts(case: LabelledPhrase) -> str:
    """The words on either side of the conjunction: cases that share them stay in one fold."""
    middle = 1 if readings(case.words)[0] == SHARED_HEAD else 2
    return " ".join(sorted(term_of(case.words[middle + side]) for side in (-1, 1)))
