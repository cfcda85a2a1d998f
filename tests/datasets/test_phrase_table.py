import pytest

from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.phrase_table import table_phrases
from npbracket.datasets.source import read_files
from npbracket.errors import NpbracketError
from npbracket.language.tree import show_tree


@pytest.fixture
def trees(saved):
    def read(as_written, text, **columns):
        (source,) = read_files(saved(text), "utf-8")
        return [
            show_tree(p.tree, p.words)
            for p in table_phrases(source, ColumnNames(**columns), as_written)
        ]

    return read


@pytest.mark.parametrize(
    "tree",
    [
        "(cup (of hot (green tea)))",
        "(((protein kinase A) (PKA)) activity)",
        "((poly(A) tail) length)",
        "(([3H]thymidine uptake) assay)",
        "((red, white, and blue) flags)",
    ],
)
def test_written_phrases_stay_as_written(trees, tree):
    assert trees(True, f"(New York) firm\n{tree}") == ["((New York) firm)", tree]


def test_a_written_label_keeps_its_case(trees):
    text = "phrase,label\nThe Olive oil bottle,left\na big red bus,right"
    assert trees(True, text) == ["((Olive oil) bottle)", "(big (red bus))"]


def test_a_written_phrase_needs_some_brackets(trees):
    with pytest.raises(NpbracketError, match=r"line 2.*no brackets"):
        trees(True, "(olive oil) bottle\ncheap garden hose")


def test_chosen_columns_overrule_the_usual_names(trees):
    text = "item,phrase,tree,label,mine\nolive oil bottle,x,(a b) c,L,R"
    assert trees(False, text, phrase="item", label="mine") == ["(olive (oil bottle))"]
    assert trees(False, "olive oil bottle,L,R", label="3") == ["(olive (oil bottle))"]
    assert trees(False, "id,parse\n1,(big red) bus", tree="parse") == ["((big red) bus)"]


def test_two_label_columns_may_agree(trees):
    text = "phrase,label,gold,class\nolive oil bottle,L,left,kitchen"
    assert trees(False, text) == ["((olive oil) bottle)"]


@pytest.mark.parametrize(
    "text",
    [
        "item,answer\nolive oil bottle,left\nbig red bus,right",
        "x1,olive oil bottle,kitchen,leeds,left",
        "text,keyword,label\nsold in shops,olive oil bottle,left",
    ],
)
def test_doubt_names_the_setting(trees, text):
    with pytest.raises(NpbracketError, match=r"Its columns are.*dataset\.columns\.phrase=NAME"):
        trees(False, text)
