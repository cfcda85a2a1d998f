from dataclasses import replace

import numpy as np
import pytest

from npbracket import Bracketer, NpbracketError


def test_an_answer_has_a_tree_its_probability_and_the_runner_up(tiny_bracketer):
    (answer,) = tiny_bracketer.bracket("the crude oil bank", k_best=5)
    assert (answer.tree, answer.bracketing) == ("(the ((crude oil) bank))", "left")
    assert (answer.words, answer.structure) == (["crude", "oil", "bank"], ((0, 1), 2))
    assert answer.probability > 0.9
    assert answer.alternatives == [
        ("(the (crude (oil bank)))", pytest.approx(1 - answer.probability))
    ]


def test_every_line_is_answered_in_order(tiny_bracketer):
    lines = ["oil " * 13, "hot tea", "", "oil", "bank of tea", "crude oil bank loan", "oil " * 12]
    answers = tiny_bracketer.bracket(iter(lines))
    assert [answer.phrase for answer in answers] == lines
    assert [answer.problem is not None for answer in answers] == [1, 0, 1, 0, 1, 0, 0]
    assert [answers[n].tree for n in (1, 3, 5)] == ["(hot tea)", "oil", "((crude oil) (bank loan))"]
    assert not any(answer.bracketing for answer in answers)
    assert tiny_bracketer.bracket([]) == []


def test_unknown_words_are_named_and_backed_off(tiny_bracketer):
    plain, joined = tiny_bracketer.bracket(["Zorbs bank loan", "zorb and bank loan"])
    assert (plain.tree, plain.unknown) == ("(Zorbs (bank loan))", ["Zorbs"])
    assert joined.unknown == ["zorb"]


def test_the_best_trees_share_all_the_probability(tiny_bracketer):
    answers = tiny_bracketer.bracket(["crude oil bank loan tea"] * 30, k_best=100)
    assert len(answers) == 30
    chances = [answers[-1].probability, *(chance for _, chance in answers[-1].alternatives)]
    assert len(chances) == 14
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1)


@pytest.mark.parametrize(
    "tree",
    [
        "(oil and gas)",
        "(oil (barrel and tanker))",
        "((oil barrel) or tea)",
        "((gas & oil) pipeline)",
        "(tea AND (oil pipeline))",
        "(tea ＆ (oil pipeline))",
    ],
)
def test_the_scope_of_coordination_is_found(tiny_bracketer, tree):
    (answer,) = tiny_bracketer.bracket(tree.replace("(", "").replace(")", ""))
    assert (answer.tree, answer.bracketing) == (tree, None)


def test_a_model_that_has_not_learnt_coordination_flags_it(tiny_bracketer):
    untaught = Bracketer(replace(tiny_bracketer.model, coordinator=None))
    (answer,) = untaught.bracket("gas and oil pipeline")
    assert answer.tree is None
    assert answer.problem.startswith("unsupported: coordination")


def test_phrases_and_sentences_may_be_arrays(tiny_bracketer):
    phrases = ["crude oil bank", "hot tea"]
    answers = tiny_bracketer.bracket(np.array(phrases), np.array(["A sentence.", "Another."]))
    assert answers == tiny_bracketer.bracket(phrases)


def test_bad_arguments_are_named(tiny_bracketer):
    with pytest.raises(NpbracketError, match="from 1 to 100"):
        tiny_bracketer.bracket("hot tea", k_best=0)
    with pytest.raises(NpbracketError, match="2 phrases but 1 sentences"):
        tiny_bracketer.bracket(["hot tea", "crude oil"], ["I like hot tea."])


def test_the_bundled_model_brackets_clear_phrases():
    trees = ["((blood pressure) medicine)", "(local (phone company))", "((real estate) agent)"]
    answers = Bracketer.load().bracket(t.replace("(", "").replace(")", "") for t in trees)
    assert [(answer.tree, answer.unknown) for answer in answers] == [(tree, []) for tree in trees]
