"""npbracket bracket: answer each phrase, as text, a table or JSON lines."""

import csv
import json
import math
import re
import sys
from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

from npbracket.app.commands.inputs import read_input
from npbracket.app.plugins import import_plugins
from npbracket.bracketing.bracketer import Bracketer, Bracketing
from npbracket.bracketing.paper.explanation import Evidence, explain
from npbracket.common.progress import progress
from npbracket.common.writing import spreadsheet_row
from npbracket.datasets.unlabelled import ListedPhrase
from npbracket.errors import NpbracketError

Readings = dict[str, list[Evidence]]

_COLUMNS = ["phrase", "tree", "probability", "bracketing", "unknown", "problem"]
_ANSWER_FIELDS = {*_COLUMNS, "head", "alternatives", "readings"}
_SEPARATORS = {"tsv": "\t", "csv": ","}
_SIGNED_NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?%?")
_SHOWN_CHARACTERS = 80


def run(arguments: Namespace) -> None:
    keep_columns = getattr(arguments, "keep_columns", False)
    format = "tsv" if keep_columns and arguments.format == "text" else arguments.format
    if arguments.explain and format in _SEPARATORS:
        raise NpbracketError("--explain does not fit in a table. Use --format jsonl.")
    import_plugins(arguments.plugin)
    model = Bracketer.load(arguments.model, arguments.device)
    headings, batches = read_input(arguments)
    table = None
    if format in _SEPARATORS:
        table = _Table(_SEPARATORS[format], headings if keep_columns else [], arguments.k_best)
    for batch in batches if sys.stdout.isatty() else progress(batches, "Bracketing, in batches"):
        rows = [row for row in batch if keep_columns or not row.is_filler]
        for row, answer in zip(rows, _answers(model, rows, arguments.k_best), strict=True):
            is_explained = arguments.explain and answer.bracketing
            readings = explain(model.space, model.composer, answer.words) if is_explained else {}
            if table:
                table.write(answer, row)
            elif format == "jsonl":
                _write_jsonl(answer, readings, row.values if keep_columns else {})
            else:
                _write_text(answer, readings)
        sys.stdout.flush()


def _answers(model: Bracketer, rows: Sequence[ListedPhrase], k_best: int) -> list[Bracketing]:
    answers = model.bracket([row.text for row in rows], [row.sentence for row in rows], k_best)
    return [
        Bracketing(row.text, problem=problem) if (problem := row.problem) else answer
        for row, answer in zip(rows, answers, strict=True)
    ]


def _kept_names(headings: Collection[str], taken: Collection[str]) -> list[str]:
    """Put `input_` before those of the user's headings that an answer also has."""
    names = []
    for name in headings:
        if name in taken:
            while (name := f"input_{name}") in headings:
                pass
        names.append(name)
    return names


class _Table:
    """Writes answers as delimited rows, after the user's own columns if there are `kept` ones."""

    def __init__(self, separator: str, kept: list[str], k_best: int) -> None:
        self._writer = csv.writer(sys.stdout, delimiter=separator, lineterminator="\n")
        self._kept = kept
        columns = _COLUMNS + ["alternatives"] * (k_best > 1)
        self._columns = columns[1:] if kept else columns  # the phrase is among the user's own
        self._writer.writerow(spreadsheet_row(_kept_names(kept, self._columns) + self._columns))

    def write(self, answer: Bracketing, row: ListedPhrase) -> None:
        if self._kept and row.place and (new := row.values.keys() - self._kept):
            raise row.place.error(f"the key {min(new)!r} has no column. Use --format jsonl.")
        fields = {
            "phrase": " ".join(answer.phrase.split()),
            "unknown": " ".join(answer.unknown),
            "alternatives": "; ".join(f"{tree} {p:.3f}" for tree, p in answer.alternatives),
        }
        cells = [
            fields[name] if name in fields else getattr(answer, name) for name in self._columns
        ]
        kept = [_kept_cell(row.values.get(name)) for name in self._kept]
        self._writer.writerow(kept + spreadsheet_row(cells))


def _kept_cell(value: Any) -> str:
    """Return a user's cell as text. Numbers keep their digits and signs, and no formula runs."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    return text if _SIGNED_NUMBER.fullmatch(text) else spreadsheet_row([text])[0]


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


def _write_jsonl(answer: Bracketing, readings: Readings, kept: dict[str, Any]) -> None:
    always = {name: getattr(answer, name) for name in ("phrase", "tree", "probability", "unknown")}
    sometimes = {
        "bracketing": answer.bracketing,
        "head": answer.head,
        "problem": answer.problem,
        "alternatives": [{"tree": tree, "probability": p} for tree, p in answer.alternatives],
        "readings": readings,
    }
    fields = always | {name: value for name, value in sometimes.items() if value}
    # The user's `phrase` is the answer's too, unless another column was read.
    is_same = " ".join(str(kept.get("phrase") or "").split()) == " ".join(answer.phrase.split())
    names = _kept_names(kept, _ANSWER_FIELDS - {"phrase"} if is_same else _ANSWER_FIELDS)
    values = (None if isinstance(v, float) and not math.isfinite(v) else v for v in kept.values())
    own = dict(zip(names, values, strict=True))
    print(json.dumps(own | fields | own, default=_plain_value))


def _plain_value(value: Any) -> Any:
    """Turn evidence, and a workbook's dates and decimals, into what JSON can hold."""
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
