"""Time the bundled model on phrases of 3 and of 12 words, and the command's memory on a long file.

python -m benchmarks.bracketing_speed [--phrases 100000]
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.made_up import make_phrases
from benchmarks.measuring import best_of_three, describe_machine, measure_command
from npbracket import Bracketer

_COMMAND = "import os, sys; sys.stdout = open(os.devnull, 'w'); from npbracket.app.cli import main"


def peak_megabytes(phrases: list[str]) -> float:
    """Return the peak memory of the npbracket command as it brackets a file of these phrases."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "phrases.txt")
        path.write_text("\n".join(phrases), encoding="utf-8")
        command = [sys.executable, "-c", f"{_COMMAND}; main()", "bracket", "--input", str(path)]
        return measure_command(command).megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--phrases", type=int, default=100_000, help="in the file; 0 for no file")
    options = parser.parse_args()
    print(describe_machine())
    model, each = Bracketer.load(), {}
    for length, count in [(3, 10_000), (12, 400)]:
        cost, answers = best_of_three(partial(model.bracket, make_phrases(count, length)))
        each[length], refused = cost.seconds / count, sum(a.tree is None for a in answers)
        print(
            f"{length} words: {each[length] * 1e6:.0f} µs a phrase, "
            f"{each[length] / each[3]:.0f} times, {refused} of {count} refused"
        )
    if count := options.phrases:
        print(f"Peak memory on {count:,} phrases: {peak_megabytes(make_phrases(count)):,.0f} MB")


if __name__ == "__main__":
    main()
