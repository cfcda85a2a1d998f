"""Compare every stage on a device with the CPU, for agreement and time, and write JSON.

python -m benchmarks.gpu [--device cpu] [--only nmf mlp] [--scale 2] [--output gpu.json]
"""

import argparse
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import describe_machine, measure
from benchmarks.operations import count_operations
from benchmarks.workloads import WORKLOADS, Bench, Workload
from npbracket.app.quitting import quitting_quietly
from npbracket.common.devices import claim_device
from npbracket.common.tensors import CPU
from npbracket.common.writing import write_json
from npbracket.evaluation.report import format_table

_LAST_START_SECONDS = 360  # no stage starts later, so that a slow machine ends in eight minutes
_SHOWN = ("stage", "status", "difference", "cpu_seconds", "device_seconds", "speed_up")
_SHOWN_COUNTS = ("operations", "waits", "steps", "steps_after_a_wait")


def compare(workload: Workload, on_cpu: Bench, on_device: Bench) -> dict[str, Any]:
    """Run one stage on both benches. The run that is counted also warms the device up."""
    work = workload.set_up(on_device)
    counts, result = count_operations(work)
    cpu_cost, expected = measure(workload.set_up(on_cpu))
    difference = float(np.linalg.norm(result - expected) / np.linalg.norm(expected))
    row = {
        "status": "agrees" if difference <= workload.tolerance else "differs",
        "compared": workload.result,
        "difference": difference if np.isfinite(difference) else None,
        "tolerance": workload.tolerance,
        "cpu_seconds": cpu_cost.seconds,
        **asdict(counts),
    }
    if on_device.device != CPU:
        cost, _ = measure(work, on_device.device)
        row["device_seconds"], row["device_megabytes"] = cost.seconds, cost.gpu_megabytes
        row["speed_up"] = cpu_cost.seconds / cost.seconds
    return row


def run(options: argparse.Namespace) -> bool:
    """Write the results after every stage, and return whether all the stages agreed."""
    started, rows = time.perf_counter(), []
    with claim_device(options.device) as device:
        on_cpu = Bench(CPU, options.scale)
        on_device = Bench(device, options.scale, on_cpu)
        report = {
            "machine": describe_machine(device),
            "device": str(device),
            "scale": options.scale,
        }
        for name in options.only:
            row = {"status": "out of time"}
            if time.perf_counter() - started < _LAST_START_SECONDS:
                try:
                    row = compare(WORKLOADS[name], on_cpu, on_device)
                except Exception:  # the other stages still have something to tell
                    row = {"status": "failed", "error": traceback.format_exc()}
            print(f"{name}: {row['status']}", row.get("error", ""), file=sys.stderr)
            rows.append({"stage": name, **row})
            seconds = time.perf_counter() - started
            write_json(options.output, report | {"seconds": seconds, "stages": rows})
    shown = [{key: row[key] for key in (*_SHOWN, *_SHOWN_COUNTS) if key in row} for row in rows]
    print(report["machine"], format_table(shown), f"Saved in {options.output}", sep="\n\n")
    return all(row["status"] == "agrees" for row in rows)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="a factor on the inputs' sizes")
    parser.add_argument("--output", type=Path, default=Path("outputs/gpu.json"))
    options = parser.parse_args(arguments)
    if not 0 < options.scale <= 4:
        parser.error("--scale must be above 0 and at most 4")
    with quitting_quietly():
        options.output.parent.mkdir(parents=True, exist_ok=True)
        if not run(options):
            sys.exit("Not every stage agreed with the CPU.")


if __name__ == "__main__":
    main()
