"""Sharing a machine's cores with other jobs. Nothing here imports torch until it is called."""

import os


def let_idle_threads_sleep() -> None:
    """Stop OpenMP's idle threads from spinning, unless the user has said how they should wait.

    Spinning threads take the cores that another job's threads need, and both jobs then run several
    times slower. OpenMP reads the variable once, when torch is imported.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def fit_threads_to_job() -> None:
    """Use no more threads than the job has cores. torch knows nothing of quotas or of SLURM."""
    import torch

    from npbracket.common.resources import usable_cores

    if "OMP_NUM_THREADS" not in os.environ and usable_cores() < torch.get_num_threads():
        torch.set_num_threads(usable_cores())
