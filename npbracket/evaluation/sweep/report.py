"""The files that a sweep becomes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.writing import write_text
from npbracket.evaluation.report import Report, Row, format_table
from npbracket.evaluation.sweep.figures import Drawing, draw_figures, write_figures
from npbracket.evaluation.sweep.latex import latex_table
from npbracket.evaluation.sweep.leaderboard import Contender, Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY
from npbracket.evaluation.sweep.page import render_page
from npbracket.evaluation.sweep.runs import FAILED, FINISHED, LABEL, UNFINISHED, Run
from npbracket.evaluation.sweep.significance import (
    Comparison,
    compare_entries,
    compare_with_control,
)

_PAGE, _LATEX = "report.html", "results.tex"


@dataclass(frozen=True, kw_only=True)
class SweepReport(Report):
    """A report that also has a page, a LaTeX table and figures."""

    documents: Mapping[str, str]
    """The text of each file, by its name."""
    summary: str
    """What the terminal shows, where the whole tables would be too wide."""
    drawings: Sequence[Drawing] = ()

    def write(self, folder: Path) -> None:
        write_figures(self.drawings, folder)
        for name, text in self.documents.items():
            write_text(folder / name, text)
        super().write(folder)

    def __str__(self) -> str:
        return self.summary


def summarise(runs: Sequence[Run], title: str) -> SweepReport:
    """Rank the runs, test them against each other and their controls, and draw them."""
    board = Leaderboard(runs)
    drawings = draw_figures(board)
    pairs = compare_entries(board.finished)
    controls = {name: compare_with_control(board.finished, name) for name in board.controls}
    tests = [*(test for family in controls.values() for test in family), *pairs]
    results = [_result(board, contender) for contender in board.contenders]
    counts = dict.fromkeys((FINISHED, FAILED, UNFINISHED), 0) | Counter(r.status for r in runs)
    metrics: Row = {"runs": counts}
    if board.headline:
        metrics |= {"best": results[0]["name"], board.headline.key: results[0][board.headline.key]}
    if board.ranked_by:
        metrics["ranked_by"] = board.ranked_by.key
    return SweepReport(
        results,
        metrics,
        tables={"runs": [_run(board, run) for run in runs], "tests": list(map(_test, tests))},
        documents={
            _PAGE: render_page(title, board, pairs, controls, drawings),
            _LATEX: latex_table(board, tests),
        },
        drawings=drawings,
        summary=_summary(board, results, counts),
    )


def _result(board: Leaderboard, contender: Contender) -> Row:
    headline = board.headline or ACCURACY
    row: Row = {"name": contender.name, headline.key: contender.mean(headline)}
    if headline is ACCURACY:
        row["low"], row["high"] = contender.interval or (None, None)
    row |= {
        "sd": contender.spread(headline),
        "seeds": len(contender.runs),
        "status": contender.status,
    }
    row |= {key: value for key, value in contender.settings.items() if key != LABEL}
    row |= {measure.key: contender.mean(measure) for measure in board.measures}
    if board.rank_cap:
        row["rank_cap"] = board.rank_cap
    return row | ({"earlier_sweep": int(contender.has_leftovers)} if board.leftovers else {})


def _run(board: Leaderboard, run: Run) -> Row:
    scores = {measure.key: measure.of(run) for measure in board.measures}
    place = {"name": run.name, "status": run.status, "settings": board.describe(run)}
    return place | scores | {"earlier_sweep": int(run.is_leftover), "problem": run.reason}


def _test(test: Comparison) -> Row:
    return {
        "name": test.contender.name,
        "against": test.rival if isinstance(test.rival, str) else test.rival.name,
        "gain": test.gain,
        "p": test.p,
        "p_holm": test.p_holm,
        "verdict": test.verdict,
    }


def _summary(board: Leaderboard, results: list[Row], counts: Mapping[str, int]) -> str:
    scores = [measure.key for measure in (board.objective, board.headline or ACCURACY) if measure]
    shown = ["name", *scores, "low", "high", "sd", "seeds", "status", "earlier_sweep"]
    table = format_table([{key: row[key] for key in shown if key in row} for row in results])
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    lines = [table, "", f"Runs: {tally}. Open {_PAGE} for the tests and plots."]
    if board.objective:
        lines.append(f"After a search, the rows are in order of {board.objective.key}.")
    if leftovers := ", ".join(run.name for run in board.leftovers):
        lines.append(
            f"An earlier sweep left these runs. Delete any that do not belong: {leftovers}"
        )
    return "\n".join(lines)
