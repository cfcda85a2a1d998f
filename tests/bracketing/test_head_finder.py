import io
import json
import pickle
import sys
from pathlib import Path

import pytest

import npbracket as nb
from npbracket.app import cli
from npbracket.datasets.conllu import read_sentences

SAVED = Path(__file__).parents[1] / "saved/1"


@pytest.fixture(scope="module")
def finder():
    return nb.HeadFinder.load()


@pytest.fixture
def run_heads(finder, monkeypatch, capsys):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(nb.HeadFinder, "load", lambda *_: finder)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        cli.main(["heads", *arguments])
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("text", "arcs", "source"),
    [
        ("olive oil", [1, -1], "bracketer"),
        ("the olive oil bottle", [3, 2, 3, -1], "bracketer"),
        ("a cup of hot tea", [1, -1, 4, 4, 1], "bracketer"),
        ("cut costs", [-1, 0], "content finder"),
        ("eat fish", [-1, 0], "content finder"),
        ("She has read the book.", [2, 2, -1, 4, 2], "content finder"),
    ],
)
def test_each_text_goes_to_the_model_that_suits_it(finder, text, arcs, source):
    [found] = finder.find(text)
    assert (found.arcs, found.source) == (arcs, source)
    assert finder.parse(found.words) == arcs


def test_heads_agree_with_bracket_on_noun_phrases(finder):
    texts = (SAVED.parents[1] / "inputs/text/heads-disagree.txt").read_text().splitlines()
    assert [found.head for found in finder.find(texts)] == ["onions", "rooms", "film"]
    assert [answer.head for answer in finder.bracketer.bracket(texts)] == [
        "onions",
        "rooms",
        "film",
    ]


def test_vouched_noun_phrases_all_go_to_the_bracketer(finder, run_heads):
    texts = ["cut costs", "she has read the book"]
    lines = run_heads("--noun-phrases", "--format=jsonl", *texts).splitlines()
    answers = finder.bracketer.bracket(texts, noun_phrases=True)
    found = [(line["head"], line["source"]) for line in map(json.loads, lines)]
    assert found == [(answer.head, "bracketer") for answer in answers]
    assert "too long" in finder.find("oil " * 31, noun_phrases=True)[0].problem


def test_text_with_no_answer_keeps_its_place(finder):
    found = finder.find(["?!", "green tea", None, "go " * 300, "they drink the tea"])
    assert [answer.head for answer in found] == [None, "tea", None, None, "drink"]
    assert "no word" in found[0].problem
    assert "300 words" in found[3].problem
    assert finder.find([]) == []


def test_a_saved_finder_answers_alone_and_pickles():
    saved = pickle.loads(pickle.dumps(nb.HeadFinder.load(SAVED / "heads")))
    assert saved.find("olive oil")[0].source == "function finder"


def test_the_bundled_bracketer_opens_by_name():
    assert nb.HeadFinder.load("bundled").find("olive oil")[0].source == "bracketer"


def test_a_saved_bracketer_takes_the_bundled_ones_place():
    [found] = nb.HeadFinder.load(SAVED / "svm-model").find("the crude oil")
    assert (found.arcs, found.source) == ([2, 2, -1], "bracketer")


def test_the_command_says_which_model_answered(run_heads, tmp_path):
    expected = "oil\n  olive\n[by the bracketer]\neat\n  fish\n[by the content finder]\n"
    assert run_heads(stdin=b"olive oil\n\neat fish\n") == expected
    (path := tmp_path / "trees.conllu").write_text(run_heads("--format=conllu", "olive oil"))
    assert path.read_text().startswith("# answered_by = bracketer\n")
    assert [sentence.heads for sentence in read_sentences(path)] == [(1, -1)]


def test_explain_gives_a_verdict_for_two_word_nouns_only(run_heads):
    texts = ["the olive oil", "hot dogs", "eat fish", "olive oil bottle"]
    lines = run_heads("--explain", "--format=jsonl", *texts).splitlines()
    oil, dogs, *others = map(json.loads, lines)
    assert oil["kind_of_last"] > 0.5 > max(oil["kind_of_first"], dogs["kind_of_last"])
    assert not any("kind_of_last" in answer for answer in others)
