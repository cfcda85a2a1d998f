import pytest

import npbracket as nb
from npbracket.language.phrase import Phrase
from npbracket.language.terms import Terms
from npbracket.language.tree import spans


@pytest.mark.parametrize(
    ("terms", "text", "found"),
    [
        (["Burnt Orange"], "BURNT orange curtains", {(0, 2)}),
        (["access controls"], "weak access control policy", {(1, 3)}),
        (["field mouse"], "field mice nests", {(0, 2)}),
        (["test run"], "test runs log", {(0, 2)}),
        (["oil company"], "oil company’s report", {(0, 2)}),
        (["the Hague court"], "Hague court ruling", {(0, 2)}),
        (["build permit", "tea", ""], "building permit tea", set()),
        (["olive oil", "olive oil bottle"], "olive oil bottle cap", {(0, 2), (0, 3)}),
        (["red wine", "wine glass rack"], "red wine glass rack", {(1, 4)}),
        (["red wine", "wine glass"], "red wine glass", set()),
    ],
)
def test_terms_match_whatever_their_case_and_number(terms, text, found):
    assert Terms(terms).spans_in(text.split()) == found


def test_a_term_takes_its_determiner_into_the_tree():
    phrase = Phrase(("fly", "zone", "rules"), determiners=("no",))
    whole = Phrase(("no", "fly", "zone", "rules"), frozenset([(0, 3)]))
    assert Terms(["no fly zone"]).constrain(phrase) == whole


@pytest.fixture(scope="module", params=["paper", "recursive"])
def model(request, tiny_bracketer):
    return tiny_bracketer if request.param == "paper" else nb.Bracketer.load()


def test_either_term_decides_three_words(model):
    for term, side in [("CRUDE oils", "left"), ("oil Banks", "right")]:
        [answer] = model.bracket("the crude oil bank", k_best=2, terms=[term])
        assert (answer.bracketing, answer.alternatives) == (side, [])


def test_crossing_terms_of_one_length_leave_it_to_the_model(model):
    text = "crude oil bank"
    assert model.bracket(text, terms=["crude oil", "oil bank"]) == model.bracket(text)


def test_probabilities_are_over_the_trees_that_remain(model):
    def trees(terms):
        [answer] = model.bracket("crude oil bank loan", k_best=5, terms=terms, noun_phrases=True)
        return dict([(answer.structure, answer.probability), *answer.other_structures])

    remaining = {tree: p for tree, p in trees(None).items() if (1, 3) in spans(tree)}
    expected = {tree: p / sum(remaining.values()) for tree, p in remaining.items()}
    assert len(expected) == 2
    assert trees(["oil bank"]) == pytest.approx(expected, abs=1e-4)


def test_a_term_that_starts_with_a_number_or_determiner_stays_whole(model):
    answers = model.bracket(["a two oil bank", "no oil bank loan"], terms=["two oil", "no oil"])
    assert "(two oil)" in answers[0].tree
    assert "(no oil)" in answers[1].tree
