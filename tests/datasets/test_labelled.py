import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npbracket.common.writing import write_table
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT, show_tree

CLEAN = "phrase\tbracketing\ncafé menu board\tleft\ncheap garden hose\tright\n"
EXPECTED = [
    Phrase.of_tree(("café", "menu", "board"), LEFT),
    Phrase.of_tree(("cheap", "garden", "hose"), RIGHT),
]
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ", "),
    "semicolons": CLEAN.replace("\t", ";"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.upper(),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "combining accent": CLEAN.replace("é", "e\u0301"),
    "title and empty rows": "My phrases, 2024\n\t\n" + CLEAN.replace("\n", "\n\t\n\n"),
    "joined files": f"{CLEAN}\ufeff{CLEAN}",
    "quotes": '"Label","Note","Phrase"\nL,"a,\n""b""","café menu board"\nr,,cheap garden hose',
    "word columns": "Word 3,id,W1,label,w2\nboard,1,café,L,menu\nhose,2,cheap,R,garden",
    "no header": "café menu board,left\ncheap garden hose,right",
    "no header, label first": "1;L;café;menu;board\n2;R;cheap;garden;hose",
    "no header, spaces": "# mine\ncafé menu  board left\ncheap garden hose right",
    "json": '# mine\n{"phrase": "café menu board", "label": "left"}\n\n'
    '{"words": ["cheap", "garden", "hose"], "bracketing": "R"}',
    "brackets": "((café menu) board)\n[cheap [garden hose]]",
    "brackets as label": "phrase,bracketing\nx,(café menu) board\ny,cheap (garden hose)",
    "determiners": "phrase,label\nThe café menu board,left\na cheap garden hose,right",
    "punctuation": "phrase,label\n“café menu board”,left\n- cheap garden hose.,right",
    "listed brackets": "* (café menu) board.\n* cheap (garden hose).",
    "numbered": "1. (café menu) board\n2) cheap (garden hose)",
    "own output": '{"phrase": "the café menu board", "tree": "(the ((café menu) board))", '
    '"bracketing": "left", "probability": 0.9, "unknown": []}\n'
    '{"phrase": "red car", "tree": "(red car)"}\n'
    '{"phrase": "cheap garden hose", "tree": "(cheap (garden hose))", "bracketing": null}',
}
REFUSED = {
    "0/1 labels": ("phrase,label\nolive oil bottle,0", "line 2.*'0' is neither left nor right"),
    "0/1, no header": ("olive oil bottle,1", r"line 1.*not 0 or 1"),
    "both ways": (CLEAN + "Café menu board\tR", r"line 4.*line 2\. Keep one"),
    "no label": (CLEAN + "olive oil bottle", "line 4: no label"),
    "four words": (CLEAN + "big olive oil bottle\tL", "line 4.*has 4"),
    "empty word": ("w1,w2,w3,label\nolive,,bottle,L", "line 2.*has 2"),
    "open quote": (CLEAN + '"olive oil bottle\tL\nbig red bus\tR', "line 4.*quotes"),
    "extra cell": (CLEAN + "olive oil bottle\tL\tR", "line 4.*3 cells"),
    "twin columns": ("phrase,label,label\nolive oil bottle,L,R", "two columns"),
    "rival columns": ("olive oil bottle,L,R", "cannot tell the columns"),
    "row above header": ("olive oil bottle\tL\n" + CLEAN, "line 1.*above the header"),
    "label against tree": ("tree,label\n(olive oil) bottle,right", "line 2.*Correct one"),
    "bad tags": ("phrase,pos,label\nolive oil bottle,NN,L", "line 2.*tags"),
    "flat": ("(olive oil) bottle\ncheap garden hose", "line 2"),
    "unclosed": ("(olive oil bottle", "never closes"),
    "unopened": ("(olive oil)) bottle", "never opened"),
    "long": ("(a b) " * 16, "31 words.*limit is 30"),
    "deep": ("(" * 100_000, "never closes"),
    "broken json": ('{"phrase": "olive oil', "line 1.*JSON"),
    "deep json": ('{"a":' * 100_000, "line 1.*JSON"),
    "json keys": ('{"name": "olive oil bottle"}', "line 1.*keys"),
    "empty": ("", "no labelled phrase"),
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_files_as_people_save_them(saved, text):
    assert read_phrases(saved(text)) == EXPECTED


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_file_and_cause(saved, text, message):
    with pytest.raises(NpbracketError, match=rf"data\.txt.*{message}"):
        read_phrases(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "family,tree,maker,left\nright,hand,side,left\nleft,turn,lane,left",
        "(family tree) maker\n(right hand) side\n(left turn) lane",
    ],
)
def test_words_are_not_taken_for_headers_or_labels(saved, text):
    found = [phrase.text for phrase in read_phrases(saved(text))]
    assert found == ["family tree maker", "right hand side", "left turn lane"]


