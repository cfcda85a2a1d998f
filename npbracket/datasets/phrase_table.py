"""Labelled phrases from a table. Bracketed lines are a table of one column."""

import re
from collections.abc import Iterator
from dataclasses import replace

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.datasets.columns import Column, ColumnNames, Schema
from npbracket.datasets.layout import Row
from npbracket.datasets.source import Source
from npbracket.datasets.table import read_table
from npbracket.errors import NpbracketError, Place, quoted
from npbracket.language.english import CONJUNCTIONS, DETERMINERS
from npbracket.language.phrase import Phrase, count_determiners, listed_kinds
from npbracket.language.tree import (
    OUTSIDE,
    UNKNOWN_HEAD,
    WRITTEN_WORD,
    Span,
    Tree,
    first_word,
    last_word,
    read_spans,
)
from npbracket.language.typography import without_outer_marks

_WORD = f"(?:{WRITTEN_WORD.pattern})"
_BRACKET = re.compile(r"[()\[\]{}]")
_BRACKETS_AROUND_ONE_WORD = re.compile(r"[(\[{][^\s()\[\]{}]++[)\]}]")

WORDS = [Column([f"w{n}", f"word{n}"], rf"(?![\d.,-]+$){_WORD}") for n in (1, 2, 3)]
_PHRASE_NAMES = ["phrase", "nounphrase", "np", "compound", "words", "text"]
_PHRASE_NAMES += ["phrases", "nounphrases", "compounds", "term", "terms"]
PHRASE = Column(_PHRASE_NAMES, r"\S+( \S+){2,}")
LABEL = Column(
    ["bracketing", "label", "branching", "gold", "class"],
    r"(?i)(left|right)([- _]?branching)?|[lr]",
    meaning=lambda label: label[:1].casefold(),
)
_TREE = Column(["tree", "brackets", "bracketed"], rf"(?!{_WORD}(?: {_WORD})*+$).*[(\[{{].*")
_TAGS = Column(["pos", "tags"], r"[ANC]{3,}")
SENTENCE = Column(["sentence", "context"])
_ARCS, _HEAD, _KIND = Column(["arcs"]), Column(["head"]), Column(["kind"])
_SCHEMA = Schema(
    layouts=[[*WORDS, LABEL], [PHRASE, LABEL], [_TREE]],
    optional=[_TAGS, SENTENCE, _ARCS, _HEAD, _KIND],
    advice="Choose them with dataset.columns.phrase=NAME dataset.columns.label=NAME, or head "
    "them phrase and bracketing, with left or right (not 0 or 1) as labels; or write one "
    "bracketed phrase a line, (olive oil) bottle, with '# ' before any title.",
)


def table_phrases(
    source: Source, columns: ColumnNames | None, as_written: bool
) -> Iterator[Phrase]:
    """Yield each row's phrase without its determiners, in lower case unless `as_written`."""
    names = columns or ColumnNames()
    chosen = {PHRASE: names.phrase, LABEL: names.label, _TREE: names.tree, SENTENCE: names.sentence}
    for row in read_table(source, _SCHEMA.choosing(chosen, names.sheet)):
        words, spans = _words_and_spans(row)
        if (length := len(words) - count_determiners(words, keeps_no=True)) > MAX_PHRASE_WORDS:
            raise row.place.error(
                f"the phrase has {length} words, and the limit is {MAX_PHRASE_WORDS}. "
                "Write one phrase a line, and shorten or remove this one."
            )
        phrase = Phrase(
            tuple(words), spans, sentence=row[SENTENCE] or None, listed_at=str(row.place)
        )
        if words:
            phrase = replace(phrase, arcs=_arcs(row, len(words)) or _arcs_to_head(row, phrase))
        phrase = without_determiners(phrase) if as_written else _plain(phrase, row)
        if kind := row[_KIND]:
            phrase = replace(phrase, kinds=listed_kinds(phrase.words) | {kind})
        yield phrase


def without_determiners(phrase: Phrase) -> Phrase:
    """Drop a listed phrase's leading determiners, and tell its kinds from its spelling."""
    phrase = phrase.without_first(count_determiners(phrase.words, keeps_no=True))
    return replace(phrase, kinds=listed_kinds(phrase.words))


def _plain(phrase: Phrase, row: Row) -> Phrase:
    phrase = replace(phrase, words=tuple(word.lower() for word in phrase.words))
    is_grouped = any(start == 0 for start, _ in phrase.spans)  # ((a priori) knowledge) base
    if len(phrase.words) > 3 and phrase.words[0] in DETERMINERS and not is_grouped:
        phrase = phrase.without_first(1)
    tags = re.sub(r"[\W_]", "", row[_TAGS].upper())
    if tags and not re.fullmatch(f"[ANC]{{{len(phrase.words)}}}", tags):
        raise row.place.error(
            f"the tags {quoted(row[_TAGS])} are not one A, N or C for each of the "
            f"{len(phrase.words)} words. Write them like ANN, or leave them out."
        )
    return replace(phrase, tags=tags or None)


