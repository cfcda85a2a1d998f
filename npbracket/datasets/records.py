"""The lines of a text file or the rows of a workbook, and how they divide into cells."""

import codecs
import csv
import io
import logging
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from npbracket.common.limits import MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS
from npbracket.common.reading import checked_line, open_input, read_csv, read_lines
from npbracket.common.writing import without_formula_guard
from npbracket.errors import NpbracketError, Place

log = logging.getLogger(__name__)

# Unlike a table's, a phrase's comma has a space after it, or is in "1,000" or "N,N-dimethyl".
SEPARATORS = {
    "\t": re.compile(r"\t"),
    ";": re.compile(r";(?! )"),
    ",": re.compile(r"((?<!\d),(?! )|,(?=[^\s\d]))(?!\w['′]?-)"),
    "|": re.compile(r"\|"),
}
_OPENING_RECORDS = 100
_CHUNK_BYTES = 1 << 16
_COMMENT = re.compile(r"\s*((#+|//)(\s|$)|```|sep=.$)")  # a hashtag is a word
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class Record(NamedTuple):
    """A line of text that is still to be split, or a row whose cells are known."""

    place: Place
    content: str | list[Any]
    is_latest: bool = False
    """Nothing after this has come down the pipe yet, so to read on may mean to wait."""

    @property
    def is_blank(self) -> bool:
        if isinstance(self.content, str):
            return not clean(self.content).strip(';,| "')
        return not any(map(clean, self.content))

    @property
    def is_comment(self) -> bool:
        return isinstance(self.content, str) and bool(_COMMENT.match(self.content))

    def cells(self, separator: str) -> list[str]:
        """Split this record by itself. Quotes that break the rules of CSV are text."""
        if not isinstance(self.content, str):
            return [clean(value) for value in self.content]
        cells = _csv_cells(self.content, separator) or _literal_cells(self.content, separator)
        return [clean(cell) for cell in cells]

    def separators(self, is_table: bool) -> list[str]:
        """Return the marks that divide this line. Outside a table, a phrase's own marks do not."""
        return [
            mark
            for mark, in_use in SEPARATORS.items()
            if (is_table or in_use.search(str(self.content))) and len(self.cells(mark)) > 1
        ]


