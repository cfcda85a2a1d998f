"""npbracket bracket: answer each phrase, as text, a table, JSON lines, Penn trees or a drawing."""

import csv
import json
import math
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, is_dataclass
from itertools import chain
from typing import Any

from npbracket.app.commands.inputs import read_input, read_terms
from npbracket.bracketing.answer import Bracketing, shortened
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.least_sure import least_sure_rows
from npbracket.bracketing.paper.explanation import Evidence, explain
from npbracket.common.progress import progress
from npbracket.common.registry import import_plugins
from npbracket.common.writing import spreadsheet_row
from npbracket.datasets.unlabelled import ListedPhrase
from npbracket.errors import NpbracketError
from npbracket.language.drawing import svg_document
from npbracket.language.terms import Terms

Readings = dict[str, list[Evidence]]
Answered = Iterable[tuple[ListedPhrase, Bracketing]]

_CELLS: dict[str, Callable[[Bracketing], object]] = {
    "phrase": lambda answer: " ".join(answer.phrase.split()),
    "tree": lambda answer: answer.tree,
    "probability": lambda answer: answer.probability,
    "bracketing": lambda answer: answer.bracketing,
    "unknown": lambda answer: " ".join(answer.unknown),
    "problem": lambda answer: answer.problem,
    "alternatives": lambda answer: "; ".join(f"{tree} {p:.3f}" for tree, p in answer.alternatives),
}
_ANSWER_FIELDS = {*_CELLS, "head", "spans", "readings"}
_SEPARATORS = {"tsv": "\t", "csv": ","}
_SIGNED_NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?%?")


def run(arguments: Namespace) -> None:
    format = _chosen_format(arguments)
    import_plugins(arguments.plugin)
    terms = Terms(read_terms(arguments.terms, arguments.encoding)) if arguments.terms else None
    model = Bracketer.load(arguments.model, arguments.device)
    headings, stream = read_input(arguments, on_gpu=model.space.device.type == "cuda")
    is_watched = sys.stdout.isatty() and format != "svg" and not arguments.least_sure
    batches = stream if is_watched else progress(stream, "Bracketing, in batches")
    if arguments.least_sure:
        rows = chain.from_iterable(batches)
        doubts = least_sure_rows(model, rows, arguments.least_sure, terms, arguments.noun_phrases)
        _write_for_labelling(doubts, arguments.least_sure, format)
        return
    answered = _answered(model, batches, terms, arguments)
    if format in _SEPARATORS:
        kept = headings if arguments.keep_columns else []
        _write_table(answered, _SEPARATORS[format], kept, arguments.k_best)
    elif format == "svg":
        print(svg_document([answer.drawing() for _, answer in answered if answer.phrase.strip()]))
    elif format == "penn":
        _write_penn(answered)
    else:
        for row, answer in answered:
            is_explained = arguments.explain and answer.bracketing
            readings = explain(model.space, model.composer, answer.words) if is_explained else {}
            if format == "jsonl":
                _write_jsonl(answer, readings, row.values if arguments.keep_columns else {})
            else:
                _write_text(answer, readings)


def _chosen_format(arguments: Namespace) -> str:
    """Return the format to write, and refuse any flag whose result it could not hold."""
    format, is_labelling = arguments.format, arguments.least_sure is not None
    if format == "text" and (arguments.keep_columns or is_labelling):
        format = "tsv"
    extras = {
        "--explain": (arguments.explain, ["text", "jsonl"]),
        "--k-best": (arguments.k_best > 1, ["text", "jsonl", *_SEPARATORS]),
        "--keep-columns": (arguments.keep_columns, ["jsonl", *_SEPARATORS]),
        "--least-sure": (is_labelling, ["jsonl", *_SEPARATORS]),
    }
    for flag, (is_given, formats) in extras.items():
        if is_given and is_labelling and flag != "--least-sure":
            raise NpbracketError(f"--least-sure writes a table of its own. Leave out {flag}.")
        if is_given and format not in formats:
            raise NpbracketError(f"{flag} does not fit in {format}. Use --format jsonl.")
    if is_labelling and arguments.least_sure < 1:
        raise NpbracketError("--least-sure needs a number of phrases, such as 500.")
    return format


