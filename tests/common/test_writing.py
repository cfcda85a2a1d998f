import csv
import errno
import os
from pathlib import Path

import pytest

from npbracket.common.writing import atomic_file, atomic_folder, write_table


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
        if path.name == "new":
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


def test_a_save_clears_what_killed_saves_left_but_not_a_running_one(tmp_path):
    folder, kept = tmp_path / "model", [".writing-model-2-0123abcd", ".writing-other-0123abcd"]
    for name in [".writing-model-0123abcd", *kept]:
        (tmp_path / name / "new").mkdir(parents=True)
        os.utime(tmp_path / name, (0, 0))
    with atomic_folder(folder) as running:
        with atomic_folder(folder):
            pass
        assert running.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == [*kept, "model"]


def test_a_full_disk_names_the_path_that_was_asked_for(tmp_path):
    with (
        pytest.raises(OSError, match="No space") as raised,
        atomic_folder(tmp_path / "model") as scratch,
        atomic_file(scratch / "model.json"),
    ):
        raise OSError(errno.ENOSPC, "as a failed write gives it, with no file name")
    assert raised.value.filename == str(tmp_path / "model")
