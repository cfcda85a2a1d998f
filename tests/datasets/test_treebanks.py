import pytest

from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError
from npbracket.language.tree import show_tree

# Shows that the treebank has inner brackets, and yields no phrase.
MARKED = "(NP (NML (NNP New) (NNP York)) (NN taxi))\n"
BOTTLE = "(NP (NML (NN olive) (NN oil)) (NN bottle))\n"
FLAT_BOTTLE = "(NP (NN olive) (NN oil) (NN bottle))\n"


def shown(read, path):
    try:
        return [f"{show_tree(phrase.tree, phrase.words)} {phrase.tags}" for phrase in read(path)]
    except NpbracketError as error:
        assert "holds no" in str(error)
        return []


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("(NP-SBJ-1 (DT A) (JJ Cheap) (NN garden) (NNS hoses))", ["(cheap (garden hoses)) ANN"]),
        ("(NP (CD 2) (JJP (JJ dark) (JJ red)) (NNS cars) (. .))", ["((dark red) cars) AAN"]),
        (
            "(NP (NP (NNP Al) (POS 's)) (JJ non-stick) (NN café) (NN pan) (-NONE- *U*))",
            ["(non-stick (café pan)) ANN"],
        ),
        (
            "(NP (JJ new) (NML (NML (NN olive) (NN oil)) (NN bottle)) (NN cap))",
            ["(new (((olive oil) bottle) cap)) ANNNN", "((olive oil) bottle) NNN"],
        ),
        ("(S (NP (JJ big) (JJ red) (NN bus)) (NFP :\\))", ["(big (red bus)) AAN"]),
        ("(NP (NN vitamin) (NN c) (NN pill))", []),
        ("(NP (VBG running) (NN water) (NN tap))", []),
        ("(NP (NN salt) (CC and) (NN pepper))", []),
        ("(NP (NP (NN boss)) (NP (NN tax) (NN man)))", []),
        ("(NP" + " (NN word)" * 13 + ")", []),
    ],
)
def test_penn_noun_phrases(saved, tree, expected):
    assert shown(read_phrases, saved(MARKED + tree)) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "my/PRON/4/nmod:poss cheap/ADJ/4/amod garden/NOUN/4/compound hose/NOUN/0/root",
            ["(cheap (garden hose)) ANN"],
        ),
        (
            "olive/NOUN/2/compound oil/NOUN/4/compound bottle/NOUN/4/compound cap/NOUN/0/root",
            ["((olive oil) (bottle cap)) NNNN"],
        ),
        ("sugar/NOUN/2/obl:npmod free/ADJ/3/amod gum/NOUN/0/root", ["((sugar free) gum) NAN"]),
        ("very/ADV/2/advmod old/ADJ/4/amod oak/NOUN/4/compound door/NOUN/0/root", []),
        ("old/ADJ/3/amod London/PROPN/3/compound bus/NOUN/0/root", []),
        ("arcs/NOUN/3/compound cross/NOUN/4/compound in/NOUN/4/compound here/NOUN/0/root", []),
    ],
)
def test_conllu_noun_phrases(saved_conllu, sentence, expected):
    assert shown(read_phrases, saved_conllu(sentence)) == expected


def test_the_first_sentence_is_kept(saved):
    text = f"( (S {BOTTLE} (VP (VBZ leaks)) (. .)) )\n( (S {BOTTLE} (VP (VBZ breaks))) )"
    (phrase,) = read_phrases(saved(text, "a.mrg"))
    assert phrase.sentence == "olive oil bottle leaks ."


def test_phrases_labelled_both_ways_are_dropped_across_files(saved, tmp_path, caplog):
    saved(BOTTLE, "a.tree")
    saved(FLAT_BOTTLE + "(NP (JJ big) (JJ red) (NN bus))", "b.tree")
    with caplog.at_level("INFO"):
        assert shown(read_phrases, tmp_path) == ["(big (red bus)) AAN"]
    assert "Dropped 1 " in caplog.text


def test_a_list_overrules_a_treebank(saved, tmp_path):
    saved(BOTTLE, "a.tree")
    saved("olive (oil bottle)", "b.txt")
    assert shown(read_phrases, tmp_path) == ["(olive (oil bottle)) None"]


@pytest.mark.parametrize("read", [read_phrases, read_coordinations])
def test_flat_penn_trees_are_refused(saved, read):
    with pytest.raises(NpbracketError, match=r"flat noun phrases.*right-branching"):
        read(saved(FLAT_BOTTLE))


def test_a_flat_treebank_cannot_hide_behind_a_good_one(saved, tmp_path):
    saved(BOTTLE, "a.tree")
    saved(FLAT_BOTTLE * 50, "b.mrg")
    with pytest.raises(NpbracketError, match=r"b\.mrg has flat"):
        read_phrases(tmp_path)


def test_a_cut_tree_is_named_by_its_first_line(saved):
    with pytest.raises(NpbracketError, match=r"line 2.*never closes"):
        read_phrases(saved(BOTTLE + "( (S\n (NP (NN oil)", "a.mrg"))


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("(NP (JJ old) (NNS men) (CC and) (NNS women))", ["(old (men and women)) ANCN"]),
        ("(NP (NN car) (NML (NN oil) (CC or) (NN fuel)))", ["(car (oil or fuel)) NNCN"]),
        ("(NP (NP (JJ hot) (NN tea)) (CC and) (NP (NN ice)))", ["((hot tea) and ice) ANCN"]),
        ("(NP (ADJP (JJ red) (CC or) (JJ blue)) (NN ink))", ["((red or blue) ink) ACAN"]),
        ("(NP (DT the) (NN oak) (CC and) (NN elm) (NNS logs))", ["((oak and elm) logs) NCNN"]),
        ("(NP (NP (NN ice)) (CC and) (NP (JJ hot) (NN tea)))", ["(ice and (hot tea)) NCAN"]),
        ("(NP (NN ice) (CC and) (JJ hot) (NN tea))", []),
        ("(NP (ADJP (JJ old) (CC but) (JJ good)) (NN ink))", []),
    ],
)
def test_penn_coordination(saved, tree, expected):
    assert shown(read_coordinations, saved(MARKED + tree)) == expected


def test_conllu_coordination_leaves_out_what_it_cannot_tell(saved_conllu):
    path = saved_conllu(
        "oak/NOUN/4/compound and/CCONJ/3/cc elm/NOUN/1/conj logs/NOUN/0/root",
        "ice/NOUN/0/root and/CCONJ/4/cc hot/ADJ/4/amod tea/NOUN/1/conj",
        "old/ADJ/2/amod men/NOUN/0/root and/CCONJ/4/cc women/NOUN/2/conj",
        "dry/ADJ/2/amod cake/NOUN/0/root and/CCONJ/5/cc hot/ADJ/5/amod tea/NOUN/2/conj",
    )
    expected = ["((oak and elm) logs) NCNN", "(ice and (hot tea)) NCAN"]
    assert shown(read_coordinations, path) == expected
