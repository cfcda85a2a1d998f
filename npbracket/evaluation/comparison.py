"""Table 3 of Lazaridou, Vecchi and Baroni (2013), its analyses, and the controls that it lacks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npbracket.bracketing.features import expand_names
from npbracket.common.progress import progress
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.scoring import Scores
from npbracket.evaluation.statistics import mcnemar, paired_t
from npbracket.language.tree import LEFT, RIGHT
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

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
_HEADLINE, _CONTROL = "pmi + wadd", "pmi + pos"
_CONTROLLED = ("wadd plausibility", "lexfunc plausibility", "pmi + lexfunc", _HEADLINE, _CONTROL)


def compare(
    study: Study,
    training: TrainingSettings,
    features: Sequence[str] = ("pmi", "plausibility"),
    label: str | None = None,
) -> Report:
    """Return the paper's table, with baselines, controls and tests.

    If the study's composition model or the `features` are not the paper's, they get rows too, and
    the report's metrics and predictions are theirs. `label` then names their main row.
    """
    resources = replace(study.resources, training=training)
    study, space = replace(study, resources=resources), resources.space
    composers = {
        name: fit_composer(space, {"name": name}, training, resources.cache, resources.seed)[0]
        for name in dict.fromkeys(model for model, _, _ in _ROWS.values())
    }
    own = _own_rows(resources.composer, features, label)
    systems = {name: (composers[model], used) for name, (model, used, _) in _ROWS.items()}
    systems |= {name: (resources.composer, [*used]) for name, used in own.items()}
    headline = [_HEADLINE, *own][-1]
    tests = [*_TESTS, *((headline, rival) for rival in (_HEADLINE, _CONTROL) if own)]

    studies = {name: study.with_composer(composer) for name, (composer, _) in systems.items()}
    predicted = {n: studies[n].predict(systems[n][1]) for n in progress(systems, "Comparing")}
    main = predicted[headline]
    predicted = {"right": main.always("right")} | lauer_baselines(space, main) | predicted
    is_rare = _rarest_fifth(study)
    in_paper = {"right": _PAPER_RIGHT} | {name: figure for name, (*_, figure) in _ROWS.items()}
    results = [
        {"name": name, "accuracy": None, "paper": in_paper.get(name)}
        | {**scores.row(name), "rare": scores.accuracy(is_rare)}
        for name, scores in predicted.items()
    ]
    controls = [
        {"name": name, "accuracy": predicted[name].accuracy()}
        | _controls(studies[name], systems[name][1])
        for name in progress([*_CONTROLLED, *own], "Running controls")
    ]
    tables = {
        "controls": controls,
        "significance": [_test(predicted, *pair, study.folds) for pair in tests],
        "analyses": _analyses(study, predicted, composers, is_rare),
    }
    metrics = {**main.metrics(), "results": results, **tables}
    rows = [
        row | {name: int(p.is_correct[n]) for name, p in predicted.items()}
        for n, row in enumerate(main.predictions())
    ]
    return Report(results, metrics, rows, tables)


def lauer_baselines(space: Space, like: Scores) -> dict[str, Scores]:
    """Score Lauer's (1995) two models, which need no labels, on the three-word phrases of `like`.

    For a phrase a b c, each says left if ab has the higher PMI: than bc for adjacency, and than ac
    for dependency. PMI is clipped at zero, and a tie goes to the right.
    """
    words, tags = zip(*((phrase.words, phrase.tags) for phrase in like.phrases), strict=True)
    (a, b, c), pmi = space.finder.find(words, tags).terms.T, associations_of(space).positive_pmi
    return {
        name: like.baseline(LEFT if is_left else RIGHT for is_left in pmi(a, b) > rival)
        for name, rival in {"adjacency": pmi(b, c), "dependency": pmi(a, c)}.items()
    }


def _own_rows(
    composer: Composer, features: Sequence[str], label: str | None
) -> dict[str, Sequence[str]]:
    """Return the features of each row that the user's settings add. The last is the main one."""
    options = dict(composer.spec)
    model = options.pop("name")
    if shown := ", ".join(f"{key}={value}" for key, value in options.items() if value != {}):
        model += f"({shown})"
    rows: dict[str, Sequence[str]] = {}
    if model != "wadd":
        rows[f"{model} plausibility"] = ["plausibility"]
    if model != "wadd" or set(expand_names(features)) != set(expand_names(_ROWS[_HEADLINE][1])):
        main = " + ".join(model if name == "plausibility" else name for name in features)
        rows[label or (main if "plausibility" in features else f"{main}, {model}")] = features
    # The paper's own rows keep their names, so one that would clash is marked.
    return {f"{name} (own)" if name in _ROWS else name: used for name, used in rows.items()}


def _controls(study: Study, features: Sequence[str]) -> Row:
    variants = {
        "shuffled_vectors": study.with_shuffled_vectors(),
        "grouped_folds": study.with_grouped_folds(),
        "tagger_tags": study.with_tagger_tags(),
    }
    return {name: variant.predict(features).accuracy() for name, variant in variants.items()}


def _rarest_fifth(study: Study) -> np.ndarray:
    """Return which phrases are in the rarest fifth, by the count of their commoner bigram."""
    space = study.resources.space
    terms = space.finder.find([phrase.words for phrase in study.phrases]).terms
    counts = associations_of(space).count(terms[:, :-1], terms[:, 1:]).max(1)
    # Ties are broken at random, since a file may be sorted by label.
    order = np.lexsort([np.random.default_rng(0).random(len(counts)), counts])
    return np.argsort(order) < len(counts) // 5


def _test(predicted: dict[str, Scores], name: str, rival: str, folds: np.ndarray) -> Row:
    is_scored = predicted[name].is_scored
    first, second = (predicted[key].is_correct[is_scored] for key in (name, rival))
    return {
        "name": name,
        "against": rival,
        "gain": float(first.mean() - second.mean()),
        "p_t_test": paired_t(first, second, folds[is_scored]),
        "p_mcnemar": mcnemar(first, second),
        "paper": _TESTS.get((name, rival)),
    }


def _analyses(
    study: Study,
    predicted: dict[str, Scores],
    composers: dict[str, Composer],
    is_rare: np.ndarray,
) -> list[Row]:
    wadd, pmi = predicted["wadd plausibility"], predicted["pmi"]
    weights = {name: value.tolist() for name, value in composers["wadd"].named_parameters()}
    fell_back = study.with_composer(composers["lexfunc"]).fallback_share()

    def shared(own: Scores, other: Scores) -> float | None:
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