def _words_and_spans(row: Row) -> tuple[list[str], frozenset[Span]]:
    # People also put the bracketed phrase in the column for the label or for the phrase.
    bracketed = row[_TREE] or next(filter(_has_group, [row[LABEL], row[PHRASE]]), "")
    label = "" if row[LABEL] == bracketed else row[LABEL]
    if bracketed:
        words, spans = _read_tree(bracketed, row.place)
        if label and len(words) == 3 and {_labelled_span(label, 0, row.place)} != spans:
            raise row.place.error(
                f"{quoted(bracketed)} is not {quoted(label)}. Correct one of the two."
            )
        return words, spans
    text = " ".join(row[column] for column in WORDS).strip() or row[PHRASE]
    words = without_outer_marks(text).split()
    start = int(len(words) == 4 and words[0].lower() in DETERMINERS)
    span = _labelled_span(label, start, row.place)
    if len(words) - start != 3:
        raise row.place.error(
            f"left and right describe three words, and {quoted(text)} has {len(words)}. "
            "Correct it, or bracket a longer phrase in a column named tree."
        )
    return words, frozenset([span])


def _has_group(cell: str) -> bool:
    """Tell whether brackets group this cell's words, unlike those of `heat (shock) protein`."""
    return bool(_BRACKET.search(_BRACKETS_AROUND_ONE_WORD.sub("", cell)))


def _read_tree(text: str, place: Place) -> tuple[list[str], frozenset[Span]]:
    try:
        words, spans = read_spans(without_outer_marks(text))
    except NpbracketError as error:
        raise place.error(str(error)) from None
    is_coordination = len(words) == 3 and words[1].lower() in CONJUNCTIONS
    if len(words) > 2 and not is_coordination and not _has_group(text):
        raise place.error(
            f"{quoted(text)} has no brackets. Group its words, as in (olive oil) bottle, or "
            "start the line with '# ' if it is a title."
        )
    return words, spans


def _labelled_span(label: str, start: int, place: Place) -> Span:
    """Return the pair that `left` or `right` groups, of the three words from `start`."""
    if not LABEL.fits(label):
        problem = f"the label {quoted(label)} is neither left nor right" if label else "no label"
        raise place.error(
            f"{problem}. Write left for (olive oil) bottle, or right for cheap (garden hose)."
        )
    return (start, start + 2) if label[0] in "lL" else (start + 1, start + 3)


def _arcs(row: Row, length: int) -> tuple[int, ...] | None:
    if not (numbers := row[_ARCS].split()):
        return None
    positions = {str(n + 1): n for n in range(length)} | {"0": OUTSIDE, "_": UNKNOWN_HEAD}
    if len(numbers) != length or not positions.keys() >= set(numbers) or numbers.count("0") > 1:
        raise row.place.error(
            f"the arcs {quoted(row[_ARCS])} are not a head for each of the {length} words. "
            "Count from 1, and write 0 for the phrase's one head and _ for an unknown one."
        )
    arcs = tuple(positions[number] for number in numbers)
    ancestors = arcs
    for _ in arcs:
        ancestors = tuple(arcs[n] if n >= 0 else n for n in ancestors)
    if max(ancestors) >= 0:
        raise row.place.error(
            f"the arcs {quoted(row[_ARCS])} form a loop. Give the phrase's head 0."
        )
    return arcs


def _arcs_to_head(row: Row, phrase: Phrase) -> tuple[int, ...] | None:
    """Return what the head word and the tree imply: a lone word beside the head's part is its."""
    if not (name := row[_HEAD].casefold()):
        return None
    words = [word.casefold() for word in phrase.words]
    places = [n for n, word in enumerate(words) if name in (word, without_outer_marks(word))]
    if not places:
        raise row.place.error(
            f"the head {quoted(row[_HEAD])} is no word of {quoted(phrase.text)}. "
            "Correct it, or leave it out."
        )
    if len(places) > 1:  # as in "day after day"
        return None
    [head] = places
    arcs = [OUTSIDE if n == head else UNKNOWN_HEAD for n in range(len(words))]
    part: Tree = phrase.tree
    while not isinstance(part, int):
        for child in part:
            if isinstance(child, int) and child != head and len(part) == 2:
                arcs[child] = head
        part = next(child for child in part if first_word(child) <= head <= last_word(child))
    return tuple(arcs)
