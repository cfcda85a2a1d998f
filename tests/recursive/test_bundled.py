"""The bundled model, on phrases that stand for their kinds. None was among its labels."""

import csv
from pathlib import Path

import pytest

from npbracket import Bracketer, Space
from npbracket.datasets.phrases import read_phrases
from npbracket.language.tree import spans

PHRASES = read_phrases(Path(__file__).with_name("phrases.txt"), phrases="all")


@pytest.fixture(scope="module")
def model():
    return Bracketer.load()


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.text)
def test_each_kind_of_phrase_has_its_spans(model, phrase):
    [answer] = model.bracket(phrase.text)
    assert spans(answer.structure) >= phrase.spans, answer.tree
    assert not model.learnt.contains([phrase.words]).any()


def test_a_leading_no_or_preposition_can_open_a_modifier(model):
    answers = model.bracket(["no fly zone", "no new taxes", "on call nurse"])
    assert [a.tree for a in answers] == ["((no fly) zone)", "(no (new taxes))", "((on call) nurse)"]


def test_every_constituent_has_a_head(model):
    [answer] = model.bracket("a cup of hot green tea")
    assert (answer.head, answer.arcs) == ("cup", (-1, 4, 4, 4, 0))
    assert answer.constituent_heads == {(0, 5): 0, (1, 5): 4, (2, 5): 4, (3, 5): 4}


@pytest.mark.parametrize(
    "text",
    [
        "The cat sat on the mat.",
        "She sells sea shells",
        "please call me tomorrow",
        "the results were not significant",
        "of the and",
        "see https://example.org/oil prices",
        "www.example.org",
        "zorblat quuxing fnordle",
        "der schnelle braune Fuchs springt",
        "?!",
        None,
    ],
)
def test_what_is_no_noun_phrase_gets_no_confident_tree(model, text):
    [answer] = model.bracket([text])
    assert answer.problem or answer.probability < 0.5


def test_all_the_trees_of_a_phrase_share_its_probability(model):
    [answer] = model.bracket("the central bank interest rate policy", k_best=100)
    trees, chances = zip((answer.tree, answer.probability), *answer.alternatives, strict=True)
    assert len({*trees}) == 14
    assert [*chances] == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1, abs=1e-4)


def test_an_answer_depends_on_neither_its_batch_nor_shouting(model):
    [alone], [_, shouted, _] = (
        model.bracket("crude oil sector"),
        model.bracket(["green tea cup", "CRUDE OIL SECTOR.", "a cup of tea"]),
    )
    assert shouted.tree == alone.tree.upper()
    assert shouted.probability == pytest.approx(alone.probability, abs=1e-5)


def test_it_keeps_what_the_first_bundled_model_offered(model):
    assert model.composer.spec == {"name": "wadd"}
    assert len(model.space.phrases) == len(Space.load().phrases) > 10_000


def test_a_phrase_of_thirty_words_gets_a_tree_and_a_longer_one_a_problem(model):
    words = ("large red steel tool box with five deep drawers and " * 4).split()
    longest, longer = model.bracket([" ".join([*words[:n], "wheels"]) for n in (29, 30)])
    assert len(longest.arcs) == 30
    assert longest.tree.count("(") == longest.tree.count(")") > 20
    assert longer.problem.startswith("too long: the limit is 30")


@pytest.mark.parametrize("text", ["asdfgh", "这是一个中文句子"])
def test_a_lone_token_of_anything_is_no_sure_noun_phrase(model, text):
    junk, noun = model.noun_phrase_probabilities([text, "dog"])
    assert junk < 0.2 < 0.8 < noun
    assert model.bracket(text, noun_phrases=True)[0].probability == 1


def test_the_hard_kinds_of_phrase_are_right_and_were_not_learnt(model):
    with (Path(__file__).parents[1] / "inputs/text/phrases.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    answers = model.bracket(row["phrase"] for row in rows)
    right = [
        answer.head == row["head"]
        and row["must_hold"] in [answer.phrase[a:b] for a, b in answer.spans]
        for row, answer in zip(rows, answers, strict=True)
    ]
    assert sum(right & ~model.learnt.contains(answer.words for answer in answers)) >= 45
