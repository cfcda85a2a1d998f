import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.judgements import JudgedPhrase, read_phrase_scores
from npbracket.datasets.phrases import read_phrases
from npbracket.datasets.unlabelled import read_list
from npbracket.errors import NpbracketError
from npbracket.language.tree import LEFT, RIGHT

ROWS = [("phrase", "label", "score"), ("olive oil bottle", "L", 4.5), ("big red bus", "R", 1.0)]


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        sheet.cell(50, 1).number_format = "0.0"
    book.save(path)
    return path


@pytest.fixture(params=["xlsx", "parquet"])
def workbook(request, tmp_path):
    path = tmp_path / f"table.{request.param}"
    if request.param == "xlsx":
        return save_workbook(path, data=[("My phrases",), (), *ROWS])
    pq.write_table(pa.table({name: cells for name, *cells in zip(*ROWS, strict=True)}), path)
    return path


def test_a_workbook_serves_as_list_labels_and_ratings(workbook):
    headings, rows = read_list(workbook)
    assert [tuple(headings), *(tuple(row.values.values()) for row in rows)] == ROWS
    assert [phrase.tree for phrase in read_phrases(workbook.parent)] == [LEFT, RIGHT]
    assert read_phrase_scores(workbook)[0] == JudgedPhrase(("olive", "oil", "bottle"), 4.5)


def test_a_damaged_workbook_is_named(workbook):
    workbook.write_bytes(workbook.read_bytes()[:200])
    with pytest.raises(NpbracketError, match=r"Cannot read .*table\..*Save it again"):
        read_list(workbook)


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = save_workbook(tmp_path / "book.xlsx", Spring=ROWS, Autumn=[ROWS[0], ("#N/A", "L", 1)])
    with pytest.raises(NpbracketError, match=r"'Spring', 'Autumn'.*--sheet"):
        read_list(path)
    (row,) = read_list(path, columns=ColumnNames(sheet="autumn"))[1]
    assert "#N/A" in row.problem


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    path = save_workbook(tmp_path / "book.xlsx", **{"Read me": [("Made in May",)], "Data": ROWS})
    assert [phrase.tree for phrase in read_phrases(path)] == [LEFT, RIGHT]


def test_a_formula_without_its_value_is_not_an_empty_cell(tmp_path):
    rows = [("phrase", "length"), ("hot tea", "=LEN(A2)"), ("=LOWER(A2)", 7)]
    _, found = read_list(save_workbook(tmp_path / "book.xlsx", data=rows))
    assert next(found).text == "hot tea"
    with pytest.raises(NpbracketError, match="line 3: a formula was saved without its value"):
        next(found)


def test_parquet_text_may_be_stored_as_bytes(tmp_path):
    pq.write_table(pa.table({"phrase": ["café menu".encode()]}), tmp_path / "a.parquet")
    assert [row.text for row in read_list(tmp_path / "a.parquet")[1]] == ["café menu"]
