"""Telling whether a list of phrases is plain lines or a table, and which column to read.

The lines themselves decide, since standard input has no name. A file that is named as a table
only lowers the evidence needed.
"""

import logging
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from npbracket.datasets.columns import Column, Schema, list_columns, plain_name
from npbracket.datasets.layout import Layout, filled_records, find_header, unknown_columns
from npbracket.datasets.phrase_table import LABEL, SENTENCE, WORDS
from npbracket.datasets.phrase_table import PHRASE as LABELLED_PHRASE
from npbracket.datasets.records import SEPARATORS, Record

log = logging.getLogger(__name__)

PHRASE = Column(LABELLED_PHRASE.names, r"\S+( \S+)+")
SCHEMA = Schema(
    layouts=[WORDS, [PHRASE]],
    optional=[SENTENCE],
    advice="Choose the phrases with --column NAME, or with --column NUMBER if there is no header. "
    "--column 0 reads whole lines.",
)
NUMBER = re.compile(r"[\W\d_]*")
_IDENTIFIER = re.compile(r"\S*\d\S*")
_ONE_WORD = re.compile(r"[^\W\d][^\s\d]*")
# Unlike a table's, a phrase's comma has a space after it, or is in "1,000" or "N,N-dimethyl".
_SEPARATOR_IN_USE = {
    "\t": re.compile(r"\t"),
    ";": re.compile(r";(?! )"),
    ",": re.compile(r"((?<!\d),(?! )|,(?=[^\s\d]))(?!\w['′]?-)"),
    "|": re.compile(r"\|"),
}
_SPACED_HEADER = re.compile(r"(^|[,;] )phrase([,;]|$)", re.IGNORECASE)
_TITLE_LINES = 3


def list_layout(opening: list[Record], schema: Schema, is_named_table: bool) -> Layout | None:
    """Tell how to read a table. There is no layout if the lines are plain phrases."""
    if not (sample := filled_records(opening)):
        return None
    is_table = is_named_table or bool(schema.chosen)
    separator = _usual_separator(sample, is_table)
    rows = [record.cells(separator or "\t") for record in sample]
    # A table without a header starts after its comments, if it has any.
    start = opening.index(sample[0])
    start = start if any(record.is_comment for record in opening[:start]) else 0
    width = max(map(len, rows))

    if separator and not schema.chosen and _are_words(rows):
        is_three_words = all(len(row) == 3 for row in rows)
        if is_three_words or (separator == "\t" and not is_table):
            log.warning(
                "%s: %s are read as the words of one phrase. If they are not: %s",
                *(sample[0].place, list_columns(rows[0]), schema.advice),
            )
            words = {column: n for n, column in enumerate(WORDS)}
            return Layout(separator, words, None, 3, start) if is_three_words else None
    if layout := find_header(opening, schema, _header_separators(opening, schema, is_table)):
        return layout

    if schema.chosen:
        positions = schema.numbered
        if positions.keys() < {*schema.chosen, PHRASE} or max(positions.values()) >= width:
            raise unknown_columns(sample, separator or "\t", schema)
    elif not separator:
        if not is_table:
            return None
        positions, width = {PHRASE: 0}, 1
    elif (position := _only_phrase_column(rows)) is not None:
        positions = {PHRASE: position}
    elif len(sample) == 1 and not is_table and " " in str(sample[0].content):
        return None  # one line is too little to show that its comma parts columns
    else:
        raise unknown_columns(sample, separator, schema)
    _warn_of_title_or_header(sample, rows, positions[PHRASE])
    return Layout(separator or "\t", positions, None, width, start)


def needs_a_row_below(record: Record, is_named_table: bool) -> bool:
    """Tell whether a line is a header whose `text` column can be trusted only by its rows."""
    rows = (record.cells(separator) for separator in _separators(record, is_named_table))
    return any(len(row) > 1 and "text" in map(plain_name, row) for row in rows)


def _separators(record: Record, is_table: bool) -> str:
    """Return the separators that divide a line into columns."""
    allowed: Sequence[str] = SEPARATORS
    if not is_table and not _SPACED_HEADER.search(line := str(record.content)):
        allowed = [mark for mark, in_use in _SEPARATOR_IN_USE.items() if in_use.search(line)]
    return "".join(separator for separator in allowed if len(record.cells(separator)) > 1)


def _usual_separator(sample: Sequence[Record], is_table: bool) -> str | None:
    """Return the separator that most lines have, if there is one."""
    # Once the first line has shown a separator, "1,12" below it is two cells.
    shown = _separators(sample[0], is_table)
    counts = {
        mark: sum(mark in _separators(record, is_table or mark in shown) for record in sample)
        for mark in _SEPARATOR_IN_USE
    }
    commonest = max(counts, key=counts.__getitem__)
    return commonest if 2 * counts[commonest] > len(sample) else None


def _header_separators(
    opening: Sequence[Record], schema: Schema, is_table: bool
) -> Callable[[Record], str]:
    """Make the rule for splitting a line that may be the header. A tab leaves it one column."""
    sample = filled_records(opening)

    def may_head_one_column(record: Record) -> bool:
        # Further down, "text" or "noun phrase" is one of the phrases.
        if schema.chosen:
            return True
        if record is sample[0]:
            return is_table or (len(sample) > 1 and len(record.cells(" ")) == 1)
        is_below_title = (
            record in sample[: _TITLE_LINES + 1] and opening[record.place.line - 2].is_blank
        )
        return is_table and is_below_title and "phrase" in str(record.content).lower()

    def separators(record: Record) -> str:
        found = _separators(record, is_table)
        return f"{found}\t" if not found.strip(" ") and may_head_one_column(record) else found

    return separators


def _are_words(rows: Sequence[Sequence[str]]) -> bool:
    is_headed = {"phrase", "text"} & set(map(plain_name, rows[0]))
    return not is_headed and all(_ONE_WORD.fullmatch(cell) for row in rows for cell in row)


def _only_phrase_column(rows: Sequence[Sequence[str]]) -> int | None:
    """Find the column of phrases, if the others hold only numbers, identifiers or labels."""

    def is_no_phrase(cell: str) -> bool:
        return bool(NUMBER.fullmatch(cell) or _IDENTIFIER.fullmatch(cell) or LABEL.fits(cell))

    columns = list(zip_longest(*rows, fillvalue=""))
    texts = [n for n, cells in enumerate(columns) if not all(map(is_no_phrase, cells))]
    # The first row must be a phrase too, and no header such as `keyword,2024`.
    return texts[0] if len(texts) == 1 and " " in columns[texts[0]][0] else None


def _warn_of_title_or_header(
    sample: Sequence[Record], rows: Sequence[Sequence[str]], position: int
) -> None:
    """Say so if an opening row of a table without a header is unlike the rest."""
    cells = [row[position] if position < len(row) else "" for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    odd = [
        n for n, cell in enumerate(cells[: _TITLE_LINES + 1]) if plain_name(cell) in PHRASE.names
    ]
    is_lone_word = " " not in cells[0] and all(" " in cell for cell in cells[1:])
    if len(rows) > 1 and (is_lone_word or filled[0] < filled[-1]):
        odd.append(0)
    if odd:
        log.warning(
            "%s: %r is read as a phrase. If it is a header, name it with --column; if it is a "
            "title, start it with '# '.",
            *(sample[odd[0]].place, cells[odd[0]]),
        )
