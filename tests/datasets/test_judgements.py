import math

import pytest

from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.judgements import (
    JudgedPair,
    JudgedPhrase,
    read_phrase_scores,
    read_phrases_to_score,
    read_rated_pairs,
)
from npbracket.errors import NpbracketError


@pytest.mark.parametrize(
    "text",
    [
        "word1 word2 score\nkiln-n oven-n 41.5\nkiln-n damp-j 3\n",
        "kiln oven 41.500000\nkiln damp 3.000000\n",
        "Ratings\r\n\r\nScore;Word 1;Word 2\r\n41,5;Kiln;Oven\r\n;;\r\n3;Kiln;Damp\r\n",
        '{"w1": "kiln", "w2": "oven", "sim": 41.5}\n{"w1": "kiln", "w2": "damp", "sim": 3}',
    ],
)
def test_word_pairs(saved, text):
    assert read_rated_pairs(saved(text)) == [
        JudgedPair(("kiln",), ("oven",), 41.5),
        JudgedPair(("kiln",), ("damp",), 3),
    ]


def test_simlex_columns_and_endings_that_are_no_tags(saved):
    text = "word1\tword2\tPOS\tSimLex999\tSD(SimLex)\nvitamin-a\tpill\tN\t4.5\t1\nx\ty\tV\t1\t2"
    assert read_rated_pairs(saved(text))[0] == JudgedPair(("vitamin-a",), ("pill",), 4.5, "N")


def test_phrase_pairs(saved):
    text = "type\tphrase1\tphrase2\tmean\tn\tratings\nVO\tbake pie\tfry egg\t3.5\t2\t3,4\n"
    expected = JudgedPair(("bake", "pie"), ("fry", "egg"), 3.5, "VO")
    assert read_rated_pairs(saved(text)) == [expected]


@pytest.mark.parametrize("header", ["phrase,acceptability score\n", ""])
def test_phrase_scores(saved, header):
    path = saved(header + "woolly kiln,0.25\n")
    assert read_phrase_scores(path) == [JudgedPhrase(("woolly", "kiln"), 0.25)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a;b;nan", "line 2.*no number"),
        ("a;b;1e999", "line 2.*no number"),
        ("a;;1", "line 2.*word2 is empty"),
        ("a;b;1,234", "line 2.*decimals or thousands"),
        ("a;b;1.5\nc;d;2,5", "line 3.*decimals or thousands"),
        ("", "no ratings"),
    ],
)
def test_refusals(saved, rows, message):
    with pytest.raises(NpbracketError, match=message):
        read_rated_pairs(saved(f"word1;word2;score\n{rows}"))


def test_a_total_is_no_phrase(saved):
    with pytest.raises(NpbracketError, match="line 3: 'Total' is one word"):
        read_phrase_scores(saved("phrase,score\nwoolly kiln,0.25\nTotal,0.25"))


def test_several_unnamed_scores_are_ambiguous(saved):
    with pytest.raises(NpbracketError, match="Name them word1, word2 and score"):
        read_rated_pairs(saved("kiln\toven\t4.5\t1.2\n"))


def test_columns_of_ratings_can_be_chosen(saved):
    path = saved("a,b,mean,rating\nkiln,oven,4.5,2")
    with pytest.raises(NpbracketError, match=r"1 'a', 2 'b'.*dataset\.columns\.first=NAME"):
        read_rated_pairs(path)
    with pytest.raises(NpbracketError, match="two columns could be the score"):
        read_rated_pairs(path, columns=ColumnNames(first="a", second="b"))
    (pair,) = read_rated_pairs(
        str(path), columns=ColumnNames(first="a", second="b", score="rating")
    )
    assert pair == JudgedPair(("kiln",), ("oven",), 2)


def test_a_row_for_each_rater_is_averaged(saved):
    path = saved("rater,phrase,score\n1,tea cup,4\n1,book worm,1\n2,tea cup,5")
    assert [phrase.score for phrase in read_phrase_scores(path)] == [4.5, 1]


@pytest.mark.parametrize(
    ("text", "score"),
    [("tea cup\n\n", math.nan), ("compound\nTea cup", math.nan), ("tea cup\t4", 4)],
)
def test_phrases_to_score_need_no_ratings(saved, text, score):
    (phrase,) = read_phrases_to_score(saved(text))
    assert (phrase.words, phrase.score) == (("tea", "cup"), pytest.approx(score, nan_ok=True))


def test_ratings_under_an_unknown_name_are_not_passed_over(saved):
    with pytest.raises(NpbracketError, match=r"dataset\.columns\.score"):
        read_phrases_to_score(saved("phrase,literalness\ntea cup,4"))
