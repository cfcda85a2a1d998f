import io
import sys
from pathlib import Path

import pytest

from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.phrases import read_phrases
from npbracket.datasets.unlabelled import read_list
from npbracket.errors import NpbracketError


def read_unlabelled(path, columns=None):
    rows = read_list(path, columns=columns)[1]
    return [(row.text, row.sentence) for row in rows if not row.is_filler]


@pytest.mark.parametrize(
    "text",
    [
        "id,phrase,note\n1,long term debt,a\n2,short term loan,b\n",
        "w1,w2,w3\nlong,term,debt\nshort,term,loan\n",
        "long,term,debt\nshort,term,loan\n",
    ],
)
def test_three_words_are_a_header_only_if_they_name_what_is_below(saved, text):
    found = [phrase for phrase, _ in read_unlabelled(saved(text, "list.csv"))]
    assert found == ["long term debt", "short term loan"]


@pytest.mark.parametrize("header", ["", "Terms\n"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_lone_column_is_not_split_at_its_spaces(saved, header, place):
    phrases = ["crude oil sector", "olive oil bottle"]
    phrases.insert(place, "credit card late fee")
    path = saved(header + "\n".join(phrases), "list.csv")
    assert [phrase for phrase, _ in read_unlabelled(path)] == phrases


@pytest.mark.parametrize("name", ["list.jsonl", "list.ndjson"])
def test_json_lines(saved, name):
    path = saved('{"phrase": "hot tea", "sentence": "I like hot tea."}\n', name)
    assert list(read_unlabelled(path)) == [("hot tea", "I like hot tea.")]


@pytest.mark.parametrize("name", ["Phrases", "Term"])
def test_a_list_keeps_its_header_once_it_is_labelled(saved, name):
    path = saved(f"{name};label\ncrude oil sector;left\n", "list.csv")
    assert list(read_unlabelled(path)) == [("crude oil sector", None)]
    assert [phrase.text for phrase in read_phrases(path)] == ["crude oil sector"]


def test_a_table_saved_as_text_is_told_by_its_header(saved):
    table = saved("My list\t\nid\tNoun phrase\n7\tcrude oil sector\n", "table.txt")
    lines = saved("crude oil\tsector\n\nhot tea\n", "lines.txt")
    assert list(read_unlabelled(table)) == [("crude oil sector", None)]
    assert [text for text, _ in read_unlabelled(lines)] == ["crude oil\tsector", "", "hot tea"]


PHRASES = ["olive oil bottle", "12 volt battery"]
SAME_FROM_FILE_AND_PIPE = {
    "header": "id,phrase\n1,olive oil bottle\n2,12 volt battery",
    "spaces after commas": "id, phrase\n1, olive oil bottle\n2, 12 volt battery",
    "title": "Spring list, 2024\n\nPhrase;n\nolive oil bottle;1\n;\n12 volt battery;2",
    "one column": "phrase\nolive oil bottle\n12 volt battery",
    "trailing separators": "phrase,,\nolive oil bottle,,\n12 volt battery,,",
    "joined files": "id,phrase\n1,olive oil bottle\n\ufeffid,phrase\n2,12 volt battery",
    "wrapped heading": 'id,"unit\nprice",phrase\n1,2,olive oil bottle\n2,3,12 volt battery',
    "wrapped cells": 'note,phrase\n"a\nb",olive oil bottle\nc,"12 volt\nbattery"',
    "wrapped note": 'phrase\tnote\nolive oil bottle\t"a\nb"\n12 volt battery\tc',
    "markdown": "| id | phrase |\n|---|---|\n| 1 | olive oil bottle |\n| 2 | 12 volt battery |",
    "json array": '[{"id": 1, "phrase": "olive oil bottle"},\n {"phrase": "12 volt battery"}]',
    "json strings": '[\n  "olive oil bottle",\n  "12 volt battery"\n]',
    "note with commas": 'phrase,note\nolive oil bottle,"a\nb, c\nd, 12"\n12 volt battery,e',
    "long quoted cell": f'phrase,note\nolive oil bottle,"{"a " * 70_000}"\n12 volt battery,b',
    "counts": "olive oil bottle,12\n12 volt battery,3",
    "identifiers": "A1\tolive oil bottle\nA2\t12 volt battery",
    "text alone": "id,text\n1,olive oil bottle\n2,12 volt battery",
    "compound over text": "text,compound\nA b c.,olive oil bottle\nD e f.,12 volt battery",
}
IN_DOUBT = {
    "unknown header": "keyword,volume\nolive oil bottle,12\ncheap garden hose,3",
    "header like a phrase": "product name,shop\nolive oil bottle,leeds\ncheap garden hose,york",
    "two columns of text": "olive oil bottle\tkitchen ware\ncheap garden hose\tgarden tools",
    "a name among the rows": "sku,item\nA1,olive oil bottle\nA2,text\nA3,cheap garden hose",
    "two names": "compound,term\nolive oil bottle,kitchen ware",
    "only numbers": "id,count\n1,12\n2,3",
    "header over numbers": "Item description,Q1\nolive oil bottle,3",
    "json text": '{"keyword": "olive oil bottle", "text": "Kitchen ware"}',
}


@pytest.fixture(params=["list.csv", "-"])
def listed(request, saved, monkeypatch):
    """Read text as a list, from a file or from standard input."""

    def read(text, **columns):
        stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode())))
        monkeypatch.setattr(sys, "stdin", stdin)
        path = Path("-") if request.param == "-" else saved(text, request.param)
        return [phrase for phrase, _ in read_unlabelled(path, columns=ColumnNames(**columns))]

    return read


