"""The leaderboard as a LaTeX table."""

from itertools import groupby

from npbracket.evaluation.sweep.leaderboard import Entry, Leaderboard
from npbracket.evaluation.sweep.measures import Measure

# So that the table fits across a page. results.tsv has the rest.
_LEFT_OUT = ("ANN", "NNN", "development", "new_modifiers_cosine", "new_modifiers_rank", "memory_mb")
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


def latex_table(board: Leaderboard) -> str:
    measures = [measure for measure in board.measures if measure.key not in _LEFT_OUT]
    groups = [(title, len([*own])) for title, own in groupby(m.group for m in measures)]
    headings, rules, column = [""], [], 2
    for title, width in groups:
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape(title)}}}")
        rules.append(rf"\cmidrule(lr){{{column}-{column + width - 1}}}")
        column += width
    lines = [
        r"% Needs \usepackage{booktabs}. Means over seeds, with the standard deviation.",
        rf"\begin{{tabular}}{{l{'r' * max(1, len(measures))}}}",
        r"\toprule",
        _line(headings),
        " ".join(rules),
        _line(["", *(_escape(measure.label) for measure in measures)]),
        r"\midrule",
        *(_line([_escape(e.name), *_cells(board, e, measures)]) for e in board.entries),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines if line)


def _cells(board: Leaderboard, entry: Entry, measures: list[Measure]) -> list[str]:
    if not entry.runs:
        return [rf"\multicolumn{{{max(1, len(measures))}}}{{c}}{{\emph{{{entry.status}}}}}"]
    cells = []
    for measure in measures:
        mean, spread = entry.mean(measure), entry.spread(measure)
        cell = measure.show(mean).replace("-", "$-$") or "--"
        if measure.show(mean) == measure.show(board.best(measure)) != "":
            cell = rf"\textbf{{{cell}}}"
        if measure is board.headline and spread is not None:
            cell += rf" $\pm$ {measure.show(spread)}"
        cells.append(cell)
    return cells


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
