"""People's ratings of similarity, plausibility and compositionality."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from npbracket.common.reading import UTF8
from npbracket.datasets.columns import Column, ColumnNames, Schema, mostly, plain_name
from npbracket.datasets.layout import Row
from npbracket.datasets.source import Source, read_files
from npbracket.datasets.table import read_table
from npbracket.datasets.unlabelled import ListedPhrase, read_list
from npbracket.errors import NpbracketError, quoted

_NUMBER = r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_TEXT = rf"(?!{_NUMBER}$).+"
_TAG_SUFFIX = re.compile(r"(?<=.)-[njvar]$")
_SCORE_NAMES = ["score", "simlex999", "mean", "humanmean", "similarity", "sim", "relatedness"]
_SCORE_NAMES += ["acceptabilityscore", "acceptability", "plausibility", "rating"]
_SCORE_NAMES += ["relatednessscore", "similarityscore", "compositionality"]

_SCORE = Column(_SCORE_NAMES, _NUMBER)
_GROUP = Column(["type", "pos", "group"], "AN|NN|VO|[ANV]")
_RATER = Column(["participant", "rater", "annotator", "worker", "participantid", "raterid"])
_PAIR = [Column([f"word{n}", f"w{n}", f"phrase{n}", f"term{n}"], _TEXT) for n in (1, 2)]
_PHRASE = Column(["phrase", "words", "text", "compound", "nounphrase", "term"], _TEXT)
_MITCHELL_LAPATA_HEADER = ["participant", "type", "group", "input"]
_MITCHELL_LAPATA_TYPES = {"adjectivenouns": "AN", "compoundnouns": "NN", "verbobjects": "VO"}


@dataclass(frozen=True)
class JudgedPair:
    """Two words or phrases, and how alike people found them."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    score: float
    group: str | None = None


@dataclass(frozen=True)
class JudgedPhrase:
    """A phrase and people's rating of it."""

    words: tuple[str, ...]
    score: float


Judged = TypeVar("Judged", JudgedPair, JudgedPhrase)


def read_rated_pairs(
    path: Path | str, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[JudgedPair]:
    """Read rated pairs of words (MEN, SimLex-999) or phrases (Mitchell and Lapata 2010, BiRD)."""
    names = columns or ColumnNames()
    rows = _read_rows(path, encoding, {_PAIR[0]: "first", _PAIR[1]: "second"}, names)
    first, second = (_words(rows, column) for column in _PAIR)
    groups = [row[_GROUP].upper() or None for row in rows]
    pairs = list(map(JudgedPair, first, second, _scores(rows), groups))
    return _mean_of_raters(rows, pairs, ((frozenset([p.first, p.second]), p.group) for p in pairs))


def read_phrase_scores(
    path: Path | str, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[JudgedPhrase]:
    """Read phrases with one score each, such as those of Vecchi et al. (2017)."""
    rows = _read_rows(path, encoding, {_PHRASE: "phrase"}, columns or ColumnNames())
    for row in rows:
        if len(row[_PHRASE].split()) == 1:  # such as a spreadsheet's total
            raise row.place.error(
                f"{quoted(row[_PHRASE])} is one word, not a phrase. Remove the row."
            )
    phrases = list(map(JudgedPhrase, _words(rows, _PHRASE), _scores(rows)))
    return _mean_of_raters(rows, phrases, (phrase.words for phrase in phrases))


def read_phrases_to_score(
    path: Path | str, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[JudgedPhrase]:
    """Read phrases with their ratings, or with NaN for each if the file has none."""
    names = columns or ColumnNames()
    if not (rows := _unrated_rows(Path(path).expanduser(), encoding, names)):
        return read_phrase_scores(path, encoding, names)
    for row in rows:
        if row.problem and row.place:
            raise row.place.error(f"the phrase is {row.problem}. Fill it in, or remove the row.")
    return [JudgedPhrase(tuple(row.text.lower().split()), math.nan) for row in rows]


def _unrated_rows(path: Path, encoding: str, names: ColumnNames) -> list[ListedPhrase]:
    """Return the rows of a list of phrases, or none if the file may also have ratings."""
    if names.score or path.is_dir():
        return []
    try:
        headings, listed = read_list(path, encoding, names)
    except NpbracketError:  # the reader of ratings gives the advice that fits this task
        return []
    # Any other column could hold ratings, unless the user has chosen the phrases alone.
    if (len(headings) > 1 and not names.phrase) or {*map(plain_name, headings)} & {*_SCORE_NAMES}:
        return []
    rows = [row for row in listed if row.text.strip()]
    return [] if mostly(_SCORE.fits(row.text.split()[-1]) for row in rows) else rows


def _read_rows(
    path: Path | str, encoding: str, settings: Mapping[Column, str], names: ColumnNames
) -> list[Row]:
    """Read the columns of text, each with the name of its setting, and the score."""
    headings = ", ".join(column.names[0] for column in settings)
    settings = {**settings, _SCORE: "score"}
    overrides = " ".join(f"dataset.columns.{setting}=NAME" for setting in settings.values())
    advice = f"Name them {headings} and score, or choose them with {overrides}."
    schema = Schema([list(settings)], [_GROUP, _RATER], advice).choosing(
        {column: getattr(names, setting) for column, setting in settings.items()}, names.sheet
    )
    sources = map(_with_named_columns, read_files(Path(path).expanduser(), encoding))
    rows = [row for source in sources for row in read_table(source, schema)]
    if not rows:
        raise NpbracketError(f"{path} holds no ratings. Check that it is the right file.")
    return rows


def _with_named_columns(source: Source) -> Source:
    """Rewrite Mitchell and Lapata's own file, whose header names four of its eight columns."""
    if _MITCHELL_LAPATA_HEADER not in (line.lower().split() for line in source.lines[:10]):
        return source
    lines = []
    for place, line in source.numbered():
        match line.lower().split():
            case cells if cells == _MITCHELL_LAPATA_HEADER:
                line = "participant\ttype\tphrase1\tphrase2\tscore"
            case [rater, kind, _, *words, score] if kind in _MITCHELL_LAPATA_TYPES:
                if len(words) != 4:
                    raise place.error("expected four words and a score. Correct or remove the row.")
                step = -1 if kind == "verbobjects" else 1  # the file has the object first
                phrases = (" ".join(pair[::step]) for pair in (words[:2], words[2:]))
                line = "\t".join([rater, _MITCHELL_LAPATA_TYPES[kind], *phrases, score])
        lines.append(line)
    return Source(source.path, lines)


def _mean_of_raters(
    rows: Sequence[Row], items: list[Judged], keys: Iterable[Hashable]
) -> list[Judged]:
    """Average the rows of each item, if the table has a row for each rater."""
    if not any(row[_RATER] for row in rows):
        return items
    ratings: dict[Hashable, list[Judged]] = {}
    for key, item in zip(keys, items, strict=True):
        ratings.setdefault(key, []).append(item)
    return [replace(same[0], score=fmean(i.score for i in same)) for same in ratings.values()]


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
            f"the comma in {quoted(with_comma[0][_SCORE])} could mark decimals or thousands. "
            "Write every score with a decimal point and no comma."
        )
    return [_score(row) for row in rows]


def _score(row: Row) -> float:
    text = row[_SCORE]
    if not _SCORE.fits(text) or not math.isfinite(score := float(text.replace(",", "."))):
        raise row.place.error(
            f"the score {quoted(text)} is no number. Correct it, or remove the row."
        )
    return score
