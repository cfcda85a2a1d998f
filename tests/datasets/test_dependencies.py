import pytest

from npbracket.datasets.conllu import ParsedSentence, read_sentences
from npbracket.errors import NpbracketError

WORD = "1\tGo\t_\tVERB\t_\t_\t0\troot\t_\t_\n"


def test_word_tag_head(saved):
    path = saved("# a comment\nIt\tPRP\t2\ncost\tVBD\t0\n#\t#\t2\n5\tCD\t3\n\n\nGo VB 0")
    assert read_sentences(path) == [
        ParsedSentence(("It", "cost", "#", "5"), (1, -1, 1, 2), (False, False, True, False)),
        ParsedSentence(("Go",), (-1,), (False,)),
    ]


def test_orphans_attach_to_the_nearest_word_above():
    sentence = ParsedSentence(
        ("“", "It", "cost", "(", "$", "5"), (2, 2, -1, 2, 3, 4), (1, 0, 0, 1, 1, 0)
    )
    bare = sentence.without_punctuation()
    assert bare == ParsedSentence(("It", "cost", "5"), (1, -1, 1), (False,) * 3)
    assert sentence.pairs() == [(1, 2)]
    assert bare.pairs() == [(0, 1), (2, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a DT 2\nb NN 1", "line 1.*loop"),
        ("a DT 0\nb NN 3", "line 2.*has 2 words"),
        ("a DT _", "line 1.*head is '_'"),
        ("a DT", "line 1.*expected a word"),
        (WORD + WORD, "line 2.*empty line between"),
        (WORD + "2\thome\t_", "line 2.*10 columns"),
        ("\n", "no sentence"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(NpbracketError, match=message):
        read_sentences(saved(text))
