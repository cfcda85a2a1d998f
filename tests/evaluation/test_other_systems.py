import pytest

from npbracket.errors import NpbracketError
from npbracket.evaluation.other_systems import read_answers
from npbracket.evaluation.scoring import Scores
from npbracket.language.phrase import Phrase
from npbracket.language.tree import read_spans


def phrase_of(written, *hedges):
    words, spans = read_spans(written)
    return Phrase(tuple(words), spans, hedges=frozenset(hedges))


OIL, HOSE = phrase_of("(olive oil) bottle"), phrase_of("cheap (garden hose)")


@pytest.fixture
def score(tmp_path):
    def run(text, *phrases, name="trees.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return Scores(phrases, read_answers(tmp_path / name, phrases))

    return run


@pytest.mark.parametrize(
    "text",
    [
        "(Cheap garden) HOSE\n\n((olive oil) bottle)\n(some other) phrase\n",
        "[the [olive oil] bottle]\ncheap garden hose\n",
        "tree\tprobability\n((olive oil) bottle)\t0.9\n((cheap garden) hose)\t\n",
        "phrase,gold,predicted\nolive oil bottle,right,left\ncheap garden hose,right,left\n",
        "phrase;bracketing\nolive oil bottle;Left\ncheap garden hose;left\n",
        "tree,predicted\ncheap (garden hose),(cheap garden) hose\n,(olive oil) bottle\n",
        '{"tree": "((olive oil) bottle)", "bracketing": "left"}\n{"tree": "(cheap garden hose)"}\n',
        "(TOP (NP (DT an)\n  (NML (NN olive) (NN oil))\n  (NN bottle) (. .)))\n"
        "(NP (NML (JJ cheap) (NN garden)) (NN hose))\n",
        "(NP (NML (NN olive) (NN oil)) (NN bottle))\t0.5\n((cheap garden) hose)\t0.5\n",
    ],
)
def test_trees_are_matched_to_the_gold_however_they_are_written(score, text):
    scores = score(text, OIL, HOSE)
    assert (scores.is_correct.tolist(), scores.is_refused.any()) == ([True, False], False)


def test_a_flat_run_branches_right_only_in_a_penn_tree(score):
    assert score("(NP (JJ cheap) (NN garden) (NN hose))", HOSE).accuracy() == 1
    assert score("(cheap garden hose)", HOSE).accuracy() == 0


def test_a_parsers_tokens_are_joined_into_the_gold_words(score):
    gold = phrase_of("(well-known (U.S. firm's)) (big, (red car))")
    owner = "(NP (ADJP (RB well) (HYPH -) (VBN known)) (NNP U.S.) (NN firm) (POS 's))"
    assert score(f"(NP {owner} (JJ big) (, ,) (JJ red) (NN car))", gold).accuracy() == 1


def test_a_hedge_is_wrong_and_a_missing_phrase_is_wrong_and_counted(score):
    tax = phrase_of("tax (on oil) (in May)", (1, 5))
    assert score("tax (on oil) (in May)", tax).accuracy() == 1
    metrics = score("tax ((on oil) (in May))\n(olive oil) bottle", tax, OIL, HOSE).metrics()
    assert (metrics["accuracy"], metrics["refused"]) == (1 / 3, 1)
    assert "calibration_error" not in metrics


def test_probabilities_are_checked_for_calibration(score):
    text = "tree;probability\n(olive oil) bottle;0,75\n(cheap garden) hose;0,75\n"
    assert score(text, OIL, HOSE, name="a.csv").metrics()["calibration_error"] == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(olive oil) bottle\nOlive (oil bottle)", "line 2.*another tree in .*line 1"),
        ("(olive oil) bottle\n((cheap garden) hose", "line 2.*never closes"),
        ("tree,probability\n(olive oil) bottle,93", "line 2.*no probability"),
        ("predicted\nleft", "line 2.*needs three words"),
        ("(red wine) glass", "No tree .* 'olive oil bottle'"),
        ("phrase\tgold\nolive oil bottle\tleft", "predicted"),
    ],
)
def test_a_faulty_file_is_refused_by_line(score, text, message):
    with pytest.raises(NpbracketError, match=message):
        score(text, OIL, HOSE)
