"""Corpora as they are distributed give the counts of the same text in a clean file."""

import gzip
import json
import re
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from npbracket.errors import NpbracketError
from npbracket.language.tagger import term_of

INPUTS = Path(__file__).with_name("inputs")
CLEAN = (INPUTS / "clean.txt").read_text()
TEXTS = CLEAN.strip().split("\n\n")
SENTENCES = [
    "The city water board met on Monday .",
    "It raised the annual service fee .",
    "Small garden centres sold fewer hoses .",
    "Olive oil prices fell again .",
    "A new bus route opens in spring .",
    "Ticket machines will accept bank cards .",
]
TERMS = [" ".join(term_of(word) or "_" for word in sentence.split()) for sentence in SENTENCES]


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.mark.parametrize("name", sorted(path.name for path in INPUTS.iterdir()))
def test_every_input_gives_the_same_terms_and_sentences(open_corpus, sentences_of, name):
    assert sentences_of(open_corpus(INPUTS / name), "terms") == TERMS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(".", " ."),
        CLEAN.replace(".", " .").lower(),
        (INPUTS / "wrapped.txt").read_text().lower().replace("\n", " \r\n"),
        json_lines({"id": 1, "Text": text.replace("\n", "\n \n")} for text in TEXTS),
        json_lines({"text": text} for text in [None, TEXTS[0].split("\n"), "", TEXTS[1]]),
        json_lines({"body": textwrap.fill(text.lower(), 40)} for text in TEXTS),
        (INPUTS / "extracted-wiki.txt").read_text().replace("fee.\n", "fee.\n\n"),
    ],
    ids=["tokenised", "and lower", "wrapped", "paragraphs", "lists", "one field", "wiki"],
)
def test_other_preparations_need_no_suffix_or_setting(open_corpus, sentences_of, text):
    assert sentences_of(open_corpus(text), "terms") == TERMS


@pytest.mark.parametrize("suffix", ["parquet", "json.gz"])
def test_another_text_field_is_asked_for(open_corpus, sentences_of, tmp_path, suffix):
    records, path = [{"url": "a.org", "content": text} for text in TEXTS], tmp_path / f"a.{suffix}"
    if suffix == "parquet":
        parquet.write_table(pa.Table.from_pylist(records), path, row_group_size=1)
    else:
        path.write_bytes(gzip.compress(json_lines(records).encode()))
    with pytest.raises(NpbracketError, match=r"no field 'text'.*corpus\.text_field.*url, content"):
        open_corpus(path)
    corpus = open_corpus(path, text_field="content")
    assert sentences_of(corpus, "terms") == TERMS
    assert open_corpus(path, text_field="url").key != corpus.key
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(NpbracketError, match="Copy it again"):
        open_corpus(path, text_field="content")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"text": "cut', "one whole JSON object"),
        ('{"text": 7}', "no text"),
        ('{"a": 1}', "no text"),
    ],
)
def test_a_bad_record_is_reported_with_its_line(open_corpus, line, problem):
    with pytest.raises(NpbracketError, match=f"line 3001: .*{problem}"):
        _ = open_corpus('{"text": "crude oil"}\n' * 3000 + line).vocabulary


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", json.dumps([{"text": text} for text in TEXTS])),
        ("a.json", json.dumps(TEXTS, indent=2)),
        ("a.csv", "id,Text\n" + "".join(f'7,"{text}"\n\n' for text in TEXTS)),
        ("a.csv", "text;id\n" + "".join(f'"{text}";7\n' for text in TEXTS)),
        ("a.tsv", "a\tb\tc\ttext\n" + "".join(f"1\t2\t3\t{s}\n" for s in CLEAN.split("\n"))),
    ],
)
def test_arrays_and_tables_give_only_their_text(open_corpus, sentences_of, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert sentences_of(open_corpus(tmp_path / name), "terms") == TERMS


def test_abbreviations_end_no_lower_cased_sentence(open_corpus, sentences_of):
    corpus = open_corpus("mrs. j. doe left the u.s. in jan. this year. why? oil rose. gas fell")
    sentences = [
        "mrs. j. doe left the u.s. in jan . this year .",
        "why ?",
        "oil rose .",
        "gas fell",
    ]
    assert sentences_of(corpus) == sentences


def test_a_tokenisers_escapes_are_not_words(open_corpus, sentences_of):
    text = "<s> The bank &apos;s long @-@ term <unk> -LRB- R&amp;D -RRB- cost 1 @,@ 200 . '' </s>"
    assert sentences_of(open_corpus(text)) == ["The bank 's long-term _ ( R&D ) cost 1,200 . ' '"]


def test_unwrapping_is_announced_and_can_be_set(open_corpus, sentences_of, caplog):
    assert len(sentences_of(open_corpus(INPUTS / "wrapped.txt", wrapped=False))) > len(TERMS)
    assert sentences_of(open_corpus("a long-\nterm\nplan", wrapped=True)) == ["a long-term plan"]
    open_corpus(re.sub(r"\. ", ".\n", CLEAN))
    open_corpus("".join(f"a headline of about this width, {n}\n" for n in range(30)))
    assert not caplog.text
    open_corpus(INPUTS / "wrapped.txt")
    assert "corpus.wrapped" in caplog.text


@pytest.mark.parametrize("name", ["wrapped.txt", "records.jsonl", "extracted-wiki.txt"])
def test_shard_size_moves_no_boundary(open_corpus, sentences_of, name):
    corpus = open_corpus(f"{(INPUTS / name).read_text()}\n" * 30, shard_characters=1000)
    assert sentences_of(corpus, "terms") == TERMS * 30


def test_a_linked_folder_is_read(open_corpus, sentences_of, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "more").symlink_to(INPUTS)
    documents = sentences_of(open_corpus(tmp_path / "texts"), "terms")
    assert documents == TERMS * len(list(INPUTS.iterdir()))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,review\n1,Crude oil rose.", r"text_field.*id, review"),
        ("a.csv", "Crude oil rose.\nThen, it fell.", "format=text"),
        ("a.csv", 'id,text\n1,"Crude oil rose.\n2,It fell.', "near row 1"),
        ("a.html", "<p>Crude oil rose.</p>", "Extract its text"),
    ],
)
def test_no_table_or_markup_is_counted_as_prose(open_corpus, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(NpbracketError, match=message):
        open_corpus(tmp_path / name)
