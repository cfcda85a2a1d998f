import pytest

from npbracket.datasets.conllu import read_dependency_trees
from npbracket.datasets.source import read_files
from npbracket.errors import NpbracketError


def tokens_of(path):
    (source,) = read_files(path, "utf-8")
    return [token for sentence in read_dependency_trees(source) for token in sentence.tokens]


def test_penn_tags_become_universal(saved_conllu):
    path = saved_conllu("is/VBZ/5/cop Ann/NNP/5/poss 's/POS/2/case oil/NN/5/nn can/noun/0/root")
    tokens = tokens_of(path)
    assert [token.tag for token in tokens] == ["AUX", "PROPN", "PART", "NOUN", "NOUN"]
    assert (tokens[2].fine_tag, tokens[3].relation) == ("POS", "compound")


def test_unknown_tags_name_their_columns(saved_conllu, caplog):
    assert tokens_of(saved_conllu("oil/NN1/2/compound can/NN1/0/root"))
    assert "UPOS and XPOS, which hold the like of 'NN1'" in caplog.text


def test_declared_columns_may_come_in_any_order(saved):
    tokens = tokens_of(saved("# global.columns = FORM HEAD XPOS\nhot\t2\tJJ\ntea\t0\tNN\n"))
    assert [(t.word, t.head, t.tag) for t in tokens] == [("hot", 1, "ADJ"), ("tea", -1, "NOUN")]
    with pytest.raises(NpbracketError, match="line 1: there is no HEAD column"):
        tokens_of(saved("# global.columns = ID FORM\n1\ttea\n"))
