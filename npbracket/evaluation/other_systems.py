"""Another system's trees, such as a parser's or a language model's, as answers to gold phrases."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from npbracket.bracketing.answer import Bracketing
from npbracket.common.reading import UTF8
from npbracket.datasets.all_phrases.from_penn import settled_spans
from npbracket.datasets.columns import Column, Schema
from npbracket.datasets.layout import Row
from npbracket.datasets.penn import Node, placed_trees
from npbracket.datasets.source import Source, read_files
from npbracket.datasets.table import read_table
from npbracket.errors import NpbracketError, Place, quoted
from npbracket.evaluation.scoring import answer_with
from npbracket.language.phrase import Phrase, count_determiners
from npbracket.language.tree import NAMED_TREES, read_spans, tree_of_spans, unescape_brackets
from npbracket.language.typography import plain_typography

log = logging.getLogger(__name__)

_BRACKETED = r"[^(\[{]*[(\[{].*"
_PREDICTED = Column(["predicted", "prediction", "predictions", "predictedtree"])
_TREE = Column(["tree", "parse", "penn", "brackets", "bracketed"], _BRACKETED)
_SIDE = Column(["bracketing", "label"], r"(?i)left|right")
_PHRASE = Column(["phrase", "nounphrase", "text"], r"[^\s(\[{]+( \S+){2,}")
_PROBABILITY = Column(["probability", "confidence", "prob"], r"[01][.,]\d+")
_SCHEMA = Schema(
    layouts=[[_PREDICTED], [_TREE], [_PHRASE, _SIDE]],
    optional=[_PROBABILITY],
    advice="Head the trees' column predicted, or write one tree a line: (olive oil) bottle.",
)
_LABELLED = re.compile(r"\s*\([(\s]*(TOP|ROOT|S|SINV|FRAG|NP|NML|ADJP|VP|PP)\s*\([^a-z\s()]+[\s(]")
_NEXT_CELL = re.compile(r"\)[\t,;]\s*[^\s()]")
# Tokenisers split, respell or drop these marks.
_LOOSE_MARKS = re.compile(r"""[\s"'`,.;:!?\\]""")


class _Prediction(NamedTuple):
    phrase: Phrase
    """The system's own words, with its constituents as `spans`."""
    probability: float | None
    place: Place


def read_answers(path: Path, phrases: Sequence[Phrase]) -> list[Bracketing]:
    """Return an answer for each gold phrase, from a file of trees in any order and letter case.

    A tree may cut the words into other tokens, and have a determiner that the gold phrase lacks.
    A phrase that has no tree in the file is refused.
    """
    by_words = _distinct(p for source in read_files(path, UTF8) for p in _predictions(source))
    gold_words = {_lowered(phrase.words) for phrase in phrases}
    by_letters: dict[str, _Prediction] = {}
    for prediction in (own for words, own in by_words.items() if words not in gold_words):
        words = prediction.phrase.words
        for skipped in range(count_determiners(words) + 1):
            shorter = prediction._replace(phrase=prediction.phrase.without_first(skipped))
            by_letters.setdefault("".join(_letters(words[skipped:])), shorter)

    answers = []
    for phrase in phrases:
        own = by_words.get(_lowered(phrase.words)) or by_letters.get(
            "".join(_letters(phrase.words))
        )
        answers.append(_answer(phrase, own) if own else Bracketing(phrase.text, problem="no tree"))
    answered = sum(answer.structure is not None for answer in answers)
    if not answered:
        raise NpbracketError(
            f"No tree in {path} has the words of a gold phrase, such as {phrases[0].text!r}. Give "
            "a tree for each phrase of to_predict.tsv, which an evaluation on this dataset writes."
        )
    if len(by_words) > answered:
        log.warning("Trees of %s that match no gold phrase: %d.", path, len(by_words) - answered)
    return answers


def _distinct(predictions: Iterator[_Prediction]) -> dict[tuple[str, ...], _Prediction]:
    """Index the trees by their words. A system may not try two trees for one phrase."""
    by_words: dict[tuple[str, ...], _Prediction] = {}
    for prediction in predictions:
        first = by_words.setdefault(_lowered(prediction.phrase.words), prediction)
        if first.phrase.spans != prediction.phrase.spans:
            raise prediction.place.error(
                f"{quoted(prediction.phrase.text)} has another tree in {first.place}. "
                "Keep one of the two."
            )
    return by_words


def _predictions(source: Source) -> Iterator[_Prediction]:
    is_table = any(map(_NEXT_CELL.search, source.lines))
    if not is_table and _LABELLED.match(" ".join(source.lines[:50])):  # a tree may span lines
        for place, node in placed_trees(source.numbered()):
            yield _Prediction(_unlabelled(node), None, place)
        return
    for row in read_table(source, _SCHEMA):
        if phrase := _phrase(row):
            yield _Prediction(phrase, _probability(row), row.place)


def _phrase(row: Row) -> Phrase | None:
    written = row[_PREDICTED] if _PREDICTED in row.cells else row[_TREE] or row[_SIDE]
    if written.lower() in NAMED_TREES:
        words = row[_PHRASE].split()
        words = words[count_determiners(words) :] if len(words) > 3 else words
        if len(words) != 3:
            raise row.place.error(f"{written} needs three words under the heading phrase.")
        return Phrase.of_tree(words, NAMED_TREES[written.lower()])
    if _LABELLED.match(written):
        trees = placed_trees([(row.place, f"({written})")])
        return next((_unlabelled(node) for _, node in trees), None)
    try:
        words, spans = read_spans(written)
    except NpbracketError as error:
        raise row.place.error(f"{error} Or remove the row, which counts as wrong.") from None
    return Phrase(tuple(words), spans) if len(words) > 1 else None  # such as "refused"


def _unlabelled(node: Node) -> Phrase:
    """Read a Penn tree as a treebank's is read, so that a flat run of words branches right."""
    words = tuple(unescape_brackets(leaf.word) for leaf in node.leaves())
    inner = {(start, end) for start, end in settled_spans(node) if 1 < end - start < len(words)}
    return Phrase(words, frozenset(inner))


def _probability(row: Row) -> float | None:
    if not (cell := row[_PROBABILITY]):
        return None
    with suppress(ValueError):
        if 0 <= (probability := float(cell.replace(",", "."))) <= 1:
            return probability
    raise row.place.error(f"{quoted(cell)} is no probability. Write a number from 0 to 1.")


def _answer(gold: Phrase, prediction: _Prediction) -> Bracketing:
    """Keep the predicted constituents that start and end between the gold phrase's words."""
    own, spans = prediction.phrase, prediction.phrase.spans
    if _lowered(own.words) != _lowered(gold.words):
        edges, positions = _edges(own), {edge: n for n, edge in enumerate(_edges(gold))}
        spans = frozenset(
            (positions[edges[start]], positions[edges[end]])
            for start, end in spans
            if edges[start] in positions and edges[end] in positions
        )
    return answer_with(gold, tree_of_spans(spans, len(gold.words)), prediction.probability)


def _edges(phrase: Phrase) -> list[int]:
    """Count the letters before each word, and in the whole phrase."""
    return list(accumulate(map(len, _letters(phrase.words)), initial=0))


def _letters(words: Sequence[str]) -> list[str]:
    return [_LOOSE_MARKS.sub("", plain_typography(word).casefold()) for word in words]


def _lowered(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.lower() for word in words)
