"""Two-word nouns, labelled with the word of which each names a kind."""

from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import UTF8
from npbracket.datasets.columns import Column, ColumnNames, Schema
from npbracket.datasets.source import read_files
from npbracket.datasets.table import read_table
from npbracket.errors import NpbracketError, quoted

KINDS = {"last": (False, True), "first": (True, False)}
KINDS |= {"both": (True, True), "neither": (False, False)}
"""For each label, whether the phrase is a kind of its first word, and of its last."""

_PHRASE = Column(["phrase", "compound", "nounphrase", "term", "words", "text"], r"\S+ \S+")
_KIND = Column(["kindof", "kind", "label"], f"(?i){'|'.join(KINDS)}")
_SCHEMA = Schema(
    [[_PHRASE, _KIND]], [], "Name them phrase and kind_of, with last, first, both or neither."
)


@dataclass(frozen=True)
class KindPhrase:
    """A two-word noun in lower case. *Olive oil* is a kind of its `last` word."""

    words: tuple[str, ...]
    kind_of: str
    """A key of KINDS."""


def read_kinds(
    path: Path | str, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[KindPhrase]:
    """Read a table with the columns `phrase` and `kind_of`, or those that `columns` names."""
    columns = columns or ColumnNames()
    schema = _SCHEMA.choosing({_PHRASE: columns.phrase, _KIND: columns.label}, columns.sheet)
    phrases, labels = [], dict[tuple[str, ...], str]()
    for source in read_files(Path(path).expanduser(), encoding):
        for row in read_table(source, schema):
            text, label = row[_PHRASE], row[_KIND].lower()
            if len(words := tuple(text.lower().split())) != 2:
                raise row.place.error(
                    f"{quoted(text)} is not two words. Correct it, or remove the row."
                )
            if label not in KINDS:
                raise row.place.error(
                    f"{quoted(row[_KIND])} is no kind_of. Write last, first, both or neither."
                )
            if labels.setdefault(words, label) != label:
                raise row.place.error(
                    f"{quoted(text)} is {label} here and {labels[words]} above. Keep one."
                )
            phrases.append(KindPhrase(words, label))
    if not phrases:
        raise NpbracketError(f"{path} holds no labelled phrase. Check that it is the right file.")
    return phrases
