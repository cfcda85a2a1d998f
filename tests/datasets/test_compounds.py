"""Compounds with their relations, as folders of parts and as single tables."""

import pytest

from npbracket import NpbracketError
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.relations import read_relations

ROWS = [
    (modifier, head, relation)
    for modifier, relation in [("steel", "made of"), ("real estate", "topic")]
    for head in ["box", "book", "head", "label", "test", "plan", "door", "fund", "law", "pipe"]
]


def write(path, rows, separator="\t"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(row) + "\n" for row in rows))
    return path


def parts(split):
    return [
        sorted((" ".join(c.modifier), " ".join(c.head), c.relation) for c in part)
        for part in (split.training, split.validation, split.test)
    ]


def test_each_folder_of_parts_is_a_split(tmp_path):
    given = [ROWS[5:15], ROWS[:5], ROWS[15:]]
    for folder in ("lexical", "random"):
        for name, rows in zip(["train", "val", "test"], given, strict=True):
            write(tmp_path / folder / f"{name}.tsv", rows)
    splits = read_relations([tmp_path])
    assert [split.name for split in splits] == ["lexical", "random"]
    [alone] = read_relations([tmp_path / "random"])
    assert parts(alone) == parts(splits[1]) == [sorted(rows) for rows in given]
    with pytest.raises(NpbracketError, match="no compounds to learn from"):
        read_relations([write(tmp_path / "alone/test.tsv", ROWS)])


def test_a_table_without_parts_is_split_by_the_seed_however_it_is_laid_out(tmp_path):
    plain = write(tmp_path / "plain.tsv", ROWS)
    expected = parts(*read_relations([plain]))
    assert [*map(len, expected)] == [14, 2, 4]
    assert sorted(row for part in expected for row in part) == sorted(ROWS)
    assert parts(*read_relations([plain], seed=1)) != expected
    whole = [
        (f"{relation.upper()}.", f"{modifier} {head}".title()) for modifier, head, relation in ROWS
    ]
    path = write(tmp_path / "own.csv", [("Relation", "Compound"), *whole[::-1], whole[0]], ";")
    assert parts(*read_relations([path])) == expected
    path = write(tmp_path / "named.csv", [("x", "y"), *whole], ",")
    assert parts(*read_relations([path], columns=ColumnNames(phrase="y", label="x"))) == expected


def test_a_column_names_the_parts(tmp_path):
    rows = [(*row, "Test" if row[1] == "box" else "train") for row in ROWS]
    path = write(tmp_path / "own.csv", [("modifier", "head", "label", "split"), *rows], ",")
    training, validation, test = parts(*read_relations([path]))
    assert (len(training), len(validation), test) == (16, 2, [ROWS[10], ROWS[0]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, ("steel", "box", "topic")], "line 21: 'steel box' is under topic here"),
        ([*ROWS, ("steel", "", "topic")], "line 21: expected two words"),
        ([("left", "right", "sense"), *ROWS], "line 1: this looks like a header"),
        ([(relation, head, f"{head}s{n}") for n, (_, head, relation) in enumerate(ROWS)], "column"),
        ([(*ROWS[0], "train"), (*ROWS[0], "test")], "under test here, and under training"),
        ([(*ROWS[0], "train"), (*ROWS[1], "tets")], "'tets' is no part"),
        ([], "holds no compounds"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, rows, message):
    with pytest.raises(NpbracketError, match=message):
        read_relations([write(tmp_path / "own.tsv", rows)])
