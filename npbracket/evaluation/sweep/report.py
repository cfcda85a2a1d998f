"""The files that a sweep becomes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.evaluation.report import Report, Row, format_table
from npbracket.evaluation.sweep.latex import latex_table
from npbracket.evaluation.sweep.leaderboard import Entry, Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, CONTROLS
from npbracket.evaluation.sweep.page import render_page
from npbracket.evaluation.sweep.runs import FAILED, FINISHED, UNFINISHED, Run
from npbracket.evaluation.sweep.significance import (
    Comparison,
    compare_entries,
    compare_with_control,
)
from npbracket.storage.writing import write_text

_PAGE, _LATEX = "report.html", "results.tex"


@dataclass(frozen=True, kw_only=True)
class SweepReport(Report):
    documents: Mapping[str, str]
    """Text, by file name."""
    summary: str
    """For the terminal, where the tables are too wide."""

    def write(self, folder: Path) -> None:
        for name, text in self.documents.items():
            write_text(folder / name, text)
        super().write(folder)

    def __str__(self) -> str:
        return self.summary


def summarise(runs: Sequence[Run], title: str) -> SweepReport:
    board = Leaderboard(runs)
    pairs = compare_entries(board.finished)
    controls = {name: compare_with_control(board.finished, name) for name in CONTROLS}
    tests = [*(test for family in controls.values() for test in family), *pairs]
    results = [_result(board, entry) for entry in board.entries]
    counts = dict.fromkeys((FINISHED, FAILED, UNFINISHED), 0) | Counter(r.status for r in runs)
    metrics: Row = {"runs": counts}
    if board.headline:
        metrics |= {"best": results[0]["name"], board.headline.key: results[0][board.headline.key]}
    return SweepReport(
        results,
        metrics,
        tables={"runs": [_run(board, run) for run in runs], "tests": list(map(_test, tests))},
        documents={_PAGE: render_page(title, board, pairs, controls), _LATEX: latex_table(board)},
        summary=_summary(board, results, counts),
    )


def _result(board: Leaderboard, entry: Entry) -> Row:
    headline = board.headline or ACCURACY
    row: Row = {"name": entry.name, headline.key: entry.mean(headline)}
    if headline is ACCURACY:
        row["low"], row["high"] = entry.interval or (None, None)
    row |= {"sd": entry.spread(headline), "seeds": len(entry.runs), "status": entry.status}
    return row | dict(entry.settings) | {m.key: entry.mean(m) for m in board.measures}


def _run(board: Leaderboard, run: Run) -> Row:
    scores = {measure.key: measure.of(run) for measure in board.measures}
    place = {"name": run.name, "status": run.status, "settings": board.describe(run)}
    return place | scores | {"problem": run.reason}


def _test(test: Comparison) -> Row:
    return {
        "name": test.entry.name,
        "against": test.rival if isinstance(test.rival, str) else test.rival.name,
        "gain": test.gain,
        "p": test.p,
        "p_holm": test.p_holm,
        "verdict": test.verdict,
    }


def _summary(board: Leaderboard, results: list[Row], counts: Mapping[str, int]) -> str:
    shown = ["name", (board.headline or ACCURACY).key, "low", "high", "sd", "seeds", "status"]
    table = format_table([{key: row[key] for key in shown if key in row} for row in results])
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    return f"{table}\n\nRuns: {tally}. Open {_PAGE} for the tests and plots."
