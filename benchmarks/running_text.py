"""Score npbracket and spaCy's parsers on the noun phrases of a treebank.

python -m benchmarks.running_text TREEBANK en_core_web_sm [en_core_web_lg ...] [--model DIR]

A parser reads the whole sentence, and is right if its arcs imply every gold span. npbracket is
given the phrase's edges, except as the spaCy component, which works from the parser's chunks.
"""

import argparse
from collections.abc import Sequence

import numpy as np
import spacy
from spacy.tokens import Doc

from npbracket import Bracketer
from npbracket.app.spacy.arcs import implied_spans
from npbracket.app.spacy.component import ChunkBracketer, default_arc_probability
from npbracket.datasets.phrases import read_phrases
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.scoring import Scores, set_learnt_aside
from npbracket.language.phrase import BASE, PREPOSITION, Phrase

_KINDS = (BASE, "4 or more", "name", PREPOSITION)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("pipelines", nargs="*")
    parser.add_argument("--model")
    parser.add_argument(
        "--min-arc-probability", type=float, nargs="*", help="default: the component's own"
    )
    arguments = parser.parse_args()
    phrases = [p for p in read_phrases(arguments.treebank, phrases="all") if p.kinds & {*_KINDS}]
    model = Bracketer.load(arguments.model)
    if model.learnt:
        phrases, _ = set_learnt_aside(phrases, model.learnt)
    rows = [model_row(model, phrases)]
    for name in arguments.pipelines:
        sentences = list(dict.fromkeys(phrase.sentence or "" for phrase in phrases))
        nlp = spacy.load(name, exclude=["lemmatizer", "ner"])
        docs = list(nlp.pipe(sentences))
        thresholds = arguments.min_arc_probability or [default_arc_probability(nlp)]
        rows += parser_rows(name, docs, model, phrases, thresholds)
    print(format_table(rows))


def model_row(model: Bracketer, phrases: Sequence[Phrase]) -> Row:
    """Return the model's accuracy by kind, its refusals, its calibration and its heads."""
    scores = Scores.of(model, phrases)
    own, rule = scores.report("npbracket").tables["heads"]
    return _row("npbracket", phrases, scores.is_correct) | {
        "refused": float(scores.is_refused.mean()),
        "calibration_error": scores.metrics()["calibration_error"],
        "heads": own["head_accuracy"],
        "heads_by_rule": rule["head_accuracy"],
    }


def parser_rows(
    name: str,
    docs: Sequence[Doc],
    model: Bracketer,
    phrases: Sequence[Phrase],
    thresholds: Sequence[float],
) -> list[Row]:
    """Return the parser's accuracy as it is, and with its arcs corrected at each threshold."""
    variants = {name: docs}
    for threshold in thresholds:
        component = ChunkBracketer(corrects_arcs=True, min_arc_probability=threshold)
        component.bracketer = model
        corrected = component.pipe(doc.copy() for doc in docs)
        variants[f"  corrected from {threshold:g}"] = list(corrected)
    by_text = ({doc.text: doc for doc in own} for own in variants.values())
    return [
        _row(label, phrases, np.array([_is_right(own[p.sentence], p) for p in phrases]))
        for label, own in zip(variants, by_text, strict=True)
    ]


def _is_right(doc: Doc, phrase: Phrase) -> bool:
    start = doc.text.index(phrase.text)
    span = doc.char_span(start, start + len(phrase.text), alignment_mode="expand")
    heads = [t.head.i - span.start if t.head != t and t.head in span else -1 for t in span]
    found = {(span[a:b].start_char, span[a:b].end_char) for a, b in implied_spans(heads)}
    starts = np.cumsum([start, *(len(word) + 1 for word in phrase.words)])
    held = {(a, b) for a, b in phrase.spans | phrase.hedges if (starts[a], starts[b] - 1) in found}
    return held == phrase.spans


def _row(name: str, phrases: Sequence[Phrase], is_right: np.ndarray) -> Row:
    members = {kind: [kind in phrase.kinds for phrase in phrases] for kind in _KINDS}
    return {"system": name} | {
        k: float(is_right[own].mean()) for k, own in members.items() if any(own)
    }


if __name__ == "__main__":
    main()
