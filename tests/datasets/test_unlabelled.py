import pytest

from npbracket.datasets.labelled import read_phrases
from npbracket.datasets.unlabelled import read_unlabelled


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
