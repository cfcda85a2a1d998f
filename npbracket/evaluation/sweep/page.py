"""The report as one HTML page that shows everything without any other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from npbracket.evaluation.metrics import NO_VECTORS, PMI_AND_POS, SHUFFLED_VECTORS
from npbracket.evaluation.sweep.figures import CURVE, LOSSES, MOST_DRAWN, SCORES, Drawing
from npbracket.evaluation.sweep.leaderboard import Contender, Leaderboard
from npbracket.evaluation.sweep.measures import ACCURACY, PAGE, title_of
from npbracket.evaluation.sweep.runs import Answers
from npbracket.evaluation.sweep.significance import SIGNIFICANCE, Comparison

_CONTROL_NOTES = {
    PMI_AND_POS: "uses no vectors. Plausibility gives away the first word's part of speech, so a "
    "model has added something only if it beats this.",
    SHUFFLED_VECTORS: "is the same model with each word given another's vector.",
    NO_VECTORS: "is the same model without word vectors.",
}


def render_page(
    title: str,
    board: Leaderboard,
    pairs: Sequence[Comparison],
    controls: Mapping[str, Sequence[Comparison]],
    drawings: Sequence[Drawing] = (),
) -> str:
    """Fill the template with the leaderboard, the tests of pairs and of controls, and the plots."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"p_value": _p_value, "points": _points, "image": _image}
    measures = [measure for measure in board.measures if measure.shown_in >= PAGE]
    in_pairs = {side for pair in pairs for side in (pair.contender, pair.rival)}
    paired = [contender for contender in board.contenders if contender in in_pairs]
    tested = {name: {t.contender: t for t in tests} for name, tests in controls.items() if tests}
    return templates.get_template("report.html").render(
        title=title,
        board=board,
        measures=measures,
        groups=[(name, [*own]) for name, own in groupby(measures, lambda m: m.group)],
        ranked=[c for c in board.contenders if board.ranked_by and c.values(board.ranked_by)],
        drawings={
            kind: [drawing for drawing in drawings if drawing.name.startswith(kind)]
            for kind in (SCORES, CURVE, LOSSES)
        },
        paired=paired,
        pairs={(pair.contender, pair.rival): pair for pair in pairs},
        controls=tested,
        controlled=[c for c in board.contenders if any(c in tests for tests in tested.values())],
        control_notes=_CONTROL_NOTES,
        best={measure: measure.show(board.best(measure)) for measure in measures},
        picker=_picker_data(paired, pairs),
        accuracy=ACCURACY,
        title_of=title_of,
        most_drawn=MOST_DRAWN,
        significance=SIGNIFICANCE,
    )


def _picker_data(contenders: Sequence[Contender], pairs: Sequence[Comparison]) -> dict[str, Any]:
    """Pack the answers for the script: each list of phrases once, and only what is not gold."""
    datasets: dict[tuple[tuple[str, str], ...], int] = {}
    models = [
        [
            {
                "seeds": run.seeds,
                "dataset": datasets.setdefault(answers.questions, len(datasets)),
                "unscored": np.flatnonzero(~answers.is_scored).tolist(),
                "mistakes": _predicted(answers, ~answers.is_correct),
                "alternatives": _predicted(answers, answers.is_correct & _is_not_gold(answers)),
            }
            for run in contender.runs
            if (answers := run.answers)
        ]
        for contender in contenders
    ]
    places: dict[Contender | str, int] = {
        contender: place for place, contender in enumerate(contenders)
    }
    tests = {f"{places[p.contender]} {places[p.rival]}": _p_value(p.p_holm) for p in pairs}
    return {"datasets": list(datasets), "models": models, "tests": tests}


def _predicted(answers: Answers, is_wanted: np.ndarray) -> dict[int, str]:
    return {n: answers.predicted[n] for n in np.flatnonzero(is_wanted).tolist()}


def _is_not_gold(answers: Answers) -> np.ndarray:
    return np.array(answers.predicted) != [gold for _, gold in answers.questions]


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _points(gain: float) -> str:
    return ACCURACY.show(gain, "+z").replace("-", "−")


def _image(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
