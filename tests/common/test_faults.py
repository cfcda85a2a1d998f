"""Kills, full disks and short memory, each in a process of its own."""

import gzip
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import npbracket
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.writing import checksum

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")

SAVE = """
import os, resource, numpy
from pathlib import Path
from npbracket.common.artifacts import replacing
from npbracket.common.artifacts import write_artifact
with replacing(Path("model"), "model") as scratch:
    {before}
    write_artifact(scratch, "model", dict(name="new"), dict(a=numpy.ones(10_000)))
    {after}
"""
READ_IN_LITTLE_MEMORY = """
import resource, sys
from pathlib import Path
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError
from npbracket.space.formats import read_vectors
from npbracket.common.artifacts import read_artifact

def read_model(folder):
    with read_artifact(folder, "model"):
        pass

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 2**20,) * 2)
for path in sorted(Path().iterdir()):
    if path.suffix not in (".rows", ".cols"):
        try:
            globals()[path.name.partition("-")[0]](path)
        except NpbracketError as error:
            print(error)
"""


def run(code, folder):
    environment = {**os.environ, "PYTHONPATH": str(Path(npbracket.__file__).parents[1])}
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", "", 1),
        ("", "os.kill(os.getpid(), 9)", -9),
    ],
    ids=["full disk", "kill"],
)
def test_a_failed_save_keeps_the_old_artifact(tmp_path, before, after, status):
    write_artifact(tmp_path / "model", "model", {"name": "old"}, {"a": np.zeros(1)})
    result = run(SAVE.format(before=before, after=after), tmp_path)
    assert result.returncode == status
    assert (f"File too large: '{tmp_path / 'model'}'" in result.stderr) == bool(before)
    with read_artifact(tmp_path / "model", "model") as (settings, arrays):
        assert (settings["name"], arrays["a"].tolist()) == ("old", [0])


def test_huge_sizes_are_refused_in_little_memory(tmp_path):
    model = tmp_path / "read_model-declares-terabytes"
    model.mkdir()
    header = json.dumps({"a": {"dtype": "U8", "shape": [2**42], "data_offsets": [0, 2**42]}})
    (model / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header.encode())
    crc32 = checksum(model / "model.safetensors")
    settings = {"format_version": 1, "compressed": False, "crc32": crc32}
    (model / "model.json").write_text(json.dumps(settings))
    (tmp_path / "read_phrases-one-line.gz").write_bytes(gzip.compress(b"a" * 2**20) * 1000)
    (tmp_path / "read_vectors-1.bin").write_bytes(b"9000000000 300\n")
    (tmp_path / "read_vectors-2.bin").write_bytes(b"10000000 300\n")
    (tmp_path / "read_vectors-3.sm").write_text("0 0 1\n")
    for name in ["rows", "cols"]:
        (tmp_path / f"read_vectors-3.{name}").write_text("\n".join(map(str, range(20_000))))

    result = run(READ_IN_LITTLE_MEMORY, tmp_path)
    causes = ["damaged", "over 1,000,000 characters", "limits", "holds 0", "fit in memory"]
    assert not result.stderr
    for cause, message in zip(causes, result.stdout.splitlines(), strict=True):
        assert cause in message
