"""Recognises files that have a token a line, and finds their columns of forms, lemmas and tags."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

TOKEN_ID = re.compile(r"\d+(?:[-.]\d+)?")
_COMMON_TAG = re.compile(
    r"(?:NN|NP|JJ|RB|V[BHV])[A-Z]{0,2}|DT|IN|CC|CD|PRP|PP|MD|UH|SENT"
    r"|NOUN|PROPN|ADJ|VERB|ADV|DET|ADP|PRON|AUX|NUM|INTJ|PUNCT"
)
_COLUMN_NAMES = "# global.columns ="


@dataclass(frozen=True)
class TaggedColumns:
    """How many columns a token's line has, and which of them hold what, counted from 0."""

    count: int
    form: int
    lemma: int | None
    tag: int

    @property
    def has_ids(self) -> bool:
        """Whether a line starts with the token's number, as in CoNLL-U."""
        return self.form > 0


def split_cells(line: str) -> list[str]:
    """Return a line's cells. A no-break space is content here: ukWaC has it as a token."""
    return line.rstrip(" \t\n").split("\t")


def is_markup(line: str) -> bool:
    """Return whether a line is blank, a comment or an XML tag, and so ends a sentence."""
    if "\t" in line.strip(" \t\n"):
        return line.startswith("# ") and not line.lstrip("# ").startswith("\t")
    return not line.strip() or line.lstrip().startswith(("#", "<", "CURRENT URL"))


def looks_tagged(first_lines: Iterable[str]) -> bool:
    """Return whether a file opens mostly with a token a line, as both tagged formats do."""
    lines = [line[:200] for line in first_lines if not is_markup(line)]
    rows = [split_cells(line) for line in lines]
    short = sum(len(row) >= 3 and max(cell.count(" ") for cell in row[:3]) < 2 for row in rows)
    # Columns with another separator must be refused, and not counted as prose.
    loose = [re.split(r"\s+|[,;|]", line.strip(), maxsplit=5) for line in lines]
    tags = max(_count_tags(loose, column) for column in range(5))
    return short > len(rows) / 2 or tags > max(2, len(rows) / 2)


def find_columns(path: Path, first_lines: Sequence[str]) -> TaggedColumns:
    """Return the columns that CoNLL-U Plus names, or else those that the first tokens show."""
    declared = next((line for line in first_lines if line.startswith(_COLUMN_NAMES)), "")
    names = declared.removeprefix(_COLUMN_NAMES).upper().split()
    if names[:1] == ["ID"] and {"FORM", "LEMMA", "UPOS"} <= {*names}:
        return TaggedColumns(len(names), *map(names.index, ("FORM", "LEMMA", "UPOS")))
    rows = [split_cells(line) for line in first_lines if not is_markup(line)]
    count = Counter(map(len, rows)).most_common(1)[0][0] if rows else 10
    written = [row for row in rows if len(row) == count]
    rows = [[cell.upper() for cell in row] for row in written]
    form = int(count > 3 and (not rows or _are_numbers(rows, 0)))
    # ukWaC has form, tag, lemma; PukWaC and CoNLL-U have form, lemma, tag.
    tag = max(form + 2, form + 1, key=lambda column: _count_tags(rows, column))
    if form and not _count_tags(rows, tag) and _count_tags(rows, form + 3):
        tag = form + 3  # CoNLL-U's column for a treebank's own tags
    if not form and not _count_tags(rows, tag):
        raise NpbracketError(
            f"{path} has no tab-separated column of Penn, TreeTagger or universal tags. Separate "
            "form, tag and lemma by tabs, or set corpus.format=text if this is raw text."
        )
    lemma = form + 2 if tag == form + 1 else form + 1
    has_lemmas = lemma < count and not _are_numbers(rows, lemma)
    if has_lemmas and _has_capitals(written, lemma) and not _has_capitals(written, form):
        log.warning("%s seems to have lemmas before forms. If so, swap those columns.", path)
    return TaggedColumns(count, form, lemma if has_lemmas else None, tag)


def _count_tags(rows: Sequence[Sequence[str]], column: int) -> int:
    return sum(bool(_COMMON_TAG.fullmatch(r[column].strip())) for r in rows if column < len(r))


def _has_capitals(rows: Sequence[Sequence[str]], column: int) -> bool:
    return any(row[column].istitle() for row in rows)


def _are_numbers(rows: Sequence[Sequence[str]], column: int) -> bool:
    return sum(bool(TOKEN_ID.fullmatch(row[column].strip())) for row in rows) > 0.9 * len(rows)
