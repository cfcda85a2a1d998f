"""The leaderboard as a LaTeX table."""

from collections.abc import Sequence
from itertools import groupby

from npbracket.evaluation.sweep.contenders import Contender
from npbracket.evaluation.sweep.leaderboard import Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, LATEX, Measure
from npbracket.evaluation.sweep.significance import SIGNIFICANCE, Contest

_BELOW_THE_FIRST = r"\downarrow"
_ABOVE_A_CONTROL = (r"\dagger", r"\ddagger", r"\S", r"\P", r"\ast", r"\circ")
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


_Marks = dict[str, tuple[str, list[tuple[Contender | str, Measure]]]]
"""For each symbol that is in use, what it means and the cells that have it."""


def latex_table(board: Leaderboard, contests: Sequence[Contest]) -> str:
    """Set the main columns as a tabular, with marks for significant tests and notes below."""
    measures = [m for m in board.measures if m.shown_in == LATEX or m == board.objective]
    with_intervals = [m for m in measures if any(c.interval(m) for c in board.contenders)]
    columns = []
    for measure in measures:
        columns.append((measure.group, measure.label))
        if measure in with_intervals:
            columns.append((measure.group, "95% interval"))
    columns = columns or [("", "")]
    headings, rules, first = [""], [], 2
    for title, own in groupby(group for group, _ in columns):
        width = len([*own])
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape(title)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    marks = _marks(contests)

    def cells(contender: Contender) -> list[str]:
        if not contender.runs:
            return [rf"\multicolumn{{{len(columns)}}}{{c}}{{\emph{{{contender.status}}}}}"]
        found = []
        for measure in measures:
            found.append(_score(board, contender, measure, marks))
            if measure in with_intervals:
                ends = ", ".join(_number(end, measure) for end in contender.interval(measure) or ())
                found.append(rf"\quad {{[}}{ends}{{]}}" if ends else "--")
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


def _marks(contests: Sequence[Contest]) -> _Marks:
    wins = [
        (test, contest)
        for contest in contests
        for test in contest.comparisons
        if test.verdict == "better"
    ]
    marks: _Marks = {}
    controls = dict.fromkeys(name for contest in contests for name in contest.controls)
    for symbol, name in zip(_ABOVE_A_CONTROL, controls, strict=False):
        better = [(test.contender, own.measure) for test, own in wins if test.rival == name]
        marks[symbol] = f"Better than {_escape(name)}", [*better]
    beaten = [
        (test.rival, own.measure)
        for test, own in wins
        if test.contender is own.ranking[0] and test.rival in own.ranking
    ]
    marks[_BELOW_THE_FIRST] = "Worse than the column's winner", [*beaten]
    return {symbol: (meaning, cells) for symbol, (meaning, cells) in marks.items() if cells}


def _notes(board: Leaderboard, marks: _Marks) -> list[str]:
    notes = [f"Test set {_escape(board.title)}."] if board.title else []
    if marks:
        notes.append(" ".join(f"$^{{{mark}}}$ {meaning}." for mark, (meaning, _) in marks.items()))
        methods = {
            "exact McNemar tests" if measure == ACCURACY else "paired bootstraps"
            for _, cells in marks.values()
            for _, measure in cells
        }
        notes.append(f"By {' and '.join(sorted(methods))}, Holm-corrected, $p < {SIGNIFICANCE}$.")
    if board.has_seeds:
        notes.append(r"Means over seeds, $\pm$ their standard deviation.")
    return [*notes, *(_escape(note).replace("{,}", ",") for note in board.notes())]


def _name(contender: Contender) -> str:
    name = _escape(contender.name)
    return rf"{name} \emph{{(earlier sweep)}}" if contender.has_leftovers else name


def _score(board: Leaderboard, contender: Contender, measure: Measure, marks: _Marks) -> str:
    mean, spread = contender.mean(measure), contender.spread(measure)
    cell = _number(mean, measure) or "--"
    if measure.show(mean) == measure.show(board.best(measure)) != "":
        cell = rf"\textbf{{{cell}}}"
    if measure == board.headline and spread is not None:
        cell += rf" $\pm$ {measure.show(spread)}"
    if symbols := [mark for mark, (_, cells) in marks.items() if (contender, measure) in cells]:
        cell += rf"\rlap{{$^{{{' '.join(symbols)}}}$}}"
    return cell


def _number(value: float | None, measure: Measure) -> str:
    return measure.show(value).replace("-", "$-$")


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
