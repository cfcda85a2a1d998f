"""Training and cross-validating the classifier for the scope of coordination."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.classifiers import Classifier
from npbracket.bracketing.paper.coordination import FEWEST_CASES, fit_coordinator, readings, scopes
from npbracket.bracketing.paper.model import PaperModel
from npbracket.composition.composer import Composer
from npbracket.datasets.coordination import SHARED_HEAD
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Predictions, predict
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import term_of
from npbracket.language.tree import Tree
from npbracket.space.space import Space


def train_coordinator(
    space: Space, composer: Composer, cases: Sequence[Phrase]
) -> tuple[Classifier, Report]:
    """Return the classifier fitted to all the cases, and its accuracy on held-out ones."""
    return fit_coordinator(space, composer, cases), validate_coordinator(space, composer, cases)


def validate_coordinator(space: Space, composer: Composer, cases: Sequence[Phrase]) -> Report:
    """Return the cross-validated accuracy on the scope of coordination, beside two baselines."""
    is_shared = scopes(cases)
    answers: dict[int, tuple[Tree | None, float]] = {}
    shared_by_tags = np.zeros(len(cases), bool)
    splits = StratifiedGroupKFold(FEWEST_CASES, shuffle=True, random_state=0)
    for training, held in splits.split(is_shared, is_shared, list(map(_conjuncts, cases))):
        fitted = fit_coordinator(space, composer, [cases[n] for n in training])
        # Every case has a conjunction, so this model needs nothing but its coordinator.
        model = Bracketer(PaperModel(space, composer, {}, fitted, coordinator=fitted))
        answers.update(zip(held, predict(model, [cases[n] for n in held]).best, strict=True))
        seen = Counter((cases[n].tags, is_shared[n]) for n in training)
        shared_by_tags[held] = [
            seen[cases[n].tags, True] >= seen[cases[n].tags, False] for n in held
        ]

    def baseline(shared: np.ndarray) -> Predictions:
        best = [(readings(c.words)[not s], 1.0) for c, s in zip(cases, shared, strict=True)]
        return Predictions(cases, best, np.ones(len(cases), bool))

    best = [answers[position] for position in range(len(cases))]
    rivals = {
        "model": Predictions(cases, best, np.ones(len(cases), bool)),
        "majority": baseline(np.full(len(cases), is_shared.mean() >= 0.5)),
        "majority for the gold tags": baseline(shared_by_tags),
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
    return Report(results, metrics, rivals["model"].rows())


def _conjuncts(case: Phrase) -> str:
    """Return the words on either side of the conjunction. Cases that share them share a fold."""
    middle = 1 if readings(case.words)[0] == SHARED_HEAD else 2
    return " ".join(sorted(term_of(case.words[middle + side]) for side in (-1, 1)))
