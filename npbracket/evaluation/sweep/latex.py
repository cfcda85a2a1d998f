"""The leaderboard as a LaTeX table."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from npbracket.evaluation.sweep.leaderboard import Contender, Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, LATEX, Measure, title_of
from npbracket.evaluation.sweep.significance import SIGNIFICANCE, Comparison

_BELOW_THE_FIRST = r"\downarrow"
_ABOVE_A_CONTROL = (r"\dagger", r"\ddagger", r"\S", r"\P")
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After \\, a bracket or a star would be read as its argument. The others form ligatures.
    | {character: f"{{{character}}}" for character in "[]*-`',"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "ρ": r"$\rho$",
    }
)


def latex_table(board: Leaderboard, tests: Sequence[Comparison] = ()) -> str:
    """Set the main columns as a tabular, with marks for significant `tests` and notes below."""
    measures = [m for m in board.measures if m.shown_in == LATEX or m == board.objective]
    has_intervals = ACCURACY in measures and any(c.interval for c in board.finished)
    columns = [
        (measure.group, label)
        for measure in measures
        for label in [measure.label] + ["95% interval"] * (has_intervals and measure == ACCURACY)
    ] or [("", "")]
    headings, rules, first = [""], [], 2
    for title, own in groupby(group for group, _ in columns):
        width = len([*own])
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape(title)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    marks = _marks(board, tests)

    def cells(contender: Contender) -> list[str]:
        if not contender.runs:
            return [rf"\multicolumn{{{len(columns)}}}{{c}}{{\emph{{{contender.status}}}}}"]
        found = []
        for measure in measures:
            found.append(_score(board, contender, measure))
            if measure == ACCURACY and (own := [m for m in marks if contender in marks[m][1]]):
                found[-1] += rf"\rlap{{$^{{{' '.join(own)}}}$}}"
            if measure == ACCURACY and has_intervals:
                ends = contender.interval
                found.append(
                    f"\\quad {{[}}{', '.join(map(measure.show, ends))}{{]}}" if ends else "--"
                )
        return found

    lines = [
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        _line(headings),
        " ".join(rules),
        _line(["", *(_escape(label) for _, label in columns)]),
        r"\midrule",
        *(_line([_name(contender), *cells(contender)]) for contender in board.contenders),
        r"\bottomrule",
        *(
            _line([rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\footnotesize {note}}}"])
            for note in _notes(board, marks)
        ),
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines)


_Marks = Mapping[str, tuple[str, Sequence[Contender | str]]]
"""For each symbol that is in use, what it means and the rows that have it."""


def _marks(board: Leaderboard, tests: Sequence[Comparison]) -> _Marks:
    wins = [test for test in tests if test.verdict == "better"]
    beaten = [t.rival for t in wins if t.contender is board.contenders[0]]
    marks: dict[str, tuple[str, Sequence[Contender | str]]] = {
        symbol: (f"Better than {_escape(name)}", [t.contender for t in wins if t.rival == name])
        for symbol, name in zip(_ABOVE_A_CONTROL, board.controls, strict=False)
    }
    marks[_BELOW_THE_FIRST] = "Worse than the first row", [r for r in beaten if r in board.finished]
    return {symbol: (meaning, rows) for symbol, (meaning, rows) in marks.items() if rows}


def _notes(board: Leaderboard, marks: _Marks) -> list[str]:
    notes = [f"$^{{{symbol}}}$ {meaning}." for symbol, (meaning, _) in marks.items()]
    if marks:
        notes = [" ".join(notes), f"Exact McNemar tests, Holm-corrected, $p < {SIGNIFICANCE}$."]
    if any(len(contender.runs) > 1 for contender in board.finished):
        notes.append(r"Means over seeds, $\pm$ their standard deviation.")
    if board.objective:
        notes.append(f"Rows are in order of {_escape(title_of(board.objective).lower())}.")
    if board.rank_cap:
        notes.append(f"Ranks are medians, capped at {board.rank_cap:,}.")
    return notes


def _name(contender: Contender) -> str:
    return _escape(contender.name) + r" \emph{(earlier sweep)}" * contender.has_leftovers


def _score(board: Leaderboard, contender: Contender, measure: Measure) -> str:
    mean, spread = contender.mean(measure), contender.spread(measure)
    cell = measure.show(mean).replace("-", "$-$") or "--"
    if measure.show(mean) == measure.show(board.best(measure)) != "":
        cell = rf"\textbf{{{cell}}}"
    if measure == board.headline and spread is not None:
        cell += rf" $\pm$ {measure.show(spread)}"
    return cell


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
