"""People's ratings of similarity and plausibility."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.datasets.source import read_sources
from npbracket.datasets.table import Column, Row, Schema, read_table
from npbracket.errors import NpbracketError
from npbracket.storage.reading import UTF8

_NUMBER = r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_TEXT = rf"(?!{_NUMBER}$).+"
_TAG_SUFFIX = re.compile(r"(?<=.)-[njvar]$")
_SCORE_NAMES = ["score", "simlex999", "mean", "humanmean", "similarity", "sim", "relatedness"]
_SCORE_NAMES += ["acceptabilityscore", "acceptability", "plausibility", "rating"]

_SCORE = Column(_SCORE_NAMES, _NUMBER)
_GROUP = Column(["type", "pos", "group"], "AN|NN|VO|[ANV]")
_PAIR = [Column([f"word{n}", f"w{n}", f"phrase{n}"], _TEXT) for n in (1, 2)]
_PHRASE = Column(["phrase", "words", "text"], _TEXT)


@dataclass(frozen=True)
class JudgedPair:
    first: tuple[str, ...]
    second: tuple[str, ...]
    score: float
    group: str | None = None


@dataclass(frozen=True)
class JudgedPhrase:
    words: tuple[str, ...]
    score: float


def read_rated_pairs(path: Path, encoding: str = UTF8) -> list[JudgedPair]:
    """Words (MEN, SimLex-999) or phrases (Mitchell and Lapata 2010), grouped by part of speech."""
    rows = _read_rows(path, encoding, _PAIR)
    first, second = (_words(rows, column) for column in _PAIR)
    groups = [row[_GROUP].upper() or None for row in rows]
    return list(map(JudgedPair, first, second, _scores(rows), groups))


def read_phrase_scores(path: Path, encoding: str = UTF8) -> list[JudgedPhrase]:
    """Vecchi et al. (2017), or any phrases with one score each."""
    rows = _read_rows(path, encoding, [_PHRASE])
    for row in rows:
        if len(row[_PHRASE].split()) == 1:  # such as a spreadsheet's total
            raise row.place.error(f"{row[_PHRASE]!r} is one word, not a phrase. Remove the row.")
    return list(map(JudgedPhrase, _words(rows, _PHRASE), _scores(rows)))


def _read_rows(path: Path, encoding: str, texts: Sequence[Column]) -> list[Row]:
    advice = f"Name them {', '.join(column.names[0] for column in texts)} and score."
    schema = Schema([[*texts, _SCORE]], [_GROUP], advice)
    rows = [row for source in read_sources(path, encoding) for row in read_table(source, schema)]
    if not rows:
        raise NpbracketError(f"{path} holds no ratings. Check that it is the right file.")
    return rows


def _words(rows: Sequence[Row], column: Column) -> list[tuple[str, ...]]:
    for row in rows:
        if not row[column]:
            raise row.place.error(f"{column.names[0]} is empty. Fill it in, or remove the row.")
    phrases = [tuple(row[column].lower().split()) for row in rows]
    # Only where every word has one is the ending a tag, and not part of "vitamin-a".
    if all(_TAG_SUFFIX.search(word) for words in phrases for word in words):
        return [tuple(_TAG_SUFFIX.sub("", word) for word in words) for words in phrases]
    return phrases


def _scores(rows: Sequence[Row]) -> list[float]:
    has_points = any("." in row[_SCORE] for row in rows)
    # Among whole numbers, 1,234 could be a thousand; 1,23 or 0,234 shows a decimal comma.
    with_comma = [row for row in rows if "," in row[_SCORE]]
    could_be_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", r[_SCORE]) for r in with_comma)
    if with_comma and (has_points or could_be_thousands):
        raise with_comma[0].place.error(
            f"the comma in {with_comma[0][_SCORE]!r} could mark decimals or thousands. "
            "Write every score with a decimal point and no comma."
        )
    return [_score(row) for row in rows]


def _score(row: Row) -> float:
    text = row[_SCORE]
    if not _SCORE.fits(text) or not math.isfinite(score := float(text.replace(",", "."))):
        raise row.place.error(f"the score {text!r} is no number. Correct it, or remove the row.")
    return score
