import tempfile

import pytest
import torch

from npbracket.app.quitting import quitting_quietly
from npbracket.common.devices import claim_device, fit_threads_to_job
from npbracket.common.tensors import CPU, resolve_device, seeded
from npbracket.errors import DeviceError, NpbracketError, explaining_device_errors

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040)."


@pytest.fixture
def free_memory(monkeypatch, tmp_path):
    """Three pretended GPUs, and the percentage that each has free."""
    free = [100, 100, 100]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(free))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (free[index], 100))
    return free


def test_a_job_takes_the_gpu_that_another_has_left(free_memory):
    with claim_device("auto") as first:
        with claim_device("cuda") as second:
            pass
        with claim_device("auto") as third, claim_device("auto") as fourth:
            free_memory[:] = 10, 60, 30
            with claim_device("auto") as fifth, claim_device("auto") as sixth:
                pass
    assert [d.index for d in (first, second, third, fourth, fifth, sixth)] == [0, 1, 1, 2, 1, 2]


def test_a_gpu_that_a_stranger_fills_is_passed_over(free_memory):
    free_memory[0] = 20
    with claim_device("auto") as chosen, claim_device("cuda:0") as named:
        assert (chosen.index, named.index) == (1, 0)


def test_jobs_that_see_different_gpus_agree_on_which_are_taken(free_memory, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    with claim_device("auto"):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,4,5")
        with claim_device("auto") as second, claim_device("auto") as third:
            assert (second.index, third.index) == (0, 2)


def test_a_gpu_with_an_old_driver_is_not_chosen(free_memory, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == CPU
    with pytest.raises(NpbracketError, match="driver may be too old"):
        resolve_device("cuda")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "Out of memory"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), "Out of memory"),
        (RuntimeError("CUDA error: no kernel image is available"), "The GPU failed"),
        (RuntimeError(OLD_DRIVER), "The GPU failed: The NVIDIA driver"),
    ],
)
def test_memory_and_driver_errors_are_named(error, message):
    with pytest.raises(SystemExit, match=message), quitting_quietly():
        raise error


def test_torchs_own_errors_are_told_apart():
    with pytest.raises(DeviceError, match="Out of memory"), claim_device("cpu"):
        torch.empty(1 << 60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), explaining_device_errors():
        torch.ones(2) @ torch.ones(3)


def test_seeding_on_the_cpu_leaves_every_generator_as_it_was(monkeypatch):
    gpu_seeds, before = [], torch.get_rng_state()
    monkeypatch.setattr(torch.cuda, "manual_seed_all", gpu_seeds.append)
    with seeded(5, CPU):
        drawn = torch.rand(3)
    assert torch.equal(drawn, torch.rand(3, generator=torch.Generator().manual_seed(5)))
    assert torch.equal(torch.get_rng_state(), before)
    assert not gpu_seeds


def test_seeding_one_gpu_restores_them_all(free_memory, monkeypatch):
    states = dict(enumerate("abc"))
    monkeypatch.setattr(torch.cuda, "get_rng_state", states.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, n: states.update({n: state}))
    monkeypatch.setattr(
        torch.cuda, "manual_seed_all", lambda seed: states.update(dict.fromkeys(states, seed))
    )
    with seeded(5, torch.device("cuda", 1)):
        assert states[1] == 5
    assert states == dict(enumerate("abc"))


def test_a_job_uses_only_the_cores_that_slurm_gave_it(monkeypatch):
    asked = []
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(torch, "set_num_threads", asked.append)
    fit_threads_to_job()
    assert asked == [1]
