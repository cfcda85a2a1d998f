"""The lines of a text file or the rows of a workbook, and how they divide into cells."""

import codecs
import csv
import io
import logging
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from npbracket.common.limits import MAX_LINE_CHARACTERS
from npbracket.common.reading import check_decoded, open_input, read_lines
from npbracket.common.writing import without_formula_guard
from npbracket.datasets.source import Place
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

SEPARATORS = "\t;,| "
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
            return not clean(self.content).strip(f'{SEPARATORS}"')
        return not any(map(clean, self.content))

    @property
    def is_comment(self) -> bool:
        return isinstance(self.content, str) and bool(_COMMENT.match(self.content))

    def cells(self, separator: str) -> list[str]:
        """Split this record by itself, as a trial: a wrong separator is no error."""
        if not isinstance(self.content, str):
            return [clean(value) for value in self.content]
        cells = _quoted_cells(self.content, separator) or _literal_cells(self.content, separator)
        return [clean(cell) for cell in cells]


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
        for number, line in read_lines(path, encoding):
            yield Record(Place(path, number), line.lstrip("\ufeff"))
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
                place = Place(path, number := number + 1)
                check_decoded(line, path, number, encoding)
                if len(line) > MAX_LINE_CHARACTERS:
                    raise place.error(f"the line is over {MAX_LINE_CHARACTERS:,} characters.")
                yield Record(place, line.lstrip("\ufeff"), number == last and not unfinished)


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


def split_rows(
    records: Iterator[Record],
    separator: str,
    width: int,
    one_line_columns: Collection[int] = (),
    allow_stray_quotes: bool = False,
) -> Iterator[Record]:
    """Split each line into cells, joining the lines of a quoted cell that holds line breaks.

    A quote that stays open is stray if its line and the next are whole rows of `width` cells,
    and either tabs separate them or the quote is in one of `one_line_columns`.
    """
    following: Record | None = None
    while record := following or next(records, None):
        following, (place, line, is_latest) = None, record
        if not isinstance(line, str):
            yield record
            continue
        if cells := _quoted_cells(line, separator):
            yield Record(place, cells, is_latest)
            continue
        cells = _literal_cells(line, separator)
        if not (closed := _quoted_cells(f'{line}"', separator)):  # as in: "smart" phone case
            if len(cells) > width:
                raise place.error("cannot read this row. Check its quotes.")
            yield Record(place, cells, is_latest)
            continue
        is_in_one_line_column = len(closed) - 1 in one_line_columns
        is_suspect = len(cells) == width and (separator == "\t" or is_in_one_line_column)
        following = None if is_suspect and is_latest else next(records, None)
        is_before_row = bool(
            following and _is_row(following, separator, width, is_in_one_line_column)
        )
        if following and not (is_suspect and is_before_row):
            if len(cells) == width and is_before_row:
                log.warning("%s: a quote joins the next line to this row. Is it stray?", place)
            yield _joined(chain([record, following], records), separator)
            following = None
        elif allow_stray_quotes:
            log.warning("%s: a quote does not close on this line. It is read as text.", place)
            yield Record(place, cells, is_latest)
        else:
            raise place.error("a quote opens and does not close on this line. Check its quotes.")


def _is_row(record: Record, separator: str, width: int, may_be_blank: bool) -> bool:
    """Tell whether the line after an open quote is a row, and not the rest of the quoted cell."""
    if width == 1:  # every line is as wide as the table, but 12" is a size and closes nothing
        return not re.fullmatch(r'[^"]*[^"\d]"\s*', str(record.content))
    return len(record.cells(separator)) == width or (record.is_blank and may_be_blank)


def header_cells(records: Sequence[Record], separator: str) -> tuple[list[str], int]:
    """Split the first record as a header, whose cells may wrap. Also count the records used."""
    if isinstance(line := records[0].content, str) and line.count('"') % 2:
        with suppress(NpbracketError):
            joined = _joined(iter(records), separator)
            return joined.cells(separator), 1 + "".join(joined.content).count("\n")
    return records[0].cells(separator), 1


def _joined(records: Iterator[Record], separator: str) -> Record:
    """Read one row that runs over several lines."""
    taken: list[Record] = []

    def lines() -> Iterator[str]:
        for record in records:
            taken.append(record)
            yield f"{record.content}\n"

    try:
        cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise taken[0].place.error(f"cannot read this row ({error}). Check its quotes.") from None
    return Record(taken[0].place, list(cells), taken[-1].is_latest)


def _quoted_cells(line: str, separator: str) -> list[Any]:
    """Split a line by the rules of CSV. There are no cells if its quotes break those rules."""
    if '"' not in line:
        return _literal_cells(line, separator)
    try:
        return next(
            csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        return []


def _literal_cells(line: str, separator: str) -> list[Any]:
    return (line.split() or [""]) if separator == " " else line.split(separator)
