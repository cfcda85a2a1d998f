import struct

import numpy as np
import pytest

from npbracket.errors import NpbracketError
from npbracket.space.formats import FORMATS, read_vectors, write_vectors

KEYS = ["café", "1990", "olive_oil", "▁the"]
VECTORS = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
VECTORS[1] = 0
VECTORS[2, 0] = struct.unpack("<f", b"\n \n ")[0]  # bytes that also separate keys and rows
GENSIM_OPTIONS = {
    "word2vec": (False, True),
    "word2vec-binary": (True, True),
    "glove": (False, False),
}


def assert_reads(path, keys, vectors, **options):
    found_keys, found = read_vectors(path, **options)
    assert found_keys == keys
    np.testing.assert_array_equal(found, np.array(vectors, np.float32), strict=True)


@pytest.mark.parametrize("compression", ["", ".gz"])
@pytest.mark.parametrize(
    ("format", "suffix"), list(zip(FORMATS, [".vec", ".bin", ".txt", ".dm", ".sm"], strict=True))
)
def test_round_trip_is_exact(tmp_path, format, suffix, compression):
    path = tmp_path / f"vectors{suffix}{compression}"
    write_vectors(path, KEYS, VECTORS, format)
    assert_reads(path, KEYS, VECTORS)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("format", GENSIM_OPTIONS)
def test_exchange_with_gensim(tmp_path, format):
    keyed_vectors = pytest.importorskip("gensim.models").KeyedVectors
    binary, header = GENSIM_OPTIONS[format]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    write_vectors(ours, [*KEYS[:3], "real estate"], VECTORS, format)
    loaded = keyed_vectors.load_word2vec_format(ours, binary=binary, no_header=not header)
    assert loaded.index_to_key == [*KEYS[:3], "real␠estate"]
    np.testing.assert_array_equal(loaded.vectors, VECTORS)

    made = keyed_vectors(5)
    made.add_vectors(KEYS, VECTORS)
    made.save_word2vec_format(str(theirs), binary=binary, write_header=header)
    assert_reads(theirs, KEYS, VECTORS, format=format)


@pytest.mark.parametrize(
    "text",
    [
        "route 66 1 2\nb 3 4\nc 5 6\n",
        "\ufeff3 2\r\nroute 66 1 2 \r\n\r\nb\t3\t4\r\nc  5.0 6e0",
        "route 66 1 2\nb 3 4\nb 0 0\nc 5 6\n",
    ],
)
def test_untidy_text(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    assert_reads(tmp_path / "v.txt", ["route 66", "b", "c"], [[1, 2], [3, 4], [5, 6]])


def test_sparse_order_comes_from_rows_and_cols(tmp_path):
    (tmp_path / "m.sm").write_text("a x 1\nb y 2\na x 3\n")
    assert_reads(tmp_path / "m.sm", ["a", "b"], [[4, 0], [0, 2]])
    (tmp_path / "m.rows").write_text("b\t12\nunseen 3\na\t1\n")
    (tmp_path / "m.cols").write_text("y\t7\nx\n")
    assert_reads(tmp_path / "m.sm", ["b", "unseen", "a"], [[2, 0], [0, 0], [0, 4]])
    (tmp_path / "m.cols").write_text("x\n")
    with pytest.raises(NpbracketError, match=r"line 2: 'y' is not in the \.cols"):
        read_vectors(tmp_path / "m.sm")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"", "no vectors"),
        ("v.txt", b"a 1 2\nb 1 2\nc 1\n", "line 3: expected a key and 2 values"),
        ("v.txt", b"a 1 2\nb 1 2\nc 0.5 1 2\n", "line 3: expected a key and 2 values"),
        ("v.txt", b"a 0,1 0,2\n", "line 1.*decimal points"),
        ("v.txt", b"a 1 2\nb 1 nan\n", "line 2.*NaN"),
        ("v.txt", b"a 1 1e99\n", "line 1.*infinite"),
        ("v.txt", b"2 2\na 1 2\n", "declares 2 vectors and holds 1"),
        ("v.txt", b"1 999999\n", "limits"),
        ("v.bin", b"99999999999 300\n", "limits"),
        ("v.bin", b"2 1\na \0\0\0\0b \0\0", "declares 2 vectors and holds 1"),
        ("v.bin", b"1 1\na \0\0\0\0b \0\0\0\0", "holds more"),
        ("v.bin", b"1 1\n\xe9 \0\0\0\0", "`encoding`"),
        ("v.bin", b"a 1 2\n", "line 1.*glove"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NpbracketError, match=message):
        read_vectors(tmp_path / name)


@pytest.mark.parametrize(
    ("keys", "format", "message"),
    [(["a\nb"], "glove", "Rename"), (["a", "b"], "dm", "2 keys"), (["a"], "npy", "Choose")],
)
def test_refused_writes_leave_nothing(tmp_path, keys, format, message):
    with pytest.raises(NpbracketError, match=message):
        write_vectors(tmp_path / "v", keys, np.ones((1, 2)), format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("key", [b"", b" ", "é".encode() * 48 + b"\xc3"])
def test_a_bad_key_costs_only_its_own_row(tmp_path, key):
    rows = [(b"a", 1.5), (key, 2.5), (b"b", 3.5)]
    binary = b"".join(b"%b %b" % (name, struct.pack("<f", value)) for name, value in rows)
    (tmp_path / "v.bin").write_bytes(b"3 1\n" + binary)
    (tmp_path / "v.txt").write_bytes(b"".join(b"%b %f\n" % row for row in rows))
    for name in ("v.bin", "v.txt"):
        assert_reads(tmp_path / name, ["a", "b"], [[1.5], [3.5]])