@pytest.mark.parametrize("text", SAME_FROM_FILE_AND_PIPE.values(), ids=SAME_FROM_FILE_AND_PIPE)
def test_lists_as_people_save_them(listed, text):
    assert listed(text) == PHRASES


@pytest.mark.parametrize("text", IN_DOUBT.values(), ids=IN_DOUBT)
def test_doubt_lists_the_columns(listed, text):
    with pytest.raises(NpbracketError, match=r"line \d.*Its columns are 1 '.*--column NAME"):
        listed(text)


def test_a_column_is_chosen_by_name_or_number(listed):
    rows = "A1,olive oil bottle,kitchen ware\nA2,12 volt battery,car parts"
    assert listed(f"sku,Item name,text\n{rows}", phrase="item_name") == PHRASES
    assert listed(rows, phrase="2") == PHRASES
    assert listed(rows, phrase="0") == rows.split("\n")
    for name in ("item", "4"):
        with pytest.raises(NpbracketError, match=f"no column '{name}'.*1 'A1', 2 'olive"):
            listed(rows, phrase=name)


@pytest.mark.parametrize(
    "lines",
    [
        ["terms, conditions and fees", "red, white, and blue flags"],
        ["N,N-dimethyl formamide solution", "1,000 mile journey"],
        ["red,white and blue flags"],
        ["noun phrase", "text"],
        ["text"],
    ],
)
def test_plain_lines_are_not_taken_for_a_table(saved, lines):
    assert [text for text, _ in read_unlabelled(saved("\n".join(lines)))] == lines


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("long,term,debt\nshort,term,loan", "three words are read as one phrase"),
        ('phrase,note\nhot tea,"a\nolive oil,b"', "line 2: a quote joins the next line"),
    ],
)
def test_a_reading_that_may_be_wrong_is_reported(saved, caplog, text, warning):
    assert list(read_unlabelled(saved(text, "list.csv")))
    assert warning in caplog.text


def test_quotes_in_one_column(saved):
    text = 'phrase\n"olive oil\nbottle"\n"smart" phone case\n"big red bus\nsteel pipe 12"'
    found = [phrase for phrase, _ in read_unlabelled(saved(text, "list.csv"))]
    assert found == ["olive oil bottle", '"smart" phone case', '"big red bus', 'steel pipe 12"']


def test_a_json_record_without_the_key_is_an_empty_cell(listed):
    assert listed('{"id": 1}\n{"id": 2, "phrase": "hot tea"}\n{"id": 3}') == ["", "hot tea", ""]


def test_a_cell_past_the_limit_is_named(saved):
    text = 'phrase,note\nhot tea,"' + ("a" * 600_000 + "\n") * 3 + '"'
    with pytest.raises(NpbracketError, match="line 2: a cell has over 1,000,000 characters"):
        read_unlabelled(saved(text, "list.csv"))


def test_a_list_under_one_key_is_not_joined_into_a_phrase(listed):
    with pytest.raises(NpbracketError, match="Write an array"):
        listed('{"phrases": ["olive oil bottle", "12 volt battery"]}')
