import os
from types import SimpleNamespace

import pytest

from npbracket.common import resources
from npbracket.corpus.workers import Workers

GB = 1 << 30


@pytest.fixture
def node(tmp_path, monkeypatch):
    """Describe a job on a node of 64 cores and 256 GB."""
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 64)
    memory = SimpleNamespace(available=256 * GB)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def describe(slurm, files):
        for name, value in slurm.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return describe


@pytest.mark.parametrize(
    ("slurm", "files", "cores", "megabytes", "workers"),
    [
        ({}, {}, 64, 262_144, 64),
        ({"CPUS_PER_TASK": 8, "CPUS_ON_NODE": 16, "MEM_PER_NODE": 0}, {}, 8, 262_144, 8),
        ({"CPUS_ON_NODE": 16, "MEM_PER_CPU": 500}, {}, 16, 8000, 8),
        ({"CPUS_PER_TASK": 32, "MEM_PER_NODE": 4000}, {}, 32, 4000, 4),
        ({}, {"own": "0::/a/b", "a/b/memory.max": "max", "a/memory.max": 2 * GB}, 64, 2048, 2),
        ({}, {"own": "3:cpu:/\n4:memory:/a", "memory/memory.limit_in_bytes": GB}, 64, 1024, 1),
    ],
    ids=["whole node", "slurm cores", "memory a core", "memory a node", "cgroup 2", "container"],
)
def test_workers_follow_what_the_job_has(node, slurm, files, cores, megabytes, workers):
    node(slurm, files)
    assert (resources.usable_cores(), resources.usable_memory_mb()) == (cores, megabytes)
    assert Workers().count == workers


def test_settings_overrule_the_machine(node):
    assert (Workers(memory_mb=2100).count, Workers(processes=70).count) == (3, 70)
