"""Time two training jobs that share a machine, beside one job alone.

python -m benchmarks.sharing [--launchers] [OVERRIDE ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import describe_machine

_TRAIN = [sys.executable, str(Path(__file__).parents[1] / "train.py")]
_JOB = ["composition=matrix", "training.epochs=4", "classifier=mlp", "controls=false", "device=cpu"]
_LAUNCHERS = {"joblib": "launcher=joblib", "submitit": "hydra/launcher=submitit_local"}


def time_together(*commands: list[str]) -> float:
    """Start train.py with each list of arguments and one empty cache, and wait for them all."""
    # Importing npbracket has set this variable here. The jobs must manage without.
    environment = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        jobs = [
            subprocess.Popen(
                [*_TRAIN, *arguments, f"cache_dir='{folder}/cache'"],
                cwd=folder,
                env=environment,
                stdout=subprocess.DEVNULL,
            )
            for arguments in commands
        ]
        statuses = [job.wait() for job in jobs]
        if any(statuses):
            sys.exit("A job failed.")
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("overrides", nargs="*", help="further settings for every job")
    parser.add_argument("--launchers", nargs="*", choices=_LAUNCHERS, default=list(_LAUNCHERS))
    options = parser.parse_args()
    job = [*_JOB, *options.overrides]
    print(describe_machine())
    print(f"One job: {(alone := time_together(job)):.1f} s")
    pairs = {"two shells": [[*job, "seed=0"], [*job, "seed=1"]]}
    pairs |= {name: [["-m", *job, "seed=0,1", _LAUNCHERS[name]]] for name in options.launchers}
    for name, commands in pairs.items():
        seconds = time_together(*commands)
        print(f"Two jobs, from {name}: {seconds:.1f} s, {seconds / alone:.2f} times")


if __name__ == "__main__":
    main()
