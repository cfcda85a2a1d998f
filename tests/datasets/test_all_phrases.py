import importlib.util
import lzma
import os
import random
from pathlib import Path

import pytest

from npbracket import NpbracketError
from npbracket.datasets.judged_texts import read_judged_texts
from npbracket.datasets.phrases import read_phrases, read_sources
from npbracket.language.phrase import Phrase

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
    return {p.gold: (p.words[p.head], *sorted(p.kinds)) for p in read_phrases(path, phrases="all")}


def test_a_possessor_is_one_word_and_the_article_is_left_out(saved):
    [phrase] = read_phrases(saved(POSSESSOR, "a.conllu"), phrases="all")
    assert (phrase.gold, phrase.arcs) == ("((oil company's) (annual report))", (1, 3, 3, -1))
    assert phrase.kinds == {"base", "4 or more", "possessor"}
    assert phrase.sentence == "The oil company's annual report came."


def test_what_the_arcs_leave_open_is_not_gold(saved_conllu):
    path = saved_conllu(
        "John/PROPN/5/compound F./PROPN/1/flat:name Kennedy/PROPN/1/flat:name "
        "memorial/NOUN/5/compound park/NOUN/0/root",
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
    assert read_phrases(path, phrases="all")[2].conventions == {(0, 2)}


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
        read_phrases(saved("(S (NP (NN olive) (NN oil) (NN bottle)))", "a.mrg"))


def test_a_list_keeps_its_capitals_and_may_be_partly_bracketed(saved):
    rows = ["tree", "a cup (of hot (green tea))", "(the New York) Times", "the (olive oil)"]
    phrases = read_phrases(saved("\n".join(rows), "own.csv"), phrases="all")
    assert [p.gold for p in phrases] == ["(cup (of hot (green tea)))", "((New York) Times)"]
    assert ["preposition" in phrases[0].kinds, "name" in phrases[1].kinds] == [True, True]


def test_a_list_that_contradicts_itself_names_both_lines(saved):
    with pytest.raises(NpbracketError, match=r"line 2: .* line 1\. Keep one"):
        read_phrases(saved("(olive oil) bottle\nOlive (oil bottle)"), phrases="all")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("read", [str, lambda path: read_phrases(path, phrases="all")])
def test_a_list_overrules_a_treebank_in_either_order(saved, step, read):
    paths = [saved(POSSESSOR, "a.conllu"), saved("((oil company's) annual) report", "b.txt")]
    of_treebank, [fixed] = read_sources([read(path) for path in paths[::step]])[::step]
    assert (of_treebank, fixed.spans) == ([], {(0, 2), (0, 3)})


def test_two_lists_that_disagree_name_both_places(saved):
    paths = [saved("(olive oil) bottle", "a.txt"), saved("olive (oil bottle)", "b.txt")]
    with pytest.raises(NpbracketError, match=r"b\.txt, line 1: .*a\.txt, line 1"):
        read_sources(paths)


def test_a_list_gives_arcs_heads_and_kinds(saved):
    rows = ["tree,arcs,head,kind,probability", "a cup (of (hot tea)),2 0 5 _ 2,,drink,0.9"]
    rows += ["the (cheap (Garden hose)),,hose,,", "(olive oil) bottle,,bottle,,"]
    phrases = read_phrases(saved("\n".join(rows)), phrases="all")
    assert [p.arcs for p in phrases] == [(-1, 3, -2, 0), (2, 2, -1), (-2, -2, -1)]
    assert phrases[0].kinds == {"preposition", "drink"}


@pytest.mark.parametrize("cells", ["2 0,", "2 1 0,", "0 0 2,", "2 4 0,", ",cap"])
def test_impossible_heads_are_refused(saved, cells):
    with pytest.raises(NpbracketError, match=r"line 2: the (arcs|head)"):
        read_phrases(saved(f"tree,arcs,head\n(olive oil) bottle,{cells}"))


def test_both_attachments_at_once_are_a_hedge(saved, saved_conllu):
    arcs = "cup/NOUN/0/root of/ADP/3/case tea/NOUN/1/nmod on/ADP/5/case ice/NOUN/1/nmod"
    tree = "(NP (NML (NN cup)) (PP (IN of) (NP (NN tea))) (PP (IN on) (NP (NN ice))))"
    for path in (saved_conllu(arcs), saved(tree, "a.mrg")):
        [phrase] = read_phrases(path, phrases="all")
        assert (phrase.spans, phrase.hedges) == ({(1, 3), (3, 5)}, {(1, 5)})


def test_a_treebank_gives_long_phrases_on_request(saved_conllu):
    words = [f"w{n}/NOUN/14/compound" for n in range(13)]
    path = saved_conllu(" ".join([*words, "end/NOUN/0/root"]))
    assert len(read_phrases(path, phrases="all", max_words=20)[0].words) == 14
    with pytest.raises(NpbracketError, match="no labelled phrase"):
        read_phrases(path, phrases="all")


def test_a_written_tree_reads_back(saved):
    draw = random.Random(0)
    pieces = [*"()[]{}\"'“,.;-\\", "x", "PKA", "3", "-LRB-", "RRB", "poly(A)"]
    written = {}
    for _ in range(500):
        words = tuple("".join(draw.choices(pieces, k=draw.randint(1, 3))) for _ in range(4))
        written[words] = Phrase.of_tree(words, draw.choice([((0, 1), (2, 3)), (0, 1, (2, 3))]))
    path = saved("\n".join(["id\ttree", *(f"1\t{p.gold}" for p in written.values())]), "a.tsv")
    assert read_phrases(path, phrases="all") == list(written.values())


def test_subtrees_are_judged_by_their_heads(saved):
    judged = read_judged_texts(saved(POSSESSOR, "a.conllu"))
    assert {" ".join(words): verdict for words, verdict in judged.items()} == {
        "oil company's": True,
        "oil company's annual report": True,
        "oil company's annual report came": False,
        "report came": False,
        "oil": True,
        **dict.fromkeys(["The", "s", "annual"], False),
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
    found = [p for p in read_phrases(path, phrases="all") if p.kinds & {"base", "preposition"}]
    assert {p.text: (p.spans, p.head, p.hedges) for p in found} == {
        p.text: (p.spans, p.head, p.hedges) for p in expected
    }
