"""Time one phrase from a cold command beside torch's import.

python -m benchmarks.first_answer
"""

import subprocess
import sys
import time
from statistics import median

from benchmarks.measuring import describe_machine

_RUNS = 3
# Linux's other measure of a peak, ru_maxrss, starts a child at its parent's size.
_PRINT_PEAK = "print(*(line for line in open('/proc/self/status') if 'VmHWM' in line))"
_PROGRAMS = {
    "import torch": "import torch",
    "npbracket bracket": "from npbracket.app.cli import main; main(['bracket', 'live fish tank'])",
}


def run_cold(program: str) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a new Python process. This needs Linux."""
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", f"{program}; {_PRINT_PEAK}"])
    return time.perf_counter() - started, int(output.split()[-2]) / 1024


def main() -> None:
    print(describe_machine())
    runs = [[run_cold(program) for program in _PROGRAMS.values()] for _ in range(_RUNS)]
    costs = [[*map(median, zip(*own, strict=True))] for own in zip(*runs, strict=True)]
    for name, (seconds, megabytes) in zip(_PROGRAMS, costs, strict=True):
        print(f"{name}: {seconds:.2f} s, {seconds / costs[0][0]:.2f} times, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