def clean(value: object) -> str:
    """Return a cell as trimmed and evenly spaced text. A list of words is joined."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    text = "" if value is None else str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return without_formula_guard(" ".join(text.split()))


def stream_lines(path: Path, encoding: str) -> Iterator[Record]:
    """Yield the lines of a file, or those of a pipe as soon as they arrive."""
    if path.is_file():
        yield from (
            Record(Place(path, number), line) for number, line in read_lines(path, encoding)
        )
        return
    with open_input(path, encoding) as file:
        # Only read1 tells where the bytes that have arrived so far end.
        decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
        decode = io.IncrementalNewlineDecoder(decoder, translate=True).decode
        number, unfinished, is_open = 0, "", True
        while is_open:
            is_open = bool(chunk := file.buffer.read1(_CHUNK_BYTES))  # type: ignore[attr-defined]
            *lines, unfinished = (unfinished + decode(chunk, final=not is_open)).split("\n")
            if len(unfinished) > MAX_LINE_CHARACTERS or (unfinished and not is_open):
                lines.append(unfinished)
            last = number + len(lines)
            for line in lines:
                number += 1
                text = checked_line(line, path, number, encoding, MAX_LINE_CHARACTERS)
                yield Record(Place(path, number), text, number == last and not unfinished)


def look_ahead(records: Iterator[Record]) -> tuple[list[Record], Iterator[Record]]:
    """Return the opening records, from which a layout is told, and an iterator of the rest.

    This never waits on a pipe for more than the first line. A fault in the opening is raised
    by the iterator, so that the lines before it can still be answered.
    """
    opening: list[Record] = []
    filled = 0
    try:
        for record in records:
            opening.append(record)
            filled += not record.is_blank
            if record.is_latest or filled == _OPENING_RECORDS:
                break
    except NpbracketError as error:
        if not filled:
            raise
        return opening, _raising(error)
    return opening, records


def _raising(error: NpbracketError) -> Iterator[Record]:
    yield from ()
    raise error


def filled_records(opening: Sequence[Record]) -> list[Record]:
    """Return the records that are neither blank nor, unless all are, comments."""
    filled = [record for record in opening if not record.is_blank]
    return [record for record in filled if not record.is_comment] or filled


def usual_separator(sample: Sequence[Record], is_table: bool) -> str | None:
    """Return the mark that divides most lines, and not inside their brackets, if one does."""
    shown = sample[0].separators(is_table)  # below "a,b", "1,12" is two cells

    def divides(mark: str, record: Record) -> bool:
        depths = [cell.count("(") - cell.count(")") for cell in record.cells(mark)]
        is_cut = any(depths) and not sum(depths)
        return mark in record.separators(is_table or mark in shown) and not is_cut

    counts = {mark: sum(divides(mark, record) for record in sample) for mark in SEPARATORS}
    commonest = max(counts, key=counts.__getitem__)
    return commonest if 2 * counts[commonest] > len(sample) else None


def split_rows(
    records: Iterator[Record], separator: str, width: int, allow_stray_quotes: bool
) -> Iterator[Record]:
    """Split each line into cells, joining the lines of a quoted cell that holds line breaks."""
    put_back: deque[Record] = deque()

    def following() -> Record | None:
        return put_back.popleft() if put_back else next(records, None)

    for record in iter(following, None):
        place, line, is_latest = record
        if not isinstance(line, str):
            yield record
            continue
        cells = _csv_cells(line, separator)
        if not cells and _csv_cells(f'{line}"', separator):
            cells, taken = wrapped_row(record, iter(following, None), separator, width)
            if cells:
                is_latest = taken[-1].is_latest
            elif allow_stray_quotes and len(taken) < _OPENING_RECORDS:
                log.warning("%s: a quote does not close on this line. It is read as text.", place)
                put_back.extendleft(reversed(taken))
            else:
                raise place.error("a quote opens and does not close. Check this line's quotes.")
        yield Record(place, cells or _literal_cells(line, separator), is_latest)


def wrapped_row(
    first: Record, following: Iterator[Record], separator: str, width: int
) -> tuple[list[str], list[Record]]:
    """Read on from a line with an open quote. Return the row's cells, and the lines taken.

    There are no cells if the quote is stray: it never closes, or would swallow whole rows.
    """
    taken: list[Record] = []
    swallowed: list[str] = []
    in_use = SEPARATORS.get(separator, SEPARATORS["\t"])

    def lines() -> Iterator[str]:
        yield f"{first.content}\n"
        size = 0
        for record in following:
            taken.append(record)
            if (size := size + len(record.content)) > MAX_CELL_CHARACTERS:
                raise first.place.error(
                    f"a cell has over {MAX_CELL_CHARACTERS:,} characters. Check this line's quotes."
                )
            inside = str(record.content).partition('"')[0]
            if len(in_use.findall(inside)) == width - 1:
                swallowed.append(inside)
            # 12" is a size, and closes nothing.
            if len(swallowed) > 1 or (swallowed and re.match(r'[^"]*\d"', str(record.content))):
                return
            yield f"{record.content}\n"

    try:
        cells = next(read_csv(lines(), separator))
    except csv.Error:
        return [], taken
    if swallowed:
        log.warning("%s: a quote joins the next line to this row. Is it stray?", first.place)
    return cells, taken


def _csv_cells(line: str, separator: str) -> list[str]:
    """Split a line by the rules of CSV. There are no cells if its quotes break those rules."""
    if '"' not in line:
        return _literal_cells(line, separator)
    try:
        return next(read_csv([line.strip(" ")], separator))
    except csv.Error:
        return []


def _literal_cells(line: str, separator: str) -> list[str]:
    return (line.split() or [""]) if separator == " " else line.split(separator)
