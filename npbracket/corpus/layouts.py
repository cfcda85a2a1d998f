"""Tells how to read each file of a corpus, from its name and its opening text."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import check_decoded, format_suffix, open_input
from npbracket.corpus import documents, styles, tagged_columns
from npbracket.corpus.blocks import is_utf8
from npbracket.corpus.documents import JSONL, PARQUET, WIKIEXTRACTOR
from npbracket.corpus.styles import PROSE, SAMPLE_CHARACTERS, Style
from npbracket.corpus.tagged_columns import TaggedColumns

log = logging.getLogger(__name__)

TEXT, TAGGED = "text", "tagged"
FORMATS = (TEXT, TAGGED, JSONL, PARQUET, WIKIEXTRACTOR)

_SUFFIXES = {
    **dict.fromkeys([".conllu", ".conllup", ".vert", ".vrt"], TAGGED),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JSONL),
    **dict.fromkeys([".parquet", ".pq"], PARQUET),
}
_STRUCTURED_SUFFIXES = {".csv", ".tsv", ".xml", ".html", ".htm"}
_OPENING_CHARACTERS = 1 << 16
_OPENING_LINES = 200
_JSON_RECORD = re.compile(r"""[\s\[]*\{\s*["']""")
_UTF8_READ_AS_LATIN1 = re.compile("Ã[\x80-\xbf]|â[\x80€]|ï»¿")


@dataclass(frozen=True)
class Layout:
    """All that a reader must know about a file besides its encoding."""

    format: str
    style: Style = PROSE
    text_field: str | None = None
    """Of JSON lines and Parquet."""
    columns: TaggedColumns | None = None
    """Of tagged text."""


def find_layout(
    path: Path, format: str, encoding: str, text_field: str | None, wrapped: bool | None
) -> Layout | None:
    """Return a file's layout, or None if it is blank. The arguments are the corpus's settings."""
    if format == "auto":
        format = _SUFFIXES.get(format_suffix(path), format)
    opening = "" if format == PARQUET else _read_opening(path, encoding)
    if format != PARQUET and len(opening) < _OPENING_CHARACTERS and not opening.strip():
        return None
    lines = opening.split("\n", _OPENING_LINES)[:_OPENING_LINES]
    if format == "auto":
        format = _format_of(lines)
    if format == TAGGED:
        return Layout(TAGGED, columns=tagged_columns.find_columns(path, lines))
    field = None
    if format in (JSONL, PARQUET):
        field = documents.find_text_field(path, format, encoding, text_field)
    if format != TEXT:
        opening = _join_first(documents.read_documents(path, format, encoding, field))
    sample = opening[:SAMPLE_CHARACTERS]
    style = Style(
        lower_cased=styles.looks_lower_cased(sample),
        wrapped=styles.looks_wrapped(sample) if wrapped is None else wrapped,
        escaped=format == WIKIEXTRACTOR or styles.looks_tokenised(sample),
    )
    return Layout(format, style, field)


def report_guesses(layouts: Mapping[Path, Layout], format: str, wrapped: bool | None) -> None:
    """Log how files are read, where that changes their counts and no setting asked for it."""

    def report(level: int, paths: list[Path], message: str) -> None:
        if paths:
            others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
            log.log(level, message, f"{paths[0]}{others}")

    report(
        logging.INFO,
        [path for path, layout in layouts.items() if layout.style.lower_cased],
        "Reading %s as lower-cased: a sentence needs no capital to start it.",
    )
    report(
        logging.WARNING,
        [path for path, layout in layouts.items() if layout.style.wrapped and wrapped is None],
        "Reading %s as hard-wrapped: a line break ends no sentence. Set corpus.wrapped=true to "
        "confirm that, or false if each line stands alone.",
    )
    prose = [path for path, layout in layouts.items() if layout.format == TEXT and format == "auto"]
    report(
        logging.WARNING,
        [path for path in prose if format_suffix(path) in _STRUCTURED_SUFFIXES],
        "Reading %s as prose: every column and tag counts as words. Extract the text first, or "
        "set corpus.format=text to confirm.",
    )


def _read_opening(path: Path, encoding: str) -> str:
    with open_input(path, encoding) as file:
        text = file.read(_OPENING_CHARACTERS)
    check_decoded(text, path, 1, encoding)
    # Latin-1 allows every byte, so nothing else would show that it is the wrong encoding.
    if not is_utf8(encoding) and _UTF8_READ_AS_LATIN1.search(text):
        log.warning("%s looks like UTF-8, not %s. Set corpus.encoding=utf-8.", path, encoding)
    return text


def _format_of(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    if sum(bool(_JSON_RECORD.match(line)) for line in filled) > len(filled) / 2:
        return JSONL
    if tagged_columns.looks_tagged(lines):
        return TAGGED
    return WIKIEXTRACTOR if any(map(documents.WIKI_TAG.fullmatch, filled[:5])) else TEXT


def _join_first(texts: Iterable[str]) -> str:
    sample = ""
    for text in texts:
        if len(sample := f"{sample}{text}\n\n") >= SAMPLE_CHARACTERS:
            break
    return sample
