import importlib.util
import lzma
import os
from pathlib import Path

import pytest

from npbracket import NpbracketError
from npbracket.datasets.running_text.other_text import read_judged_texts
from npbracket.datasets.running_text.reading import read_sources_of_phrases, read_written_phrases

POSSESSOR = """\
1	The	_	DET	DT	_	3	det	_	_
2	oil	_	NOUN	NN	_	3	compound	_	_
3-4	company's	_	_	_	_	_	_	_	_
3	company	_	NOUN	NN	_	6	nmod:poss	_	_
4	's	_	PART	POS	_	3	case	_	_
5	annual	_	ADJ	JJ	_	6	amod	_	_
6	report	_	NOUN	NN	_	7	nsubj	_	_
7	came	_	VERB	VBD	_	0	root	_	SpaceAfter=No
8	.	_	PUNCT	.	_	7	punct	_	_
"""


def summary(path):
    return {p.gold: (p.words[p.head], *sorted(p.kinds)) for p in read_written_phrases(path)}


def test_a_possessor_is_one_word_and_the_article_is_left_out(saved):
    [phrase] = read_written_phrases(saved(POSSESSOR, "a.conllu"))
    assert (phrase.gold, phrase.arcs) == ("((oil company's) (annual report))", (1, 3, 3, -1))
    assert phrase.kinds == {"base", "4 or more", "possessor"}
    assert phrase.sentence == "The oil company's annual report came."


def test_what_the_arcs_leave_open_is_not_gold(saved_conllu):
    path = saved_conllu(
        "John/PROPN/5/compound F./PROPN/1/flat Kennedy/PROPN/1/flat memorial/NOUN/5/compound "
        "park/NOUN/0/root",
        "salt/NOUN/4/compound and/CCONJ/3/cc pepper/NOUN/1/conj shakers/NOUN/0/root",
        "big/ADJ/2/amod cup/NOUN/0/root of/ADP/5/case green/ADJ/5/amod tea/NOUN/2/nmod",
        "old/ADJ/2/amod men/NOUN/0/root and/CCONJ/4/cc women/NOUN/2/conj",
        "very/ADV/2/advmod small/ADJ/4/amod 12/NUM/4/nummod cars/NOUN/0/root",
    )
    assert summary(path) == {
        "((John F. Kennedy) (memorial park))": ("park", "4 or more", "base", "name"),
        "((salt and pepper) shakers)": ("shakers", "4 or more", "base", "coordination"),
        "(big cup (of (green tea)))": ("cup", "preposition"),
        "((very small) (12 cars))": ("cars", "4 or more", "base", "number"),
    }
    assert read_written_phrases(path)[2].conventions == {(0, 2)}


def test_penn_trees_give_lists_asides_and_prepositions(saved):
    trees = [
        "(NP (DT the) (ADJP (JJ red) (, ,) (JJ white) (CC and/or) (JJ blue)) (NNS flags))",
        "(NP (NML (NML (NN protein) (NN kinase)) (PRN (-LRB- -LRB-) (NP (NN PK)) (-RRB- -RRB-))) "
        "(NN activity))",
        "(NP (NP (DT a) (NN cup)) (PP (IN of) (NP (JJ hot) (JJ green) (NN tea))))",
        "(NP (NP (JJ spinal) (NN cord)) (CC and) (NP (NN brain)))",
        "(NP (NML (JJ long) (HYPH -) (NN term)) (NN debt) (NN plan))",
    ]
    assert summary(saved("\n".join(f"(S {tree})" for tree in trees), "a.mrg")) == {
        "((red, white and/or blue) flags)": ("flags", "4 or more", "base", "coordination"),
        "(((protein kinase) (PK)) activity)": ("activity", "aside"),
        "(cup (of (hot (green tea))))": ("cup", "preposition"),
        "(hot (green tea))": ("tea", "3 words", "base", "plain"),
        "((spinal cord) and brain)": ("cord", "conjoined"),
        "(long-term (debt plan))": ("plan", "3 words", "base", "plain"),
    }


def test_flat_penn_trees_are_refused(saved):
    with pytest.raises(NpbracketError, match="flat noun phrases"):
        read_written_phrases(saved("(S (NP (NN olive) (NN oil) (NN bottle)))", "a.mrg"))


def test_a_list_keeps_its_capitals_and_may_be_partly_bracketed(saved):
    rows = ["tree", "a cup (of hot (green tea))", "(the New York) Times", "the (olive oil)"]
    phrases = read_written_phrases(saved("\n".join(rows), "own.csv"))
    assert [p.gold for p in phrases] == ["(cup (of hot (green tea)))", "((New York) Times)"]
    assert ["preposition" in phrases[0].kinds, "name" in phrases[1].kinds] == [True, True]


def test_a_list_that_contradicts_itself_names_both_lines(saved):
    with pytest.raises(NpbracketError, match=r"line 2: .* line 1\. Keep one"):
        read_written_phrases(saved("(olive oil) bottle\nOlive (oil bottle)"))


def test_an_earlier_source_has_the_last_word(saved):
    first = saved("(olive oil) bottle", "a.txt")
    second = saved("olive (oil bottle)\ncheap (garden hose)", "b.txt")
    sources = read_sources_of_phrases([first, str(second)])
    assert [[p.gold for p in own] for own in sources] == [
        ["((olive oil) bottle)"],
        ["(cheap (garden hose))"],
    ]


def test_subtrees_are_judged_by_their_heads(saved):
    judged = read_judged_texts(saved(POSSESSOR, "a.conllu"))
    assert {" ".join(words): verdict for words, verdict in judged.items()} == {
        "oil company's": True,
        "oil company's annual report": True,
        "oil company's annual report came": False,
        "report came": False,
    }


@pytest.mark.skipif("NPBRACKET_DATA" not in os.environ, reason="NPBRACKET_DATA is not set")
def test_phrases_of_a_real_treebank_are_those_of_the_reference_definition():
    data = Path(os.environ["NPBRACKET_DATA"])
    spec = importlib.util.spec_from_file_location(
        "reference", data.parent / "tools/real_phrases.py"
    )
    spec.loader.exec_module(reference := importlib.util.module_from_spec(spec))
    path = data / "treebanks/ewt/email.conllu.xz"
    expected = reference.distinct_phrases(lzma.decompress(path.read_bytes()).decode())
    found = [p for p in read_written_phrases(path) if p.kinds & {"base", "preposition"}]
    assert {p.text: (p.spans, p.head) for p in found} == {
        p.text: (p.spans, p.head) for p in expected
    }
