import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from xopen import xopen

from npbracket.common.reading import format_suffix, list_files, read_lines
from npbracket.errors import NpbracketError

TEXT = "".join(f"line {number}\n" for number in range(5000)).encode()
PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def test_lines_lose_their_endings_and_byte_order_mark(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffcafé\r\n\nb\u2028c\rd".encode())
    assert list(read_lines(tmp_path / "a")) == [(1, "café"), (2, ""), (3, "b\u2028c"), (4, "d")]


@pytest.mark.parametrize("suffix", PACKERS)
def test_archives(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(PACKERS[suffix](TEXT))
    assert list(read_lines(path))[-1] == (5000, "line 4999")


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b[:-1],
        lambda b: b[:8] + bytes(50) + b[58:],
        lambda b: b"",
    ],
    ids=["halved", "last byte", "overwritten", "emptied"],
)
@pytest.mark.parametrize("suffix", [*PACKERS, ".zst"])
def test_damaged_archives_never_read_as_whole(tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    with xopen(path, "wb", threads=0) as file:
        file.write(TEXT)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(NpbracketError, match="cut short or damaged"):
        list(read_lines(path))


def test_wrong_encoding_names_the_line(tmp_path):
    (tmp_path / "a").write_bytes("tea\ncafé\n".encode("cp1252"))
    with pytest.raises(NpbracketError, match="line 2: this is not UTF-8"):
        list(read_lines(tmp_path / "a"))
    with pytest.raises(NpbracketError, match="not an encoding"):
        list(read_lines(tmp_path / "a", "klingon"))
    assert list(read_lines(tmp_path / "a", "cp1252"))[1] == (2, "café")


def test_a_workbook_is_not_taken_for_a_wrong_encoding(tmp_path):
    (tmp_path / "list.XLSX").write_bytes(b"PK\x03\x04\x14\x00")
    with pytest.raises(NpbracketError, match=r"is a \.xlsx file, not text. Save .* as CSV"):
        list(read_lines(tmp_path / "list.XLSX"))


def test_missing_paths(tmp_path):
    with pytest.raises(NpbracketError, match="does not exist"):
        list_files(tmp_path / "a")
    with pytest.raises(NpbracketError, match="Cannot open"):
        list(read_lines(tmp_path / "a"))


def test_folders_list_in_order_without_hidden_files(tmp_path):
    for name in ["b.txt", "a/c.txt", ".git/d.txt", ".DS_Store"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_files(tmp_path) == [tmp_path / "a/c.txt", tmp_path / "b.txt"]


def test_format_suffix():
    assert format_suffix(Path("Phrases.v2.TSV.GZ")) == ".tsv"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10", b"texts/a.txt" + bytes(89), b"PAR1\x15\x04\x15\0"],
    ids=["png", "tar", "parquet"],
)
def test_a_binary_file_is_refused_in_any_encoding(tmp_path, content, encoding):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(NpbracketError, match="no text at all"):
        list(read_lines(tmp_path / "a", encoding))


def test_linked_folders_are_listed_once(tmp_path, caplog):
    for name in ["texts/a.txt", "elsewhere/b.txt"]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    texts = tmp_path / "texts"
    links = {"more": "elsewhere", "same": "elsewhere", "loop": "texts", "broken": "gone"}
    for name, target in links.items():
        (texts / name).symlink_to(tmp_path / target)
    assert list_files(texts) == [texts / "a.txt", texts / "more/b.txt"]
    assert "broken, a link that leads nowhere" in caplog.text
