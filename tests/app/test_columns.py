"""`npbracket bracket` on tables and pipes."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest

from npbracket.app.cli import make_parser
from npbracket.app.commands.inputs import read_input

LISTS = Path(__file__).parents[1] / "inputs/lists"


@pytest.fixture
def bracket(run_npbracket, tiny_model_folder):
    return lambda *arguments, **options: run_npbracket(
        "bracket", "--model", tiny_model_folder, *arguments, **options
    )


def rows_of(run, separator="\t"):
    assert run.error is None
    return list(csv.DictReader(run.stdout.splitlines(keepends=True), delimiter=separator))


def test_kept_columns_are_the_same_from_a_file_and_standard_input(bracket):
    path = LISTS / "with-ids.csv"
    rows = rows_of(bracket("--keep-columns", "--input", path))
    assert rows == rows_of(bracket("--keep-columns", stdin=path.read_bytes()))
    assert [(row["id"], row["count"]) for row in rows][2:] == [("3", "1200"), ("4", "7")]
    assert rows[2]["tree"].replace("(", "").replace(")", "") == rows[2]["phrase"]


@pytest.mark.parametrize(
    ("name", "problems"),
    [
        ("blank-rows.csv", ["", "empty", "", "empty", ""]),
        ("headerless-text-row.csv", ["", "", ""]),
        ("na-cells.csv", ["", "missing", "missing", "empty", "missing"]),
    ],
)
def test_every_row_gets_an_answer_or_a_problem(bracket, name, problems):
    rows = rows_of(bracket("--keep-columns", "--input", LISTS / name))
    assert [row["problem"].partition(":")[0] for row in rows] == problems


def test_kept_cells_are_unchanged_but_never_run_or_overwritten(bracket):
    table = b'item,tree,change,note\ncrude oil bank,oak,-0.1234567,"=1+1\n x"\n'
    options = ["--keep-columns", "--column", "item", "--format"]
    (row,) = rows_of(bracket(*options, "csv", stdin=table), ",")
    assert (row["input_tree"], row["change"], row["note"]) == ("oak", "-0.1234567", "'=1+1\n x")
    line = json.loads(bracket(*options, "jsonl", stdin=table).stdout)
    assert (line["input_tree"], line["note"]) == ("oak", "=1+1\n x")
    assert line["tree"] == row["tree"] == "((crude oil) bank)"


def test_json_values_keep_their_types(bracket):
    record = {"id": 7, "phrase": "hot  tea", "tags": ["a"], "price": None}
    run = bracket("--keep-columns", "--format", "jsonl", stdin=json.dumps(record).encode())
    assert json.loads(run.stdout).items() >= record.items()


@pytest.mark.parametrize(
    ("header", "before"), [("", ""), ("id,phrase\n", "1,"), ("id,text\n", "1,")]
)
def test_a_line_on_an_open_pipe_is_handed_on_at_once(monkeypatch, header, before):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # to read too far then ends the input, and does not hang
    with os.fdopen(reading) as stdin, os.fdopen(writing, "w", buffering=1) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(header)
        batches = None
        for phrase in ("olive oil bottle", "hot tea", "big red bus"):
            pipe.write(f"{before}{phrase}\n")
            batches = batches or read_input(make_parser().parse_args(["bracket"]))[1]
            assert [row.text for row in next(batches)] == [phrase]
        batches.close()
