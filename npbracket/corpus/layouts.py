"""Tells how to read each file of a corpus, from its name and its opening text."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import check_decoded, format_suffix, open_input
from npbracket.corpus import documents, styles, tagged_columns
from npbracket.corpus.blocks import is_utf8
from npbracket.corpus.documents import CSV, JSONL, PARQUET, RECORD_FORMATS
from npbracket.corpus.styles import PROSE, SAMPLE_CHARACTERS, Style
from npbracket.corpus.tagged_columns import TaggedColumns
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

TEXT, TAGGED, WIKIEXTRACTOR = "text", "tagged", "wikiextractor"
FORMATS = (TEXT, TAGGED, *RECORD_FORMATS, WIKIEXTRACTOR)
WIKI_TAG = re.compile(r"\s*(?:<doc\s[^\n]*>|</doc>)\s*", re.IGNORECASE)

_SUFFIXES = {
    **dict.fromkeys([".conllu", ".conllup", ".vert", ".vrt"], TAGGED),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JSONL),
    **dict.fromkeys([".parquet", ".pq"], PARQUET),
}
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
    """Of records."""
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
        format = _format_of(path, lines, text_field)
    if format == TAGGED:
        return Layout(TAGGED, columns=tagged_columns.find_columns(path, lines))
    field = None
    if format == WIKIEXTRACTOR:
        opening = "\n".join(line for line in lines if not WIKI_TAG.fullmatch(line))
    if format in RECORD_FORMATS:
        field = documents.find_text_field(path, format, encoding, text_field)
        opening = _join_first(documents.read_documents(path, format, encoding, field))
    sample = opening[:SAMPLE_CHARACTERS]
    style = Style(
        lower_cased=styles.looks_lower_cased(sample),
        wrapped=styles.looks_wrapped(sample) if wrapped is None else wrapped,
        escaped=format == WIKIEXTRACTOR or styles.looks_tokenised(sample),
    )
    return Layout(format, style, field)


def report_guesses(layouts: Mapping[Path, Layout], wrapped: bool | None) -> None:
    """Log how files are read, where that changes their counts and no setting asked for it."""
    if paths := [path for path, layout in layouts.items() if layout.style.lower_cased]:
        log.info("Reading %d files as lower-cased, such as %s.", len(paths), paths[0])
    paths = [path for path, layout in layouts.items() if layout.style.wrapped]
    if paths and wrapped is None:
        log.warning(
            "Reading %d files as hard-wrapped, such as %s: a line break ends no sentence. Set "
            "corpus.wrapped=true to confirm that, or false if each line stands alone.",
            len(paths),
            paths[0],
        )


def _read_opening(path: Path, encoding: str) -> str:
    with open_input(path, encoding) as file:
        text = file.read(_OPENING_CHARACTERS)
    check_decoded(text, path, 1, encoding)
    # Latin-1 allows every byte, so nothing else would show that it is the wrong encoding.
    if not is_utf8(encoding) and _UTF8_READ_AS_LATIN1.search(text):
        log.warning("%s looks like UTF-8, not %s. Set corpus.encoding=utf-8.", path, encoding)
    return text


def _format_of(path: Path, lines: list[str], text_field: str | None) -> str:
    filled, suffix = [line for line in lines if line.strip()] or [""], format_suffix(path)
    if sum(bool(_JSON_RECORD.match(line)) for line in filled) > len(filled) / 2:
        return JSONL
    is_table = suffix in (".csv", ".tsv", ".tab")
    is_headed = is_table and (text_field or "text").lower() in filled[0].lower()
    if tagged_columns.looks_tagged(lines) and not is_headed:
        return TAGGED
    if any(map(WIKI_TAG.fullmatch, filled[:5])):
        return WIKIEXTRACTOR
    if suffix in (".xml", ".html", ".htm"):
        raise NpbracketError(
            f"{path} is markup, whose tags would count as words. Extract its text first, or set "
            "corpus.format=text to read it as it is."
        )
    return CSV if is_table else TEXT


def _join_first(texts: Iterable[str]) -> str:
    sample = ""
    for text in texts:
        if len(sample := f"{sample}{text}\n\n") >= SAMPLE_CHARACTERS:
            break
    return sample
