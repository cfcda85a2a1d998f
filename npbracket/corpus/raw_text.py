"""Raw text to shards. A line break ends a sentence.

Text is cut into chunks, each a run of characters with the whitespace after it. Only the distinct
chunks are tokenised: most by Arrow, and the few that need `_TOKEN` by Python.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.corpus.blocks import PIECE_BYTES, cut_into_blocks, read_utf8
from npbracket.corpus.shards import Shard, settle_sentences
from npbracket.corpus.styles import PROSE, Style, unescape
from npbracket.corpus.tagging import terms_of
from npbracket.language.english import ABBREVIATIONS, CLITICS, FINAL_ABBREVIATIONS, NEGATION

_LETTER = r"[\w\u0300-\u036f\u00ad]"
_TOKEN = rf"""
    (?:[A-Za-z]\.){{2,}} | (?:[A-Z]|{ABBREVIATIONS})\.$    # U.S.  J.  Mr.
    | \d+(?:[.,:]\d+)+
    | ['’](?:{CLITICS})\b | {NEGATION}\b | \w+(?={NEGATION}\b)
    | {_LETTER}+(?:(?:[-‐‑&]|['’](?!(?:{CLITICS})\b)){_LETTER}+)*
    | \S
"""
_MARKS = [*'(",.;:)', "'s"]
# Chunks in which `_TOKEN` would only split off `_MARKS`, so none that ends in an abbreviation.
_PLAIN_CHUNK = (
    r"""^[("]*(?:[\pL\d]+-)*(?:[\pL\d]+(?:'s|[)"]+\.)?|(?:[\pL\d]{5,}|[a-z]{3,}|\d+)\.)[,;:)"]*$"""
)
_CLOSING_MARKS = "\"'”’)]"
_NO_BREAK_SPACES = ("\u00a0".encode(), "\u202f".encode())
_SURE_SENTENCE_END = re.compile(rb".*[a-z]{5}[.!?] (?=[A-Z])", re.DOTALL)
_LIKELY_SENTENCE_END = re.compile(rb".*[a-z]{7} ?[.!?] ", re.DOTALL)


def read_blocks(files: Sequence[Path], encoding: str, size: int) -> Iterator[bytearray]:
    """Yield the files' text as UTF-8, in blocks of about `size` bytes, cut between sentences."""
    piece_size = min(size // 8, PIECE_BYTES)
    streams = (chain([b"\n"], read_utf8(file, encoding, piece_size)) for file in files)
    return cut_into_blocks(chain.from_iterable(streams), size, last_safe_cut)


def last_safe_cut(text: bytearray) -> int:
    """Return where the last line ends, or failing that the last sentence, word or character."""
    if (end := text.rfind(b"\n")) > 0:
        return end
    if sentence := _SURE_SENTENCE_END.match(text) or _LIKELY_SENTENCE_END.match(text):
        return sentence.end()
    end = text.rfind(b" ", len(text) // 2) + 1 or len(text) - 1
    while 0 < end < len(text) and text[end] >> 6 == 0b10:  # inside a character
        end -= 1
    return end


def encode_block(text: bytes | bytearray, style: Style = PROSE) -> Shard:
    """Return the shard of some text. A ValueError means that it is not UTF-8."""
    if style.escaped:
        text = unescape(text)
    for space in _NO_BREAK_SPACES:
        if _holds(text, space):
            text = text.replace(space, b" ")
    encoded = _split_chunks(text).dictionary_encode()
    spaced, chunk_ids = encoded.dictionary.cast(pa.string()), encoded.indices.to_numpy()
    chunks = pc.utf8_trim_whitespace(spaced)
    forms, form_ids = _tokenise(chunks, style)
    tokens = form_ids.take(chunk_ids)
    positions = tokens.offsets.to_numpy()

    ends_line = np.asarray(pc.match_substring(spaced, "\n"))
    endings = np.flatnonzero((ends_line | _has_full_stop(chunks, style)).take(chunk_ids[:-1]))
    last, following = chunk_ids[endings], chunk_ids[endings + 1]
    runs_on = ~ends_line[last] & _starts_in_lower_case(chunks)[following]
    starts, token_count = positions[endings + 1], positions[-1]
    sentence_starts = np.append(0, starts if style.lower_cased else starts[~runs_on])
    sentence_starts = settle_sentences(sentence_starts, token_count)
    return Shard(tokens.values.to_numpy(), forms, terms_of(forms), sentence_starts)


def tokens_of(text: str) -> list[str]:
    """Split a typed phrase or sentence as corpus text is split."""
    if not (line := " ".join(text.split())):
        return []
    shard = encode_block(bytearray(line.encode(errors="replace")))
    return shard.forms.take(shard.tokens).to_pylist()


def _holds(text: bytes | bytearray, character: bytes) -> bool:
    """Return `character in text`, several times as fast where its last byte is rare."""
    end = text.find(character[-1])
    while end >= 0 and not text.endswith(character, 0, end + 1):
        end = text.find(character[-1], end + 1)
    return end >= 0


def _split_chunks(text: bytes | bytearray) -> pa.Array:
    """Return the chunks, without copying. Whitespace at the start is one too, and has no tokens."""
    is_space = np.frombuffer(text, np.uint8) <= ord(" ")
    is_edge = np.ones(len(text) + 1, bool)
    np.greater(is_space[:-1], is_space[1:], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def _tokenise(chunks: pa.Array, style: Style) -> tuple[pa.Array, pa.ListArray]:
    """Return the distinct forms, and each chunk's tokens as positions among them."""
    is_word = np.asarray(pc.ascii_is_alnum(chunks))
    words, marked = chunks.filter(is_word), chunks.filter(~is_word)
    is_plain = _matching(marked, _PLAIN_CHUNK)
    if style.lower_cased:
        is_plain = is_plain & ~_matching(marked, _abbreviated(ABBREVIATIONS.lower()))
    plain = marked.filter(is_plain)
    for mark in _MARKS:
        plain = pc.replace_substring(plain, mark, f" {mark} ")
    rule = re.compile(_TOKEN, re.VERBOSE | (re.IGNORECASE if style.lower_cased else 0))
    others = [rule.findall(chunk) for chunk in marked.filter(~is_plain).to_pylist()]
    pieces = pa.concat_arrays(
        [
            pa.ListArray.from_arrays(np.arange(len(words) + 1, dtype=np.int32), words),
            pc.ascii_split_whitespace(pc.ascii_trim_whitespace(plain)),
            pa.array(others, pa.list_(pa.string())),
        ]
    )
    forms = pieces.flatten().dictionary_encode()
    word_chunks, marked_chunks = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    order = np.concatenate([word_chunks, marked_chunks[is_plain], marked_chunks[~is_plain]])
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return forms.dictionary, pa.ListArray.from_arrays(pieces.offsets, forms.indices).take(places)


def _has_full_stop(chunks: pa.Array, style: Style) -> np.ndarray:
    bare = pc.utf8_rtrim(chunks, _CLOSING_MARKS)
    stops = np.logical_or.reduce([np.asarray(pc.ends_with(bare, mark)) for mark in ".!?"])
    known = f"{ABBREVIATIONS.lower()}|{FINAL_ABBREVIATIONS}" if style.lower_cased else ABBREVIATIONS
    stops[stops.copy()] = ~_matching(bare.filter(stops), _abbreviated(known))
    return stops


def _abbreviated(abbreviations: str) -> str:
    """Return a pattern for a chunk that ends in an initial or in one of the abbreviations."""
    return rf"(?:^|[^\w])(?:[A-Za-z]|{abbreviations})\.$"


def _starts_in_lower_case(chunks: pa.Array) -> np.ndarray:
    return np.asarray(pc.and_(pc.greater_equal(chunks, "a"), pc.less(chunks, chr(ord("z") + 1))))


def _matching(strings: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(strings, pattern))
