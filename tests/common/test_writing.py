import csv
import errno
from pathlib import Path

import pytest

from npbracket.common import writing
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


def test_a_save_clears_what_killed_saves_left_but_not_a_running_one(tmp_path):
    folder = tmp_path / "model"
    dead = f"0123abcd_{writing._HOST}_4194305"  # above Linux's largest process id
    kept = [".writing-0123abcd-other", ".writing-0123abcd_faraway0_7-model"]
    for name in [f".writing-{dead}-model", ".writing-0123abcd-model", *kept]:
        (tmp_path / name / "half").mkdir(parents=True)
    with atomic_folder(folder) as running, atomic_folder(folder):
        assert running.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == [*kept, "model"]


def test_a_folder_that_a_killed_save_moved_aside_is_put_back(tmp_path):
    (tmp_path / ".previous-0123abcd-model" / "old").mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "model"):
        raise KeyboardInterrupt
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "model", tmp_path / "model" / "old"]


def test_a_full_disk_names_the_path_that_was_asked_for(tmp_path):
    with (
        pytest.raises(OSError, match="No space") as raised,
        atomic_folder(tmp_path / "model") as scratch,
        atomic_file(scratch / "model.json"),
    ):
        raise OSError(errno.ENOSPC, "as a failed write gives it, with no file name")
    assert raised.value.filename == str(tmp_path / "model")
