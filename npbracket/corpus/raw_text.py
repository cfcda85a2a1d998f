"""Raw text to shards. A line break ends a sentence, and a blank line ends a document.

Arrow splits on whitespace, and Python then looks at each distinct chunk once.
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
_CLOSING_MARKS = "\"'”’)]"
_SURE_SENTENCE_END = re.compile(r".*[a-z]{5}[.!?] (?=[A-Z])", re.DOTALL)


def read_blocks(files: Sequence[Path], encoding: str, size: int) -> Iterator[str]:
    """The files' text in blocks of about `size` characters, cut between sentences."""
    pending: list[str] = []
    length = 0
    for piece in chain.from_iterable(_read_pieces(file, encoding, size) for file in files):
        pending.append(piece)
        length += len(piece)
        if length >= size:
            text = "".join(pending)
            cut = _last_safe_cut(text)
            yield text[:cut]
            pending, length = [text[cut:]], len(text) - cut
    yield "".join(pending)


def _read_pieces(path: Path, encoding: str, size: int) -> Iterator[str]:
    yield "\n\n"
    line = 1
    with open_input(path, encoding) as file:
        while text := file.read(size // 8):
            check_decoded(text, path, line, encoding)
            line += text.count("\n")
            yield text


def _last_safe_cut(text: str) -> int:
    half = len(text) // 2
    if (line_end := text.rfind("\n", half)) >= 0:
        # Blank lines go with the next block, where they start its first document.
        return text.index("\n", len(text[:line_end].rstrip())) + 1
    if sentence := _SURE_SENTENCE_END.match(text, half):
        return sentence.end()
    return text.rfind(" ", half) + 1 or len(text)


def encode_block(text: str) -> Shard:
    lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").flatten())
    is_filled = pc.binary_length(lines).to_numpy() > 0
    chunk_lists = pc.ascii_split_whitespace(lines.filter(is_filled))
    line_starts = chunk_lists.offsets.to_numpy()[:-1]
    chunks = chunk_lists.flatten().dictionary_encode()
    chunk_ids = chunks.indices.to_numpy()

    forms, form_ids, offsets = _tokenise(chunks.dictionary)
    lengths = np.diff(offsets)[chunk_ids]
    positions = np.cumsum(lengths, dtype=np.int32) - lengths
    shifts = np.repeat(offsets[chunk_ids] - positions, lengths)
    tokens = form_ids[shifts + np.arange(len(shifts), dtype=np.int32)]

    starts_sentence = _follows_full_stop(chunks.dictionary, chunk_ids)
    starts_sentence[line_starts] = True
    follows_blank_line = np.append(False, ~is_filled[:-1])[is_filled]
    return Shard(
        tokens,
        forms,
        pa.array([term_of(form) for form in forms.to_pylist()], pa.string()),
        split_long_sentences(positions[starts_sentence], len(tokens)),
        positions[line_starts[follows_blank_line]],
    )


def _tokenise(chunks: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct forms, and the form ids of all the chunks, with each chunk's offset in them."""
    pieces = pa.array(
        [[chunk] if chunk.isalpha() else _TOKEN.findall(chunk) for chunk in chunks.to_pylist()],
        pa.list_(pa.string()),
    )
    forms = pieces.flatten().dictionary_encode()
    return forms.dictionary, forms.indices.to_numpy(), pieces.offsets.to_numpy()


def _follows_full_stop(chunks: pa.Array, chunk_ids: np.ndarray) -> np.ndarray:
    def matching(strings: pa.Array, pattern: str) -> np.ndarray:
        return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)

    bare = pc.utf8_rtrim(chunks, _CLOSING_MARKS)
    is_abbreviation = matching(bare, rf"(?:^|[^\w])(?:[A-Za-z]|{_ABBREVIATIONS})\.$")
    ends = matching(bare, r"[.!?]$") & ~is_abbreviation
    could_start = ~matching(chunks, "^[a-z]")[chunk_ids]
    could_start[1:] &= ends[chunk_ids[:-1]]
    return could_start
