"""npbracket bracket"""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from npbracket.app.commands.inputs import read_batches
from npbracket.app.plugins import import_plugins
from npbracket.bracketing.bracketer import Bracketer, Bracketing
from npbracket.bracketing.explanation import Evidence, explain
from npbracket.errors import NpbracketError
from npbracket.progress import progress
from npbracket.storage.writing import spreadsheet_row

Readings = dict[str, list[Evidence]]

_COLUMNS = ["phrase", "tree", "probability", "bracketing", "unknown", "problem"]
_SHOWN_CHARACTERS = 80


def run(arguments: Namespace) -> None:
    if arguments.explain and arguments.format == "tsv":
        raise NpbracketError("--explain does not fit in a table. Use --format text or jsonl.")
    import_plugins(arguments.plugin)
    model = Bracketer.load(arguments.model, arguments.device)
    columns = _COLUMNS + ["alternatives"] * (arguments.k_best > 1)
    writers: dict[str, Callable[[Bracketing, Readings], None]] = {
        "text": _write_text,
        "tsv": lambda answer, _: _write_tsv(answer, len(columns)),
        "jsonl": _write_jsonl,
    }
    write = writers[arguments.format]
    if arguments.format == "tsv":
        print(*columns, sep="\t")
    batches = read_batches(arguments)
    for batch in batches if sys.stdout.isatty() else progress(batches, "Bracketing, in batches"):
        phrases, sentences = [text for text, _ in batch], [sentence for _, sentence in batch]
        for answer in model.bracket(phrases, sentences, arguments.k_best):
            is_explained = arguments.explain and answer.bracketing
            write(
                answer, explain(model.space, model.composer, answer.words) if is_explained else {}
            )
        sys.stdout.flush()


def _write_text(answer: Bracketing, readings: Readings) -> None:
    if answer.tree is None:
        shown = " ".join(answer.phrase[:_SHOWN_CHARACTERS].split())
        print(f"{shown}\t[{answer.problem}]" if shown else "")
        return
    unknown = f"\t[unknown: {', '.join(answer.unknown)}]" if answer.unknown else ""
    print(f"{answer.tree}\t{answer.probability:.3f}{unknown}")
    for tree, probability in answer.alternatives:
        print(f"  {tree}\t{probability:.3f}")
    for side, steps in readings.items():
        chance = answer.probability or 0
        print(f"  {side} reading\t{chance if side == answer.bracketing else 1 - chance:.3f}")
        for step in steps:
            measures = ", ".join(
                f"{name} {round(value, 2)}" for name, value in step.measures.items()
            )
            print(f"    {step.phrase}: {measures}\n      near: {', '.join(step.neighbours)}")


def _write_tsv(answer: Bracketing, column_count: int) -> None:
    phrase, unknown = " ".join(answer.phrase.split()), " ".join(answer.unknown)
    cells = [phrase, answer.tree, answer.probability, answer.bracketing, unknown, answer.problem]
    cells.append("; ".join(f"{tree} {chance:.3f}" for tree, chance in answer.alternatives))
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow(spreadsheet_row(cells[:column_count]))


def _write_jsonl(answer: Bracketing, readings: Readings) -> None:
    always = {name: getattr(answer, name) for name in ("phrase", "tree", "probability", "unknown")}
    sometimes = {
        "bracketing": answer.bracketing,
        "problem": answer.problem,
        "alternatives": [{"tree": tree, "probability": p} for tree, p in answer.alternatives],
        "readings": readings,
    }
    fields = always | {name: value for name, value in sometimes.items() if value}
    print(json.dumps(fields, default=asdict))
