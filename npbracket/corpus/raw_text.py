"""Raw text to shards. A line break ends a sentence, and a blank line ends a document.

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

from npbracket.corpus.shards import Shard, split_long_sentences
from npbracket.corpus.tagger import term_of
from npbracket.storage.reading import check_decoded, open_input

_ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Sen|Rep|Gov|Inc|Corp|Co|Ltd|Fig|vs|al|cf|ca"
_LETTER = r"[\w\u0300-\u036f\u00ad]"
_TOKEN = re.compile(
    rf"""
    (?:[A-Za-z]\.){{2,}} | (?:[A-Z]|{_ABBREVIATIONS})\.$    # U.S.  J.  Mr.
    | \d+(?:[.,:]\d+)+
    | ['’](?:s|re|ve|d|ll|m)\b | n['’]t\b | \w+(?=n['’]t\b)
    | {_LETTER}+(?:(?:[-‐‑&]|['’](?!(?:s|re|ve|d|ll|m)\b)){_LETTER}+)*
    | \S
    """,
    re.VERBOSE,
)
_MARKS = [*'(",.;:)', "'s"]
# Chunks in which `_TOKEN` would only split off `_MARKS`, so none that ends in an abbreviation.
_PLAIN_CHUNK = (
    r"""^[("]*(?:[\pL\d]+-)*(?:[\pL\d]+(?:'s)?|(?:[\pL\d]{5,}|[a-z]{3,}|\d+)\.)[,;:)"]*$"""
)
_CLOSING_MARKS = "\"'”’)]"
_NO_BREAK_SPACES = "\u00a0\u202f"
_SURE_SENTENCE_END = re.compile(rb".*[a-z]{5}[.!?] (?=[A-Z])", re.DOTALL)
_PIECE_CHARACTERS = 1 << 18  # decoded and checked while they are in the processor's cache


def read_blocks(files: Sequence[Path], encoding: str, size: int) -> Iterator[bytearray]:
    """The files' text as UTF-8, in blocks of about `size` bytes, cut between sentences."""
    block = bytearray()
    piece_size = min(size // 8, _PIECE_CHARACTERS)
    for piece in chain.from_iterable(_read_pieces(file, encoding, piece_size) for file in files):
        block += piece
        if len(block) >= size:
            cut = _last_safe_cut(block)
            rest = block[cut:]
            del block[cut:]
            yield block
            block = rest
    yield block


def _read_pieces(path: Path, encoding: str, size: int) -> Iterator[bytes]:
    yield b"\n\n"
    line = 1
    with open_input(path, encoding) as file:
        while text := file.read(size):
            for space in _NO_BREAK_SPACES:
                text = text.replace(space, " ")
            piece = text.encode(errors="surrogatepass")
            if b"\0" in piece or b"\xed" in piece:  # all that the far slower check can object to
                check_decoded(text, path, line, encoding)
            line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            yield piece


def _last_safe_cut(text: bytearray) -> int:
    end = text.rfind(b"\n")
    # Blank lines go with the next block, where they start its first document.
    while end > 0 and text[end - 1] <= ord(" "):
        end -= 1
    if end > 0:
        return text.index(b"\n", end)
    if sentence := _SURE_SENTENCE_END.match(text):
        return sentence.end()
    return text.rfind(b" ", len(text) // 2) + 1 or len(text)


def encode_block(text: bytearray) -> Shard:
    encoded = _split_chunks(text).dictionary_encode()
    spaced, chunk_ids = encoded.dictionary.cast(pa.string()), encoded.indices.to_numpy()
    chunks = pc.utf8_trim_whitespace(spaced)
    forms, form_ids = _tokenise(chunks)
    tokens = form_ids.take(chunk_ids)
    positions = tokens.offsets.to_numpy()

    line_breaks = pc.count_substring(spaced, "\n").to_numpy()
    ends_line = line_breaks > 0
    endings = np.flatnonzero((ends_line | _has_full_stop(chunks)).take(chunk_ids[:-1]))
    last, following = chunk_ids[endings], chunk_ids[endings + 1]
    ends_sentence = ends_line[last] | ~_matching(chunks, "^[a-z]")[following]
    starts, token_count = positions[endings + 1], positions[-1]
    sentence_starts = _filled(np.append(0, starts[ends_sentence]), token_count)
    return Shard(
        tokens.values.to_numpy(),
        forms,
        pa.array([term_of(form) for form in forms.to_pylist()], pa.string()),
        split_long_sentences(sentence_starts, token_count),
        _filled(starts[line_breaks[last] > 1], token_count),
    )


def _filled(starts: np.ndarray, token_count: int) -> np.ndarray:
    """The starts of the spans that hold a token."""
    return starts[np.diff(starts, append=token_count) > 0]


def _split_chunks(text: bytearray) -> pa.Array:
    """A view of the text. Whitespace at its start is a chunk too, and has no tokens."""
    is_space = np.frombuffer(text, np.uint8) <= ord(" ")
    is_edge = np.ones(len(text) + 1, bool)
    np.greater(is_space[:-1], is_space[1:], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    return pa.LargeStringArray.from_buffers(len(edges) - 1, pa.py_buffer(edges), pa.py_buffer(text))


def _tokenise(chunks: pa.Array) -> tuple[pa.Array, pa.ListArray]:
    """The distinct forms, and each chunk's tokens as positions among them."""
    is_plain = _matching(chunks, _PLAIN_CHUNK)
    plain = chunks.filter(is_plain)
    for mark in _MARKS:
        plain = pc.replace_substring(plain, mark, f" {mark} ")
    others = [_TOKEN.findall(chunk) for chunk in chunks.filter(~is_plain).to_pylist()]
    pieces = pa.concat_arrays(
        [
            pc.ascii_split_whitespace(pc.ascii_trim_whitespace(plain)),
            pa.array(others, pa.list_(pa.string())),
        ]
    )
    forms = pieces.flatten().dictionary_encode()
    places = np.where(is_plain, is_plain.cumsum(), len(plain) + (~is_plain).cumsum()) - 1
    return forms.dictionary, pa.ListArray.from_arrays(pieces.offsets, forms.indices).take(places)


def _has_full_stop(chunks: pa.Array) -> np.ndarray:
    bare = pc.utf8_rtrim(chunks, _CLOSING_MARKS)
    is_abbreviation = _matching(bare, rf"(?:^|[^\w])(?:[A-Za-z]|{_ABBREVIATIONS})\.$")
    return _matching(bare, r"[.!?]$") & ~is_abbreviation


def _matching(strings: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(strings, pattern))
