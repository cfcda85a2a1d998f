"""Time a model on a treebank's phrases, in bulk and one at a time, beside its peers.

python -m benchmarks.speed TREEBANK [en_core_web_sm ...] [--release CHECKOUT] [--model large]

Each system has a process of its own. They take turns, so that a busy machine slows all alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.measuring import describe_machine
from npbracket import Bracketer, read_phrases
from npbracket.bracketing.recursive.chart import Chart
from npbracket.bracketing.recursive.detector import NounPhraseDetector
from npbracket.bracketing.recursive.inputs import PairCounts
from npbracket.bracketing.recursive.network import Network
from npbracket.evaluation.report import format_table
from npbracket.language.phrase import BASE, PREPOSITION

_HERE = Path(__file__).absolute().parent
_TENSOR_CODE = [
    (PairCounts, "measures"),
    (NounPhraseDetector, "forward"),
    (Network, "forward"),
    (Chart, "best"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("pipelines", nargs="*")
    parser.add_argument("--release", type=Path, help="a checkout of another release")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--copies", type=int, default=1, help="of the phrases, to fill a GPU")
    parser.add_argument("--turns", type=int, default=9)
    arguments = parser.parse_args()
    phrases = read_phrases(arguments.treebank, phrases="all")
    texts = [p.text for p in phrases if p.kinds & {BASE, PREPOSITION}] * arguments.copies
    systems = {"npbracket": (_HERE.parent, ["npbracket", arguments.model, arguments.device])}
    if arguments.release:
        systems["release"] = arguments.release, ["npbracket", "", arguments.device]
    systems |= {name: (_HERE.parent, ["spacy", name, "cpu"]) for name in arguments.pipelines}

    turns = _take_turns(systems, texts, arguments.turns)
    rows = [
        {
            "system": name,
            "first pass": round(len(texts) / first[0]),
            "phrases a second": round(len(texts) / statistics.median(own[0] for own in later)),
            "one phrase, ms": 1000 * statistics.median(own[1] for own in later),
        }
        for name, (first, *later) in turns.items()
    ]
    model = Bracketer.load(arguments.model, arguments.device)
    print(describe_machine(model.space.device), format_table(rows), sep="\n\n")
    share = statistics.median(_share_outside_tensors(model, texts) for _ in range(arguments.turns))
    print(f"\nOutside tensor code: {share:.0%} of the time in bulk")


def _take_turns(
    systems: dict[str, tuple[Path, list[str]]], texts: list[str], count: int
) -> dict[str, list[list[float]]]:
    """Return the seconds that each system took in each turn, for all the texts and for one."""
    program = (_HERE / "timed_system.py").read_text("utf-8")  # its folder then decides its imports
    turns: dict[str, list[list[float]]] = {name: [] for name in systems}
    with ExitStack() as stack:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            name: stack.enter_context(
                subprocess.Popen([sys.executable, "-c", program, *own], cwd=folder, **pipes)
            )
            for name, (folder, own) in systems.items()
        }
        for process in processes.values():
            assert process.stdout and process.stdout.readline(), "a system did not load"
        for _ in range(1 + count):
            for name, process in processes.items():
                assert process.stdout
                print(json.dumps(texts), file=process.stdin, flush=True)
                turns[name].append(json.loads(process.stdout.readline()))
    return turns


def _share_outside_tensors(model: Bracketer, texts: list[str]) -> float:
    inside = 0.0

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            nonlocal inside
            started, result = time.perf_counter(), method(*arguments)
            if model.space.device.type == "cuda":
                torch.cuda.synchronize()
            inside += time.perf_counter() - started
            return result

        return call

    with ExitStack() as stack:
        for owner, name in _TENSOR_CODE:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        started = time.perf_counter()
        model.bracket(texts)
        return 1 - inside / (time.perf_counter() - started)


if __name__ == "__main__":
    main()
