import json
import lzma
import zlib

import numpy as np
import pytest
import safetensors.numpy

from npbracket.common import artifacts
from npbracket.common.artifacts import (
    pack_strings,
    read_artifact,
    replacing,
    unpack_strings,
    write_artifact,
)
from npbracket.errors import DamagedError, NpbracketError

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3).T  # not contiguous


def save(folder, compress=False, **settings):
    arrays = {"matrix": MATRIX, "words": pack_strings(["café", "a\nb"])}
    with replacing(folder, "model") as scratch:
        write_artifact(scratch, "model", settings, arrays, compress)


def load(folder):
    with read_artifact(folder, "model") as content:
        return content


@pytest.mark.parametrize("compress", [False, True])
def test_round_trip(tmp_path, compress):
    save(tmp_path, not compress, name="old")
    save(tmp_path, compress, name="new")
    settings, arrays = load(tmp_path)
    assert settings == {"name": "new"}
    assert arrays["matrix"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert unpack_strings(arrays["words"]) == ["café", "a\nb"]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors*"])
def test_a_cut_file_is_damage(tmp_path, compress, pattern):
    save(tmp_path, compress)
    (file,) = tmp_path.glob(pattern)
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(DamagedError, match="Copy or build it again"):
        load(tmp_path)


@pytest.mark.parametrize("text", ["CUDA out of memory.", "CUDA error: unknown error"])
def test_a_failing_device_is_not_damage(tmp_path, text):
    save(tmp_path)
    with pytest.raises(NpbracketError, match=text) as caught, read_artifact(tmp_path, "model"):
        raise RuntimeError(text)
    assert "damaged" not in str(caught.value)


def test_the_xz_files_of_format_1_open(tmp_path):
    packed = lzma.compress(safetensors.numpy.save({"row": MATRIX[0].copy()}))
    (tmp_path / "model.safetensors.xz").write_bytes(packed)
    header = {"format_version": 1, "compressed": True, "crc32": zlib.crc32(packed)}
    (tmp_path / "model.json").write_text(json.dumps(header))
    assert load(tmp_path)[1]["row"].tolist() == [0, 3]


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(NpbracketError, match="Upgrade"):
        load(tmp_path)


def test_other_folders_are_neither_loaded_nor_replaced(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(NpbracketError, match="not a saved model"):
        load(tmp_path)
    with pytest.raises(NpbracketError, match="Choose a new folder"):
        save(tmp_path)
    assert (tmp_path / "thesis.tex").exists()


def test_unpacking_is_limited(tmp_path, monkeypatch):
    save(tmp_path, compress=True)
    monkeypatch.setattr(artifacts, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(DamagedError, match="unpacks to over 10 bytes"):
        load(tmp_path)
