"""The files that a sweep becomes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.writing import write_text
from npbracket.evaluation.report import Report, Row, format_table
from npbracket.evaluation.sweep.contenders import Contender
from npbracket.evaluation.sweep.figures import Drawing, draw_figures
from npbracket.evaluation.sweep.latex import latex_table
from npbracket.evaluation.sweep.leaderboard import Leaderboard, leaderboards
from npbracket.evaluation.sweep.measures import ACCURACY, measures_of
from npbracket.evaluation.sweep.page import Chapter, describe, render_page, shared_settings
from npbracket.evaluation.sweep.runs import DATASET, FAILED, FINISHED, LABEL, UNFINISHED, Run
from npbracket.evaluation.sweep.significance import contests_of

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
        for drawing in self.drawings:
            drawing.write(folder / "figures")
        for name, text in self.documents.items():
            write_text(folder / name, text)
        super().write(folder)

    def __str__(self) -> str:
        return self.summary


def summarise(runs: Sequence[Run], title: str) -> SweepReport:
    """Rank the runs, test them against each other and their controls, and draw them."""
    boards = leaderboards(runs)
    chapters = [Chapter(board, contests_of(board), draw_figures(board)) for board in boards]
    counts = dict.fromkeys((FINISHED, FAILED, UNFINISHED), 0) | Counter(r.status for r in runs)
    winners = [_winner(board) for board in boards]
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    summary = [*map(_summary, chapters), f"Runs: {tally}. Open {_PAGE} for the tests and plots."]
    if leftovers := ", ".join(run.name for run in runs if run.is_leftover):
        summary.append(
            f"An earlier sweep left these runs. Delete any that do not belong: {leftovers}"
        )
    return SweepReport(
        [_result(board, contender) for board in boards for contender in board.contenders],
        {"runs": counts} | (winners[0] if len(boards) == 1 else {"leaderboards": winners}),
        tables={
            "runs": _runs(runs),
            "tests": [test for chapter in chapters for test in _tests(chapter)],
        },
        documents={
            _PAGE: render_page(title, runs, chapters),
            _LATEX: "\n".join(latex_table(own.board, own.contests) for own in chapters),
        },
        drawings=[drawing for chapter in chapters for drawing in chapter.drawings],
        summary="\n\n".join(summary),
    )


def _test_set(board: Leaderboard) -> Row:
    return {"test_set": board.title} if board.title else {}


def _winner(board: Leaderboard) -> Row:
    row, first = _test_set(board), board.contenders[0]
    if board.headline:
        row |= {"best": first.name, board.headline.key: first.mean(board.headline)}
    if board.ranked_by:
        row["ranked_by"] = board.ranked_by.key
    return row


def _result(board: Leaderboard, contender: Contender) -> Row:
    headline = board.headline or ACCURACY
    row: Row = {"name": contender.name, headline.key: contender.mean(headline)}
    row["low"], row["high"] = contender.interval(headline) or (None, None)
    row |= {
        "sd": contender.spread(headline),
        "seeds": contender.seed_count,
        "status": contender.status,
    }
    row |= _test_set(board)
    row |= {key: value for key, value in contender.settings.items() if key != LABEL}
    for measure in board.measures:
        row[measure.key] = contender.mean(measure)
        if measure.test and measure != headline:
            ends = contender.interval(measure) or (None, None)
            row[f"{measure.key}_low"], row[f"{measure.key}_high"] = ends
    if board.shared_phrases is not None:
        row["shared_phrases"] = board.shared_phrases
    if board.rank_cap:
        row["rank_cap"] = board.rank_cap
    if any(run.is_leftover for run in board.runs):
        row["earlier_sweep"] = int(contender.has_leftovers)
    return row


def _runs(runs: Sequence[Run]) -> list[Row]:
    measures, shared = measures_of(runs), shared_settings(runs)
    return [
        {"name": run.name, "status": run.status, "settings": describe(run, shared)}
        | {"task": run.task, "dataset": run.source_of(DATASET)}
        | {measure.key: measure.of(run) for measure in measures}
        | {"objective": run.metrics.get("objective", {}).get("value")}
        | {"earlier_sweep": int(run.is_leftover), "problem": run.reason}
        for run in runs
    ]


def _tests(chapter: Chapter) -> list[Row]:
    return [
        {
            "name": test.contender.name,
            "against": test.rival if isinstance(test.rival, str) else test.rival.name,
            "gain": test.gain,
            "p": test.p,
            "p_holm": test.p_holm,
            "verdict": test.verdict,
            "measure": contest.measure.key,
            **_test_set(chapter.board),
        }
        for contest in chapter.contests
        for test in contest.comparisons
    ]


def _summary(chapter: Chapter) -> str:
    board = chapter.board
    ranking = [measure.key for measure in (board.objective, board.headline or ACCURACY) if measure]
    others = [contest.measure.key for contest in chapter.contests]
    shown = ["name", *ranking, "low", "high", "sd", *others, "seeds", "status", "earlier_sweep"]
    rows = [_result(board, contender) for contender in board.contenders]
    table = format_table([{key: row[key] for key in shown if key in row} for row in rows])
    return "\n".join(filter(None, [board.title, table, *board.notes()]))