def _answered(
    model: Bracketer,
    batches: Iterable[list[ListedPhrase]],
    terms: Terms | None,
    arguments: Namespace,
) -> Iterator[tuple[ListedPhrase, Bracketing]]:
    """Yield each row with its answer. What was written is flushed before more is read."""
    for batch in batches:
        rows = [row for row in batch if arguments.keep_columns or not row.is_filler]
        answers = model.bracket(
            [row.text for row in rows],
            [row.sentence for row in rows],
            arguments.k_best,
            terms=terms,
            noun_phrases=arguments.noun_phrases,
        )
        for row, answer in zip(rows, answers, strict=True):
            problem = row.problem
            yield row, Bracketing(row.text, problem=problem) if problem else answer
        sys.stdout.flush()


def _write_for_labelling(
    doubts: Sequence[tuple[ListedPhrase, Bracketing]], wanted: int, format: str
) -> None:
    """Write a table in which `tree` is the only label, so that one correction is enough."""
    if len(doubts) < wanted:
        print(f"Only {len(doubts)} of the phrases are worth labelling.", file=sys.stderr)
    columns = ["phrase", "tree", "probability", "alternatives"]
    records = [[_CELLS[name](answer) for name in columns] for _, answer in doubts]
    if any(row.sentence for row, _ in doubts):
        columns.append("sentence")
        for record, (row, _) in zip(records, doubts, strict=True):
            record.append(row.sentence)
    if format == "jsonl":
        for record in records:
            print(json.dumps(dict(zip(columns, record, strict=True))))
    else:
        writer = csv.writer(sys.stdout, delimiter=_SEPARATORS[format], lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(spreadsheet_row, records))


def _write_penn(answered: Answered) -> None:
    """Write a line for each row. Problems go to standard error, where no reader of trees looks."""
    for number, (row, answer) in enumerate(answered, 1):
        if answer.problem and answer.phrase.strip():
            line = row.place.line if row.place else number
            print(f"Line {line}: {answer.problem}", file=sys.stderr)
        print(answer.to_penn() or "")


def _kept_names(headings: Collection[str], taken: Collection[str]) -> list[str]:
    """Put `input_` before those of the user's headings that an answer also has."""
    names = []
    for name in headings:
        if name in taken:
            while (name := f"input_{name}") in headings:
                pass
        names.append(name)
    return names


def _write_table(answered: Answered, separator: str, kept: list[str], k_best: int) -> None:
    """Write answers as delimited rows, after the user's own columns if there are `kept` ones."""
    columns = list(_CELLS)
    if k_best == 1:
        columns.remove("alternatives")
    if kept:
        columns.remove("phrase")  # it is among the user's own
    writer = csv.writer(sys.stdout, delimiter=separator, lineterminator="\n")
    writer.writerow(spreadsheet_row(_kept_names(kept, columns) + columns))
    for row, answer in answered:
        if kept and row.place and (new := row.values.keys() - kept):
            raise row.place.error(f"the key {min(new)!r} has no column. Use --format jsonl.")
        own = [_kept_cell(row.values.get(name)) for name in kept]
        writer.writerow(own + spreadsheet_row(_CELLS[name](answer) for name in columns))


def _kept_cell(value: Any) -> str:
    """Return a user's cell as text. Numbers keep their digits and signs, and no formula runs."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    return text if _SIGNED_NUMBER.fullmatch(text) else spreadsheet_row([text])[0]


def _write_text(answer: Bracketing, readings: Readings) -> None:
    if answer.structure is None:
        shown = shortened(answer.phrase)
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
    always = {
        "phrase": answer.phrase,
        "tree": answer.tree,
        "probability": answer.probability,
        "unknown": answer.unknown,
        "spans": answer.spans,
    }
    sometimes = {
        "bracketing": answer.bracketing,
        "head": answer.head,
        "problem": answer.problem,
        "alternatives": [{"tree": tree, "probability": p} for tree, p in answer.alternatives],
        "readings": readings,
    }
    fields = always | {name: value for name, value in sometimes.items() if value}
    if kept:
        own = _kept_fields(kept, answer.phrase)
        fields = own | fields | own
    print(_JSON.encode(fields))


def _kept_fields(kept: dict[str, Any], phrase: str) -> dict[str, Any]:
    # The user's `phrase` is the answer's too, unless another column was read.
    is_same = str(kept.get("phrase") or "").split() == phrase.split()
    names = _kept_names(kept, _ANSWER_FIELDS - {"phrase"} if is_same else _ANSWER_FIELDS)
    values = (None if isinstance(v, float) and not math.isfinite(v) else v for v in kept.values())
    return dict(zip(names, values, strict=True))


def _plain_value(value: Any) -> Any:
    """Turn evidence, and a workbook's dates and decimals, into what JSON can hold."""
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


_JSON = json.JSONEncoder(default=_plain_value)
