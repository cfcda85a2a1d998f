"""Cross-validating the classifier for the scope of coordination."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.paper import tokens
from npbracket.bracketing.paper.coordination import (
    FEWEST_CASES,
    fit_coordinator,
    readings,
    scopes,
    shared_probabilities,
)
from npbracket.composition.composer import Composer
from npbracket.datasets.coordination import SHARED_HEAD
from npbracket.evaluation.report import Report
from npbracket.evaluation.scoring import Scores, answer_with
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import term_of
from npbracket.space.space import Space


def validate_coordinator(space: Space, composer: Composer, cases: Sequence[Phrase]) -> Report:
    """Return the cross-validated accuracy on the scope of coordination, beside two baselines."""
    is_shared = scopes(cases)
    by_model, by_tags = np.zeros((2, len(cases)))
    splits = StratifiedGroupKFold(FEWEST_CASES, shuffle=True, random_state=0)
    for training, held in splits.split(is_shared, is_shared, list(map(_conjuncts, cases))):
        fitted = fit_coordinator(space, composer, [cases[n] for n in training])
        words = [cases[n].words for n in held]
        by_model[held] = shared_probabilities(space, composer, fitted, words)
        seen = Counter((cases[n].tags, is_shared[n]) for n in training)
        by_tags[held] = [seen[cases[n].tags, True] >= seen[cases[n].tags, False] for n in held]

    rivals = {
        "model": _with_refusals(_scores(cases, by_model)),
        "majority": _scores(cases, np.full(len(cases), is_shared.mean())),
        "majority for the gold tags": _scores(cases, by_tags),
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
    return Report(results, metrics, rivals["model"].predictions())


def _scores(cases: Sequence[Phrase], chances: np.ndarray) -> Scores:
    """Score the likelier reading of each case, given the chance that its outer word is shared."""
    answers = [
        answer_with(case, readings(case.words)[chance < 0.5], max(chance, 1 - chance))
        for case, chance in zip(cases, chances.tolist(), strict=True)
    ]
    return Scores(cases, answers)


def _with_refusals(scores: Scores) -> Scores:
    """Take away the answers to phrases that a model refuses to read, which users would not get."""
    readable = tokens.split_readable(scores.phrases)
    answers = [a if n in readable else Bracketing(a.phrase) for n, a in enumerate(scores.answers)]
    return Scores(scores.phrases, answers)


def _conjuncts(case: Phrase) -> str:
    """Return the words on either side of the conjunction. Cases that share them share a fold."""
    middle = 1 if readings(case.words)[0] == SHARED_HEAD else 2
    return " ".join(sorted(term_of(case.words[middle + side]) for side in (-1, 1)))
