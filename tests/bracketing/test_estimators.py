import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict
from sklearn.utils import estimator_checks

from npbracket import BracketingClassifier, PhraseFeatures
from npbracket.language.tree import BRACKETING_NAMES

ESTIMATORS = [PhraseFeatures, BracketingClassifier]
# The others feed an estimator numbers.
CHECKS_WITHOUT_DATA = """
    estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types mixin_order
    no_attributes_set_in_init do_not_raise_errors_in_init_or_set_params get_params_invariance
    set_params parameters_default_constructible
"""


@pytest.fixture(scope="module")
def samples(tiny_phrases):
    return [p.text for p in tiny_phrases], [BRACKETING_NAMES[p.tree] for p in tiny_phrases]


@pytest.fixture(scope="module")
def fitted(tiny_space, samples):
    return BracketingClassifier(space=tiny_space).fit(*samples)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks_pass(estimator):
    for name in CHECKS_WITHOUT_DATA.split():
        getattr(estimator_checks, f"check_{name}")(estimator.__name__, estimator())


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_estimator_keeps_the_contract_on_text(estimator, tiny_space, samples):
    """What scikit-learn checks with numbers: state, copies, order, subsets and containers."""
    texts, labels = samples
    model, method = estimator(space=tiny_space), "transform"
    if estimator is BracketingClassifier:
        method = "predict_proba"
    with pytest.raises(NotFittedError):
        getattr(model, method)(texts)
    before = model.get_params()
    assert model.fit(texts, labels) is model
    assert model.get_params() == before
    assert clone(model).space is tiny_space
    expected = getattr(model, method)(texts)
    for other in (pickle.loads(pickle.dumps(model)), clone(model).fit(np.array(texts), labels)):
        assert getattr(other, method)(texts) == pytest.approx(expected, abs=1e-5)
    column = np.array(texts)[::-7, None]
    assert getattr(model, method)(column) == pytest.approx(expected[::-7], abs=1e-4)
    for bad in ("crude oil bank", [], ["hot tea"], [None], np.ones((3, 2))):
        with pytest.raises(ValueError):
            getattr(model, method)(bad)


def test_the_classifier_answers_as_its_bracketer_does(fitted):
    texts = ["The crude oil bank.", "hot bank loan"]
    left, right = fitted.bracketer_.bracket(texts)
    assert (
        fitted.predict(texts).tolist() == [left.bracketing, right.bracketing] == ["left", "right"]
    )
    chances = fitted.predict_proba(texts)
    assert chances.diagonal() == pytest.approx([left.probability, right.probability])
    assert chances.sum(1) == pytest.approx(1)
    with pytest.warns(UserWarning, match="oil of bank"):
        assert fitted.predict_proba(["oil of bank"])[0] == pytest.approx([1 / 3, 2 / 3], abs=0.03)


def test_labels_are_left_and_right_in_any_case(tiny_space):
    model, texts = BracketingClassifier(space=tiny_space), ["crude oil bank", "hot bank loan"]
    assert model.fit(texts, ["Left", "RIGHT"]).classes_.tolist() == ["Left", "RIGHT"]
    for labels in ([1, 2], ["left", "left"], ["left"], None):
        with pytest.raises(ValueError):
            model.fit(texts, labels)


def test_tools_that_number_the_labels_get_the_same_probabilities(tiny_space, samples):
    texts, labels = map(np.array, samples)
    classifier = {"name": "svm", "strengths": [1]}
    model = BracketingClassifier(["pmi"], classifier=classifier, space=tiny_space)
    known, held = np.arange(0, len(texts), 2), np.arange(1, len(texts), 2)
    expected = clone(model).fit(texts[known], labels[known]).predict_proba(texts[held])
    folds = [(known, held), (held, known)]
    found = cross_val_predict(model, texts, labels, cv=folds, method="predict_proba")
    assert found[held] == pytest.approx(expected)
    voters = VotingClassifier([("only", model)], voting="soft").fit(texts[known], labels[known])
    assert voters.predict_proba(texts[held]) == pytest.approx(expected)
    assert voters.score(texts[held], labels[held]) > 0.9


def test_every_column_is_named_for_what_it_holds(tiny_space):
    sets = "pmi pos plausibility length association smoothed cues shape vectors supervised"
    model = PhraseFeatures(sets.split(), space=tiny_space)
    [values] = model.fit_transform(["crude oil banks"])
    row = dict(zip(model.get_feature_names_out(), values, strict=True))
    assert len(row) == len(values)
    assert not any(name[-1].isdigit() for name in row if not name.startswith("vectors"))
    assert row["pmi_ab"] == row["association_ab_pmi"] > row["association_bc_pmi"] == 0
    assert (row["shape_a_is_adjective"], row["shape_b_is_adjective"]) == (1, 0)
    composed = model.composition_.compose("oil bank")
    assert row["basic_bc_head_cosine"] == pytest.approx(composed @ tiny_space.vector("bank"))
    assert row["vectors_c_3"] ** 2 == pytest.approx(tiny_space.vector("bank")[3], abs=1e-6)
