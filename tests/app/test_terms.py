import csv
import io
import json
import math

import pytest

TEXT = b"We like olive oil. She bought an olive oil bottle.\n"


def test_standard_input_becomes_json_lines(run_npbracket):
    outcome = run_npbracket("terms", "--format", "jsonl", "--top", 1, stdin=TEXT)
    assert json.loads(outcome.stdout) == {
        "term": "olive oil bottle",
        "count": 1,
        "score": pytest.approx(math.log2(3)),
        "head": "bottle",
        "tree": "((olive oil) bottle)",
        "places": [{"file": "-", "start": 33, "end": 49}],
    }


def test_a_table_has_the_first_place_and_no_formula(run_npbracket, tmp_path):
    (tmp_path / "=a.txt").write_bytes(TEXT)
    outcome = run_npbracket("terms", "=a.txt", "--format", "csv", "--min-count", 2)
    assert list(csv.reader(io.StringIO(outcome.stdout))) == [
        ["term", "count", "score", "head", "tree", "file", "start", "end"],
        ["olive oil", "2", "1", "oil", "(olive oil)", "'=a.txt", "8", "17"],
    ]


def test_known_terms_shape_the_trees_in_plain_text(run_npbracket, tmp_path):
    (tmp_path / "known.txt").write_text("oil bottle\n")
    outcome = run_npbracket("terms", "--terms", "known.txt", stdin=TEXT)
    assert outcome.stdout.splitlines()[1].split(None, 2)[:2] == ["1.6", "1"]
    assert "(olive (oil bottle))" in outcome.stdout


def test_bad_input_is_named(run_npbracket, tmp_path):
    (tmp_path / "old.txt").write_bytes("Notes\nA café table.".encode("cp1252"))
    (tmp_path / "empty").mkdir()
    assert "line 2" in run_npbracket("terms", "old.txt").error
    assert "café table" in run_npbracket("terms", "old.txt", "--encoding", "cp1252").stdout
    assert "missing.txt does not exist" in run_npbracket("terms", "missing.txt").error
    assert "holds no files" in run_npbracket("terms", "empty").error
    assert "No term" in run_npbracket("terms").stderr
