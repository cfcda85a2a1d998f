"""Labelled phrases from a table. Bracketed lines are a table of one column."""

import re
from collections.abc import Iterator

from npbracket.datasets.brackets import Nested, parse_brackets
from npbracket.datasets.phrase import (
    CONJUNCTIONS,
    DETERMINERS,
    LEFT,
    RIGHT,
    LabelledPhrase,
    Tree,
    without_outer_marks,
)
from npbracket.datasets.source import Place, Source
from npbracket.datasets.table import Column, Row, Schema, read_table
from npbracket.limits import MAX_PHRASE_WORDS

_ROUND_BRACKETS = str.maketrans("[]{}", "()()")

_ONE_WORD = r"(?![\d.,-]+$)[^\s()\[\]{}]+"
WORDS = [Column([f"w{n}", f"word{n}"], _ONE_WORD) for n in (1, 2, 3)]
_PHRASE_NAMES = ["phrase", "nounphrase", "np", "compound", "words", "text"]
PHRASE = Column([*_PHRASE_NAMES, "phrases", "nounphrases", "term", "terms"], r"\S+( \S+){2,}")
_LABEL = Column(
    ["bracketing", "label", "branching", "gold", "class"],
    r"(?i)(left|right)([- _]?branching)?|[lr]",
)
_TREE = Column(["tree", "brackets", "bracketed"], r".*[(\[{].*")
_TAGS = Column(["pos", "tags"], r"[ANC]{3,}")
SENTENCE = Column(["sentence", "context"])
_SCHEMA = Schema(
    layouts=[[*WORDS, _LABEL], [PHRASE, _LABEL], [_TREE]],
    optional=[_TAGS, SENTENCE],
    advice="Name them phrase and bracketing, or w1, w2, w3 and bracketing, with left or right "
    "(not 0 or 1) as labels; or write one bracketed phrase a line: (olive oil) bottle.",
)


def table_phrases(source: Source) -> Iterator[tuple[Place, LabelledPhrase]]:
    for row in read_table(source, _SCHEMA):
        yield row.place, _row_phrase(row)


def _row_phrase(row: Row) -> LabelledPhrase:
    # People also put the bracketed phrase in the column for the label or for the phrase.
    bracketed = row[_TREE] or next(filter(_TREE.fits, [row[_LABEL], row[PHRASE]]), "")
    label = "" if row[_LABEL] == bracketed else row[_LABEL]
    if bracketed:
        words, tree = _parse_phrase(without_outer_marks(bracketed), row.place)
        if label and len(words) == 3 and _label_tree(label, row.place) != tree:
            raise row.place.error(f"{bracketed!r} is not {label!r}. Correct one of the two.")
    else:
        text = " ".join(row[column] for column in WORDS).strip() or row[PHRASE]
        words, tree = without_outer_marks(text).lower().split(), _label_tree(label, row.place)
        if len(words) > 3 and words[0] in DETERMINERS:
            del words[0]
        if len(words) != 3:
            raise row.place.error(
                f"left and right describe three words, and {text!r} has {len(words)}. "
                "Correct it, or bracket a longer phrase in a column named tree."
            )
    return LabelledPhrase(tuple(words), tree, _tags(row, len(words)), row[SENTENCE] or None)


def _label_tree(label: str, place: Place) -> Tree:
    if not _LABEL.fits(label):
        problem = f"the label {label!r} is neither left nor right" if label else "no label"
        raise place.error(
            f"{problem}. Write left for (olive oil) bottle, or right for cheap (garden hose)."
        )
    return LEFT if label[0] in "lL" else RIGHT


def _tags(row: Row, length: int) -> str | None:
    tags = re.sub(r"[\W_]", "", row[_TAGS].upper())
    if tags and not re.fullmatch(f"[ANC]{{{length}}}", tags):
        raise row.place.error(
            f"the tags {row[_TAGS]!r} are not one A, N or C for each of the {length} words. "
            "Write them like ANN, or leave them out."
        )
    return tags or None


def _parse_phrase(text: str, place: Place) -> tuple[list[str], Tree]:
    groups = [
        item for _, item in parse_brackets([(place, text.lower().translate(_ROUND_BRACKETS))])
    ]
    while len(groups) == 1 and isinstance(groups[0], list):
        groups = groups[0]
    has_determiner = bool(groups) and isinstance(groups[0], str) and groups[0] in DETERMINERS
    if has_determiner and _count_words(groups) > 3:
        del groups[0]
    if (length := _count_words(groups)) > MAX_PHRASE_WORDS:
        raise place.error(
            f"the phrase has {length} words, and the limit is {MAX_PHRASE_WORDS}. "
            "Write one phrase a line, and shorten or remove this one."
        )
    words: list[str] = []

    def build(item: Nested) -> Tree:
        if isinstance(item, str):
            words.append(item)
            return len(words) - 1
        if len(item) not in (1, 2) and not (len(item) == 3 and item[1] in CONJUNCTIONS):
            raise place.error(
                f"{text!r} is not fully bracketed. Group its words in pairs, such as "
                "((olive oil) bottle) cap; start the line with '# ' if it is a title."
            )
        return build(item[0]) if len(item) == 1 else tuple(map(build, item))

    return words, build(groups)


def _count_words(item: Nested) -> int:
    return 1 if isinstance(item, str) else sum(map(_count_words, item))
