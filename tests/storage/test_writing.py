import csv
from pathlib import Path

import pytest

from npbracket.storage.writing import atomic_file, atomic_folder, write_table


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as scratch:
        scratch.write_text("ne")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_swap_puts_the_old_folder_back(tmp_path, monkeypatch):
    folder = tmp_path / "model"
    (folder / "old").mkdir(parents=True)
    rename = Path.rename

    def refuse_scratch(path, target):
        if path.name.startswith(".writing"):
            raise PermissionError
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_scratch)
    with pytest.raises(PermissionError), atomic_folder(folder):
        pass
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "old"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "+x", "-x", "\t=x", "a\n=b", "a\r=b", "a\t=b"]
    write_table(tmp_path / "t.tsv", [{"=name": text, "score": -1 / 3} for text in texts] + [{}])
    with (tmp_path / "t.tsv").open(newline="") as file:
        header, *rows, empty = csv.reader(file, delimiter="\t")
    assert (header, empty) == (["'=name", "score"], ["", ""])
    expected = [f"'{text}" for text in texts[:5]] + ["a\n=b", "a\n=b", "a\t=b"]
    assert rows == [[text, "-0.333333"] for text in expected]
