"""Labelled phrases from a table. Bracketed lines are a table of one column."""

import re
from collections.abc import Iterator
from dataclasses import replace

from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.datasets.brackets import Nested, parse_brackets
from npbracket.datasets.columns import Column, ColumnNames, Schema
from npbracket.datasets.source import Place, Source
from npbracket.datasets.table import Row, read_table
from npbracket.language.english import CONJUNCTIONS, DETERMINERS
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT, WRITTEN_WORD, Tree, unescape_brackets
from npbracket.language.typography import without_outer_marks

_ROUND_BRACKETS = str.maketrans("[]{}", "()()")
_LETTERS = r"[^\s()\[\]{}]"
_INSERT = rf"[(\[{{]{_LETTERS}+[)\]}}]"
_BRACKET = r"[()\[\]{}]"
# Brackets with no space in them belong to a word that they touch: poly(A), [3H]thymidine.
_WORD = rf"(?:{_INSERT})?{_LETTERS}(?:{_LETTERS}|{_INSERT})*+"
_TOKEN = re.compile(f"{WRITTEN_WORD.pattern}|{_BRACKET}")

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
_SCHEMA = Schema(
    layouts=[[*WORDS, LABEL], [PHRASE, LABEL], [_TREE]],
    optional=[_TAGS, SENTENCE],
    advice="Choose them with dataset.columns.phrase=NAME dataset.columns.label=NAME, or head "
    "them phrase and bracketing, with left or right (not 0 or 1) as labels; or write one "
    "bracketed phrase a line, (olive oil) bottle, with '# ' before any title.",
)


def table_phrases(
    source: Source, columns: ColumnNames | None = None
) -> Iterator[tuple[Place, Phrase]]:
    """Yield each row's phrase in lower case, without its determiner, and fully bracketed."""
    for row in _rows(source, columns):
        words, tree = _read_row(row, as_written=False)
        phrase = Phrase.of_tree(tuple(word.lower() for word in words), tree, _tags(row, len(words)))
        yield row.place, replace(phrase, sentence=row[SENTENCE] or None)


def written_phrases(
    source: Source, columns: ColumnNames | None = None
) -> Iterator[tuple[Place, Phrase]]:
    """Yield each row's phrase as it is written, with its letter case and its determiner.

    A group may be flat, as in `a cup (of hot (green tea))`, and the phrase may be of any length.
    """
    for row in _rows(source, columns):
        words, tree = _read_row(row, as_written=True)
        yield row.place, Phrase.of_tree(tuple(words), tree, None, row[SENTENCE] or None)


def _rows(source: Source, columns: ColumnNames | None) -> Iterator[Row]:
    names = columns or ColumnNames()
    chosen = {PHRASE: names.phrase, LABEL: names.label, _TREE: names.tree, SENTENCE: names.sentence}
    return read_table(source, _SCHEMA.choosing(chosen, names.sheet))


def _read_row(row: Row, as_written: bool) -> tuple[list[str], Tree]:
    # People also put the bracketed phrase in the column for the label or for the phrase.
    bracketed = row[_TREE] or next(filter(_has_group, [row[LABEL], row[PHRASE]]), "")
    label = "" if row[LABEL] == bracketed else row[LABEL]
    if bracketed:
        words, tree = _parse_phrase(without_outer_marks(bracketed), row.place, as_written)
        if label and len(words) == 3 and _label_tree(label, row.place) != tree:
            raise row.place.error(f"{bracketed!r} is not {label!r}. Correct one of the two.")
        return words, tree
    text = " ".join(row[column] for column in WORDS).strip() or row[PHRASE]
    words, tree = without_outer_marks(text).split(), _label_tree(label, row.place)
    if len(words) == 4 and words[0].lower() in DETERMINERS:
        if as_written:
            return words, (0, ((1, 2), 3) if tree == LEFT else (1, (2, 3)))
        del words[0]
    if len(words) != 3:
        raise row.place.error(
            f"left and right describe three words, and {text!r} has {len(words)}. "
            "Correct it, or bracket a longer phrase in a column named tree."
        )
    return words, tree


def _has_group(cell: str) -> bool:
    """Tell whether brackets group this cell's words, unlike those of `heat (shock) protein`."""
    return bool(re.search(_BRACKET, re.sub(_INSERT, "", cell)))


def _label_tree(label: str, place: Place) -> Tree:
    if not LABEL.fits(label):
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


def _parse_phrase(text: str, place: Place, as_written: bool) -> tuple[list[str], Tree]:
    tokens = (t.translate(_ROUND_BRACKETS) if len(t) == 1 else t for t in _TOKEN.findall(text))
    groups = [item for _, item in parse_brackets([(place, " ".join(tokens))], re.compile(r"\S+"))]
    if as_written and len(groups) > 2 and all(isinstance(item, str) for item in groups):
        raise place.error(f"{text!r} has no brackets. Group its words: (olive oil) bottle.")
    while len(groups) == 1 and isinstance(groups[0], list):
        groups = groups[0]
    has_determiner = bool(groups) and str(groups[0]).lower() in DETERMINERS
    if has_determiner and _count_words(groups) > 3 and not as_written:
        del groups[0]
    if (length := _count_words(groups)) > SHORT_PHRASE_WORDS and not as_written:
        raise place.error(
            f"the phrase has {length} words, and the limit is {SHORT_PHRASE_WORDS}. "
            "Write one phrase a line, and shorten or remove this one."
        )
    words: list[str] = []

    def build(item: Nested) -> Tree:
        if isinstance(item, str):
            words.append(unescape_brackets(item))
            return len(words) - 1
        is_coordination = len(item) == 3 and str(item[1]).lower() in CONJUNCTIONS
        if not item or (len(item) > 2 and not (is_coordination or as_written)):
            raise place.error(
                f"{text!r} is not fully bracketed. Group its words in pairs, such as "
                "((olive oil) bottle) cap; start the line with '# ' if it is a title."
            )
        return build(item[0]) if len(item) == 1 else tuple(map(build, item))

    return words, build(groups)


def _count_words(item: Nested) -> int:
    return 1 if isinstance(item, str) else sum(map(_count_words, item))
