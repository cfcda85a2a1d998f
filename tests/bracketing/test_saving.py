"""Model folders that are moved, damaged, or from a stranger."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from npbracket import Bracketer, NpbracketError
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.writing import checksum

FILES = ["model.json", "model.safetensors", "space/space.json", "space/space.safetensors"]
LOAD_IN_LITTLE_MEMORY = """
import resource, sys
from pathlib import Path
from npbracket import Bracketer
from npbracket import NpbracketError

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
for folder in sys.argv[1:]:
    try:
        Bracketer.load(folder)
    except NpbracketError as error:
        print(error)
"""


@pytest.fixture
def folder(tiny_model_folder, tmp_path):
    return shutil.copytree(tiny_model_folder, tmp_path / "moved model")


def change_settings(folder, **changes):
    header = folder / "model.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | changes))


def change_arrays(folder, kind, changes):
    with read_artifact(folder, kind) as (settings, arrays):
        write_artifact(folder, kind, settings, {n: a.copy() for n, a in arrays.items()} | changes)


def test_a_model_is_json_and_safetensors_and_can_be_moved(tiny_bracketer, folder):
    assert sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*.*")) == [
        "README.md",
        *FILES,
    ]
    assert Bracketer.load(folder).bracket("hot tea bank") == tiny_bracketer.bracket("hot tea bank")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "altered"])
def test_a_damaged_file_is_refused(folder, name, damage):
    content = (folder / name).read_bytes()
    altered = content[:-3] + bytes([content[-3] ^ 1]) + content[-2:]
    (folder / name).write_bytes({"cut short": content[:-9], "altered": altered}.get(damage, b""))
    if damage == "missing":
        (folder / name).unlink()
    with pytest.raises(NpbracketError, match=r"is damaged|is not a saved"):
        Bracketer.load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "Upgrade npbracket"),
        ({"composition": {"name": "theirs"}}, "No composition model is registered"),
        ({"composition": {"name": "wadd", "_target_": "theirs.Model"}}, "option of wadd"),
        ({"composition": {"name": "dil"}}, "damaged"),
        ({"composition": "wadd"}, "damaged"),
        ({"classifier": {"name": "theirs.Model"}}, "No classifier is registered"),
        ({"classifier": None}, "damaged"),
        ({"features": ["../theirs"]}, "feature set cannot be"),
        ({"features": ["pmi"]}, "damaged"),
    ],
)
def test_foreign_settings_are_refused_and_import_nothing(folder, monkeypatch, changes, message):
    (folder / "theirs.py").write_text("class Model: ...")
    monkeypatch.syspath_prepend(folder)
    change_settings(folder, **changes)
    with pytest.raises(NpbracketError, match=message):
        Bracketer.load(folder)
    assert "theirs" not in sys.modules


def test_a_pickle_is_never_run(folder, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    (folder / "model.safetensors").write_bytes(pickle.dumps(MakesAFolder()))
    change_settings(folder, crc32=checksum(folder / "model.safetensors"))
    with pytest.raises(NpbracketError, match="damaged"):
        Bracketer.load(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"composer.noun.weights": np.full(2, np.nan, np.float32)},
        {"coordinator.mean": np.zeros(3, np.float32)},
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_weights_that_cannot_answer_are_refused(folder, changes):
    change_arrays(folder, "model", changes)
    with pytest.raises(NpbracketError, match="damaged"):
        Bracketer.load(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")
def test_absurd_sizes_are_refused_before_memory_is_taken(tiny_model_folder, tmp_path):
    wide, deep = (shutil.copytree(tiny_model_folder, tmp_path / name) for name in ("wide", "deep"))
    change_settings(deep, composition={"name": "transweight", "transformations": 10**8})
    change_settings(wide, composition={"name": "fulladd"})
    hollow = np.zeros((0, 10**9), np.float32)
    arrays = {"vectors.values": hollow, "phrase_vectors.values": hollow}
    change_arrays(wide / "space", "space", arrays | {"keys": np.frombuffer(b"[]", np.uint8)})
    command = [sys.executable, "-c", LOAD_IN_LITTLE_MEMORY, wide, deep]
    first, second = subprocess.check_output(command, text=True).splitlines()
    assert "an array is over 100,000 wide" in first
    assert "its composition declares" in second


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_an_existing_model_survives_a_failed_save(train_tiny, folder, monkeypatch, failure):
    before, other = Bracketer.load(folder).bracket("hot tea bank"), train_tiny(["pmi"])

    def fail(_):
        raise failure

    with monkeypatch.context() as patch, pytest.raises(type(failure)):
        patch.setattr(other.model.features["pmi"], "write", fail)
        other.save(folder)
    assert Bracketer.load(folder).bracket("hot tea bank") == before
    assert [*folder.parent.iterdir()] == [folder]
    other.save(folder)
    assert repr(Bracketer.load(folder)) == "Bracketer(wadd, pmi, svm)"
