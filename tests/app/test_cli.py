import csv
import json
import re
from xml.etree import ElementTree

import nltk
import pytest
import torch

import npbracket as nb
from npbracket.app.commands import inputs
from npbracket.common.cache import Cache
from npbracket.space.formats import read_vectors

LINES = ["the crude oil bank", "", "zorb bank loan", "bank of tea", "oil " * 13, "hot café"]
TEXT = "".join(f"{line}\n" for line in LINES).encode()


@pytest.fixture
def bracket(run_npbracket, tiny_model_folder):
    return lambda *arguments, **options: run_npbracket(
        "bracket", "--model", tiny_model_folder, *arguments, **options
    )


def test_text_has_a_line_for_each_line_from_any_source(bracket, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_BATCH", 2)
    (tmp_path / "lines.txt").write_bytes(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"))
    run = bracket(*LINES)
    assert run.stdout == bracket(stdin=TEXT).stdout == bracket("--input", "lines.txt").stdout
    known, blank, unknown, unsupported, long, last = run.stdout.split("\n")[:-1]
    assert known.startswith("(the ((crude oil) bank))\t0.9")
    assert (blank, run.error) == ("", None)
    assert unknown.endswith("\t[unknown: zorb]")
    assert unsupported.startswith("bank of tea\t[unsupported: ")
    assert "[too long: " in long
    assert last == "(hot café)\t1.000"


def test_jsonl_has_the_documented_fields(bracket):
    rows = [json.loads(line) for line in bracket("--format", "jsonl", *LINES).stdout.splitlines()]
    assert [row["phrase"] for row in rows] == LINES
    assert rows[0] == {
        "head": "bank",
        "phrase": "the crude oil bank",
        "tree": "(the ((crude oil) bank))",
        "probability": pytest.approx(1, abs=0.1),
        "unknown": [],
        "spans": [[0, 18], [4, 18], [4, 13]],
        "bracketing": "left",
    }
    assert [*rows[3]] == ["phrase", "tree", "probability", "unknown", "spans", "problem"]
    assert rows[3]["tree"] is None


def test_penn_has_a_line_for_each_line_and_problems_apart(bracket):
    run = bracket("--format", "penn", stdin=TEXT)
    lines = run.stdout.split("\n")[:-1]
    leaves = [" ".join(nltk.Tree.fromstring(line).leaves()) if line else "" for line in lines]
    assert leaves == [*LINES[:3], "", "", LINES[5]]
    assert re.findall(r"Line (\d)", run.stderr) == ["4", "5"]


@pytest.mark.parametrize("lines", [[], ["hot tea"], ["hot tea", "<script>&\x01", "crude oil bank"]])
def test_svg_is_one_document_for_any_number_of_phrases(bracket, lines):
    run = bracket("--format", "svg", stdin="\n".join(lines).encode())
    groups = ElementTree.fromstring(run.stdout).findall("{*}g")
    words = [" ".join(text.text for text in group.findall("{*}text")[:-1]) for group in groups]
    assert words == [line.replace("\x01", "\ufffd") for line in lines]


@pytest.mark.parametrize("terms", ["Oil Banks\ntea\n", "id,term\r\n1,oil bank\r\n"])
def test_terms_come_from_a_list_or_a_table(bracket, tmp_path, terms):
    (tmp_path / "terms.txt").write_text(terms)
    assert bracket("--terms", "terms.txt", "crude oil bank").stdout == "(crude (oil bank))\t1.000\n"


def test_a_file_without_terms_is_refused(bracket, tmp_path):
    (tmp_path / "terms.txt").write_text("count\n3\n12\n")
    assert "no term of two or more words" in bracket("--terms", "terms.txt", "hot tea").error


def test_noun_phrases_are_never_refused_as_sentences(run_npbracket):
    text = "she has read the book"
    assert "[not a noun phrase" in run_npbracket("bracket", "--model", "bundled", text).stdout
    assert run_npbracket("bracket", "--noun-phrases", text).stdout.startswith("(")


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl"])
def test_the_least_sure_phrases_read_back_as_corrected_labels(bracket, tmp_path, format):
    rows = ["phrase,sentence", 'crude tea bank,"=Buy a 27"" crude tea bank"', "Crude Tea Banks,"]
    rows += ["hot tea,", "bank of tea,", "#N/A,"]
    run = bracket("--least-sure", 5, "--format", format, stdin="\n".join(rows).encode())
    assert "Only 1 " in run.stderr
    for tree, span in [("((crude tea) bank)", (0, 2)), ("(crude (tea bank))", (1, 3))]:
        corrected = re.sub(r"\(+crude \(?tea\)? bank\)+", tree, run.stdout, count=1)
        (path := tmp_path / f"labels.{format}").write_text(corrected)
        [phrase] = nb.read_phrases(path, phrases="all")
        assert (phrase.text, phrase.spans) == ("crude tea bank", {span})
        assert phrase.sentence == '=Buy a 27" crude tea bank'


def test_the_version_is_shown(run_npbracket):
    assert re.match(r"npbracket \d+\.\d+", run_npbracket("--version").stdout)


def test_tsv_is_rectangular_and_stays_text(bracket):
    formulas = ['=HYPERLINK("x")', "+oil bank", " @oil", "-2 oil", "\t=1\r=2"]
    run = bracket("--format", "tsv", "--k-best", 2, "--", "crude\toil\nbank", *formulas)
    header, answer, *others = csv.reader(run.stdout.splitlines(), delimiter="\t")
    assert {len(row) for row in [answer, *others]} == {len(header)}
    assert answer[:2] == ["crude oil bank", "((crude oil) bank)"]
    assert answer[header.index("alternatives")].startswith("(crude (oil bank)) 0.0")
    assert [row[0] for row in others] == [f"'{' '.join(text.split())}" for text in formulas]


def test_a_spreadsheet_gives_its_column_of_phrases(bracket, tmp_path):
    table = 'My list\r\nid;Phrase\r\n1;"crude oil bank"\r\n2;hot café\r\n'
    (tmp_path / "list.csv").write_bytes(table.encode("cp1252"))
    assert "list.csv, line 4: this is not UTF-8" in bracket("--input", "list.csv").error
    run = bracket("--input", "list.csv", "--encoding", "cp1252")
    assert run.stdout == bracket("crude oil bank", "hot café").stdout


def test_lines_before_an_undecodable_one_are_answered(bracket):
    run = bracket(stdin=b"hot tea\nhot caf\xe9\n")
    assert run.stdout == "(hot tea)\t1.000\n"
    assert "line 2" in run.error


def test_explain_shows_both_readings(bracket):
    text = bracket("--explain", "crude oil bank", "hot tea").stdout
    for part in ("left reading", "right reading", "oil bank: count 0", "density", "near: "):
        assert part in text
    row = json.loads(bracket("--explain", "--format", "jsonl", "crude oil bank").stdout)
    assert [step["phrase"] for step in row["readings"]["right"]] == [
        "oil bank",
        "(crude (oil bank))",
    ]
    assert set(row["readings"]["left"][0]["neighbours"]) & {"gas", "barrel", "pipeline"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input nowhere.txt", "nowhere.txt"),
        ("--model nowhere tea", "not a saved model"),
        ("--device cuda tea", "sees 0 GPUs"),
        ("--k-best 101 tea", "from 1 to 100"),
        ("--explain --format tsv tea", "--explain does not fit"),
        ("--k-best 2 --format penn tea", "--k-best does not fit"),
        ("--keep-columns --format svg tea", "--keep-columns does not fit"),
        ("--least-sure 0 tea", "needs a number"),
        ("--least-sure 5 --keep-columns tea", "Leave out --keep-columns"),
        ("--terms nowhere.txt tea", "nowhere.txt"),
        ("--encoding klingon", "not an encoding"),
        ("--plugin no_such_module tea", "Cannot import"),
    ],
)
def test_a_mistake_is_named(bracket, monkeypatch, arguments, message):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    run = bracket(*arguments.split())
    assert message in run.error
    assert run.stdout == ""


def test_export_writes_words_and_phrases(run_npbracket, tiny_space, tiny_files, tmp_path):
    options = ["--phrases", "phrases.bin", "--format", "word2vec-binary"]
    assert not run_npbracket("export", "words.bin", "--space", tiny_files / "space", *options).error
    keys, vectors = read_vectors(tmp_path / "words.bin")
    assert (keys, vectors.tolist()) == (tiny_space.keys, tiny_space.vectors.tolist())
    assert "crude-j_oil-n" in read_vectors(tmp_path / "phrases.bin")[0]


def test_export_refuses_phrases_that_a_model_lacks(run_npbracket, tiny_model_folder, tmp_path):
    run = run_npbracket("export", "words", "--phrases", "phrases", "--space", tiny_model_folder)
    assert "Leave out --phrases" in run.error
    assert not (tmp_path / "words").exists()


def test_the_cache_is_listed_and_cleared(run_npbracket, tmp_path):
    cache = Cache(tmp_path)
    for stage in ("space", "composition"):
        cache.stage(stage, "0" * 20, lambda folder: (folder / "data").write_bytes(bytes(100_000)))
    (tmp_path / "notes.txt").write_text("not an entry")

    def last_line(*arguments):
        return run_npbracket("cache", "--cache-dir", tmp_path, *arguments).stdout.splitlines()[-1]

    assert last_line() == f"2 entries, 0.2 MB, in {tmp_path}"
    last_line("clear", "--stage", "composition")
    assert [entry.stage for entry in cache.entries()] == ["space"]
    last_line("clear")
    assert last_line("list").startswith("0 entries")
    assert (tmp_path / "notes.txt").exists()


def test_a_phrase_without_quotes_gets_a_hint(run_npbracket, tiny_model_folder):
    bracket = ["bracket", "--model", tiny_model_folder]
    assert "quotes" in run_npbracket(*bracket, "crude", "oil", "bank").stderr
    assert "quotes" not in run_npbracket(*bracket, "crude oil bank", "tea").stderr