def test_a_hashtag_is_no_comment(saved):
    phrases = read_phrases(saved("#tbt photo album,R\nbig red bus,R"))
    assert phrases[0].text == "#tbt photo album"


def test_longer_phrases_and_coordination(saved):
    phrases = read_phrases(saved("(olive oil) (bottle cap)\nold (men and women)"))
    assert [phrase.tree for phrase in phrases] == [((0, 1), (2, 3)), (0, (1, 2, 3))]


def test_repeats_pool_their_tags_and_sentence(saved):
    text = "phrase,pos,label,sentence\nbig red bus,,R,A big red bus.\nbig red bus,aan,R,"
    (phrase,) = read_phrases(saved(text))
    assert (phrase.tags, phrase.sentence) == ("AAN", "A big red bus.")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(saved, encoding):
    path = saved(CLEAN, encoding=encoding)
    with pytest.raises(NpbracketError, match="`encoding`"):
        read_phrases(path)
    assert read_phrases(path, encoding) == EXPECTED


def test_a_folder_is_read_without_its_notes(saved, tmp_path):
    saved("(café menu) board", "a.txt")
    saved("About these files", "README.txt")
    (tmp_path / "b.TSV.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_phrases(tmp_path) == EXPECTED


def test_a_folder_drops_no_file_in_silence(saved, tmp_path, caplog):
    saved("(café menu) board", "LICENSE.txt")
    saved("(café menu) board", "licensed_drugs.csv")
    saved('[{"tree": "cheap (garden hose)"}]', "more.json")
    saved("big red bus\tR", "rest.tab")
    saved("(olive oil) bottle", "sundry.dat")
    assert [phrase.words[0] for phrase in read_phrases(tmp_path)] == ["café", "cheap", "big"]
    assert "sundry.dat" in caplog.text and "LICENSE" not in caplog.text


def test_a_partial_tree_keeps_its_flat_groups(saved):
    [phrase] = read_phrases(saved("a cup (of hot (green tea))"))
    assert phrase.gold == "(cup (of hot (green tea)))"


@pytest.mark.parametrize("row", ["{0} x,left", "a b c,{0}", "({0}) x y z,"])
def test_long_text_is_cut_in_messages(saved, row):
    with pytest.raises(NpbracketError, match="line 2") as raised:
        read_phrases(saved("phrase,label\n" + row.format("1" * 50_000)))
    assert len(str(raised.value)) < 500


def test_our_tables_read_back(tmp_path):
    write_table(tmp_path / "out.tsv", [{"phrase": "@home care plan", "bracketing": "left"}])
    assert read_phrases(tmp_path / "out.tsv")[0].words == ("@home", "care", "plan")


PIECES = [*'()[]{}\t\n,;" #:1', "w1", "tree", "phrase", "label", "left", "oil", "and", "NN", "NP"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["a.txt", "a.mrg", "a.conllu"]))
def test_any_text_gives_whole_trees_or_a_named_error(tmp_path_factory, pieces, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text("".join(pieces))
    try:
        phrases = read_phrases(path)
    except NpbracketError:
        return
    for phrase in phrases:
        shown = show_tree(phrase.tree, phrase.words)
        assert shown.replace("(", "").replace(")", "") == phrase.text
