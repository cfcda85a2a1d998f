"""Table 3 of Lazaridou, Vecchi and Baroni (2013), its analyses, and the controls that it lacks."""

import numpy as np

from npbracket.bracketing.associations import associations_of
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.scoring import Predictions
from npbracket.evaluation.statistics import mcnemar, paired_t
from npbracket.evaluation.study import Study
from npbracket.progress import progress

# Each row's composition model, features, and accuracy in the paper.
_ROWS: dict[str, tuple[str, list[str], float | None]] = {
    "pos": ("wadd", ["pos"], 0.773),
    "dil plausibility": ("dil", ["plausibility"], None),
    "fulladd plausibility": ("fulladd", ["plausibility"], None),
    "lexfunc basic": ("lexfunc", ["basic"], 0.746),
    "lexfunc recursive": ("lexfunc", ["recursive"], 0.740),
    "lexfunc plausibility": ("lexfunc", ["plausibility"], 0.762),
    "wadd basic": ("wadd", ["basic"], 0.759),
    "wadd recursive": ("wadd", ["recursive"], 0.782),
    "wadd plausibility": ("wadd", ["plausibility"], 0.787),
    "pmi": ("wadd", ["pmi"], 0.812),
    "pmi + lexfunc": ("lexfunc", ["pmi", "plausibility"], 0.829),
    "pmi + wadd": ("wadd", ["pmi", "plausibility"], 0.856),
    "pmi + pos": ("wadd", ["pmi", "pos"], None),
    "pmi + pos + wadd": ("wadd", ["pmi", "pos", "plausibility"], None),
}
_PAPER_RIGHT = 0.656
_TESTS = {
    ("wadd basic", "lexfunc basic"): "not significant",
    ("wadd recursive", "lexfunc recursive"): "p < .05",
    ("wadd plausibility", "lexfunc plausibility"): "not significant",
    ("pmi + wadd", "pmi"): "p < .001",
    ("pmi + lexfunc", "pmi"): "p < .05",
    ("wadd plausibility", "pos"): None,
    ("pmi + wadd", "pmi + pos"): None,
    ("pmi + pos + wadd", "pmi + pos"): None,
}
_HEADLINE = "pmi + wadd"
_CONTROLLED = ("wadd plausibility", "lexfunc plausibility", "pmi + lexfunc", _HEADLINE, "pmi + pos")


def compare(study: Study, training: TrainingSettings) -> Report:
    resources = study.resources
    composers = {
        name: fit_composer(
            resources.space, {"name": name}, training, resources.cache, resources.seed
        )[0]
        for name in dict.fromkeys(model for model, _, _ in _ROWS.values())
    }

    def predict(base: Study, name: str) -> Predictions:
        model, features, _ = _ROWS[name]
        return base.with_composer(composers[model]).predict(features)

    predicted = {name: predict(study, name) for name in progress(_ROWS, "Comparing")}
    predicted = {"right": predicted[_HEADLINE].always("right")} | predicted
    is_rare = _rarest_fifth(study)
    in_paper = {"right": _PAPER_RIGHT} | {name: figure for name, (*_, figure) in _ROWS.items()}
    results = [
        {"name": name, "accuracy": None, "paper": in_paper[name]}
        | predictions.row(name)
        | {"rare": predictions.accuracy(is_rare)}
        for name, predictions in predicted.items()
    ]
    variants = {
        "shuffled_vectors": study.with_shuffled_vectors(),
        "grouped_folds": study.with_grouped_folds(),
        "tagger_tags": study.with_tagger_tags(),
    }
    controls = [
        {"name": name, "accuracy": predicted[name].accuracy()}
        | {control: predict(variant, name).accuracy() for control, variant in variants.items()}
        for name in progress(_CONTROLLED, "Running controls")
    ]
    tables = {
        "controls": controls,
        "significance": [_test(predicted, *pair, study.folds) for pair in _TESTS],
        "analyses": _analyses(study, predicted, composers, is_rare),
    }
    metrics = predicted[_HEADLINE].metrics(resources.space) | {"results": results} | tables
    rows = [
        row | {"fold": fold + 1} | {name: int(p.is_correct[n]) for name, p in predicted.items()}
        for n, (row, fold) in enumerate(zip(predicted[_HEADLINE].rows(), study.folds, strict=True))
    ]
    return Report(results, metrics, rows, tables)


def _rarest_fifth(study: Study) -> np.ndarray:
    """By the count of each phrase's commoner bigram."""
    space = study.resources.space
    terms = space.finder.find([phrase.words for phrase in study.phrases]).terms
    counts = associations_of(space).count(terms[:, :-1], terms[:, 1:]).max(1)
    # Ties are broken at random, since a file may be sorted by label.
    order = np.lexsort([np.random.default_rng(0).random(len(counts)), counts])
    return np.argsort(order) < len(counts) // 5


def _test(predicted: dict[str, Predictions], name: str, rival: str, folds: np.ndarray) -> Row:
    is_scored = predicted[name].is_scored
    first, second = (predicted[key].is_correct[is_scored] for key in (name, rival))
    return {
        "name": name,
        "against": rival,
        "gain": float(first.mean() - second.mean()),
        "p_t_test": paired_t(first, second, folds[is_scored]),
        "p_mcnemar": mcnemar(first, second),
        "paper": _TESTS[name, rival],
    }


def _analyses(
    study: Study,
    predicted: dict[str, Predictions],
    composers: dict[str, Composer],
    is_rare: np.ndarray,
) -> list[Row]:
    wadd, pmi = predicted["wadd plausibility"], predicted["pmi"]
    weights = {name: value.tolist() for name, value in composers["wadd"].named_parameters()}
    fell_back = study.with_composer(composers["lexfunc"]).fallback_share()

    def shared(own: Predictions, other: Predictions) -> float | None:
        accuracy = other.accuracy(~own.is_correct)
        return None if accuracy is None else 1 - accuracy

    def ratio(kind: str) -> float:
        modifier, head = weights[f"{kind}.weights"]
        return head / modifier

    rare_gain = (wadd.accuracy(is_rare) or 0) - (pmi.accuracy(is_rare) or 0)
    analyses = [
        ("share of wadd plausibility's errors that pmi also makes", shared(wadd, pmi), 0.29),
        ("share of pmi's errors that wadd plausibility also makes", shared(pmi, wadd), 0.32),
        ("gain of wadd plausibility over pmi on the rarest fifth", rare_gain, 0.081),
        ("wadd head weight over modifier weight, adjective-noun", ratio("adjective"), 2.0),
        ("wadd head weight over modifier weight, noun-noun", ratio("noun"), 1.0),
        ("share of modifiers where lexfunc falls back to wadd", fell_back, None),
    ]
    return [{"name": name, "value": value, "paper": paper} for name, value, paper in analyses]
