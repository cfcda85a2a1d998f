"""CoNLL-U and WaCky vertical files to shards, with their own lemmas, tags and boundaries.

Each line is cut down to a key that many lines share: a token's form, lemma and tag, or the start
of some markup. Only the distinct keys are parsed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.common.reading import read_lines
from npbracket.corpus.blocks import PIECE_BYTES, cut_into_blocks, read_utf8
from npbracket.corpus.shards import Shard, settle_sentences
from npbracket.corpus.tagged_columns import TOKEN_ID, TaggedColumns, is_markup, split_cells
from npbracket.corpus.tagging import plain_forms, terms_of
from npbracket.errors import Place
from npbracket.language.tagger import ADJECTIVE, ADVERB, NO_TERM, NOUN, VERB

_UNIVERSAL_TAGS = {"NOUN": NOUN, "PROPN": NOUN, "ADJ": ADJECTIVE, "VERB": VERB, "ADV": ADVERB}
# TreeTagger keeps VB and VH for `be` and `have`, which the lexicon drops in any case.
_PENN_PREFIXES = {"NN": NOUN, "NP": NOUN, "JJ": ADJECTIVE, "VV": VERB, "VB": VERB, "RB": ADVERB}
_NO_LEMMA = pa.array(["_", "<unknown>", ""])

_TOKEN, _SKIPPED, _NEW_SENTENCE = range(3)
_SENTENCE_END = re.compile(rb"\t\S[^\n]*\n(?=[^\t\n]*[ \t]*\n)")
_LONGEST_SENTENCE_BYTES = 1 << 14


def read_blocks(
    files: Sequence[Path], encoding: str, size: int, columns: TaggedColumns
) -> Iterator[Iterable[bytearray]]:
    """Yield blocks with about as many words as `size` characters of raw text.

    A block is many times that size, so it comes as a stream of pieces, each of whole sentences.
    """
    block_bytes = size * columns.count
    piece_bytes = min(block_bytes // 8, PIECE_BYTES)
    stream = chain.from_iterable(
        chain([b"\n<text>\n"], read_utf8(file, encoding, piece_bytes)) for file in files
    )
    pieces = cut_into_blocks(chain(stream, [b"\n"]), piece_bytes, _last_sentence_end)
    for _, block in groupby(enumerate(pieces), lambda piece: piece[0] * piece_bytes // block_bytes):
        yield (piece for _, piece in block)


def _last_sentence_end(text: bytearray) -> int:
    for reach in (_LONGEST_SENTENCE_BYTES // 16, _LONGEST_SENTENCE_BYTES):
        if found := _SENTENCE_END.search(text, max(0, len(text) - reach)):
            return found.end()
    return text.rfind(b"\n") + 1


def encode_block(pieces: Iterable[bytearray], columns: TaggedColumns) -> Shard:
    """Return the shard of a block. A ValueError means that `check_lines` will find a bad line."""
    keys = (_line_keys(piece, columns) for piece in pieces if piece)
    encoded = pa.chunked_array(keys, pa.binary()).dictionary_encode().combine_chunks()
    line_ids = encoded.indices.to_numpy()
    roles, forms, terms = _parse_keys(encoded.dictionary, columns)

    line_roles = roles.take(line_ids)
    tokens = (np.cumsum(roles == _TOKEN, dtype=np.int32) - 1).take(line_ids[line_roles == _TOKEN])
    others = np.flatnonzero(line_roles != _TOKEN)
    tokens_before = others - np.arange(len(others))
    sentence_starts = np.append(0, tokens_before[line_roles[others] == _NEW_SENTENCE])
    return Shard(tokens, forms, terms, settle_sentences(sentence_starts, len(tokens)))


def check_lines(path: Path, encoding: str, columns: TaggedColumns) -> None:
    """Raise an error that names the first line which is neither a token nor markup."""
    for number, line in read_lines(path, encoding):
        try:
            _parse_line(line, columns)
        except ValueError as error:
            problem = f"{error}. Mend the line, or set corpus.format=text if this is raw text."
            raise Place(path, number).error(problem) from None


def _cells_used(columns: TaggedColumns) -> slice:
    used = [column for column in (columns.form, columns.lemma, columns.tag) if column is not None]
    return slice(min(used), max(used) + 1)


def _line_keys(piece: bytearray, columns: TaggedColumns) -> pa.Array:
    """Return a key for each line: a token's cells, the start of markup, or else the whole line."""
    text = np.frombuffer(piece, np.uint8)
    cell_ends = np.flatnonzero(text <= ord("\n"))
    last_cells = np.flatnonzero(text.take(cell_ends) == ord("\n"))
    first_cells = np.append(0, last_cells[:-1] + 1)
    line_ends = cell_ends.take(last_cells)
    line_starts = np.append(0, line_ends[:-1] + 1)
    tabs, initials = last_cells - first_cells, text.take(line_starts)

    is_token = (tabs == columns.count - 1) & (text.take(line_ends - 1) > ord(" "))
    is_marked = (tabs == 0) & ((initials == ord("#")) | (initials == ord("<")))
    starts = line_starts
    ends = np.where(is_marked, line_starts, line_ends) + 1
    used = _cells_used(columns)
    if columns.has_ids:
        # The id of a range or of an empty node has three characters or more.
        id_lengths = cell_ends.take(first_cells) - line_starts
        is_token &= (id_lengths < 3) & (initials >= ord("0")) & (initials <= ord("9"))
        form_starts = cell_ends.take(first_cells + (used.start - 1), mode="clip") + 1
        starts = np.where(is_token, form_starts, starts)
    ends = np.where(is_token, cell_ends.take(first_cells + (used.stop - 1), mode="clip"), ends)

    offsets = np.empty(2 * len(starts), np.int32)
    offsets[::2], offsets[1::2] = starts, ends
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(piece)]
    keys_and_gaps = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    return keys_and_gaps.take(np.arange(0, len(offsets), 2))


def _parse_keys(keys: pa.Array, columns: TaggedColumns) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """Return the role of each key, and the forms and terms of those that are tokens."""
    is_other = np.asarray(pc.ends_with(keys, "\n")) | ~np.asarray(pc.match_substring(keys, "\t"))
    parsed = [_parse_line(key.decode(), columns) for key in keys.filter(is_other).to_pylist()]
    roles = np.full(len(keys), _TOKEN, np.uint8)
    roles[is_other] = [role for role, _ in parsed]
    keys = pc.replace_with_mask(keys, is_other, pa.array([key for _, key in parsed], pa.binary()))
    tokens = keys.filter(roles == _TOKEN).cast(pa.string())
    cells = pc.split_pattern(pc.replace_substring(tokens, "\u00a0", " "), "\t")

    def column(number: int) -> pa.Array:
        return pc.utf8_trim_whitespace(pc.list_element(cells, number - _cells_used(columns).start))

    forms = column(columns.form)
    if columns.lemma is None:
        terms = terms_of(forms)
    else:
        terms = _tagged_terms(forms, column(columns.lemma), column(columns.tag))
    is_blank = np.asarray(pc.equal(forms, ""))
    roles[np.flatnonzero(roles == _TOKEN)[is_blank]] = _SKIPPED
    return roles, forms.filter(~is_blank), terms.filter(~is_blank)


def _parse_line(line: str, columns: TaggedColumns) -> tuple[int, str]:
    """Return a line's role, and its key if it is a token."""
    if is_markup(line):
        return _NEW_SENTENCE, ""
    cells = split_cells(line)
    if len(cells) != columns.count:
        raise ValueError(
            f"{len(cells)} tab-separated columns, where other tokens have {columns.count}"
        )
    if columns.has_ids and not TOKEN_ID.fullmatch(cells[0].strip()):
        raise ValueError(f"{cells[0][:20]!r} is not a token's number")
    if columns.has_ids and not cells[0].strip().isdigit():  # a range or an empty node
        return _SKIPPED, ""
    return _TOKEN, "\t".join(cells[_cells_used(columns)])


def _tagged_terms(forms: pa.Array, lemmas: pa.Array, tags: pa.Array) -> pa.Array:
    lemmas = plain_forms(pc.if_else(pc.is_in(lemmas, _NO_LEMMA), forms, lemmas))
    distinct = tags.dictionary_encode()
    coarse = pa.array(map(_coarse_tag, distinct.dictionary.to_pylist()), pa.string())
    coarse = coarse.take(distinct.indices)
    is_content = np.array(pc.not_equal(coarse, ""))
    # The lexicon knows which verbs and adverbs are function words.
    is_doubtful = np.asarray(pc.is_in(coarse, pa.array([VERB, ADVERB])))
    is_content[is_doubtful] = pc.not_equal(terms_of(lemmas.filter(is_doubtful)), NO_TERM)
    terms = pc.if_else(is_content, pc.binary_join_element_wise(lemmas, coarse, "-"), NO_TERM)
    is_untagged = pc.equal(tags, "_")
    return pc.replace_with_mask(terms, is_untagged, terms_of(forms.filter(is_untagged)))


def _coarse_tag(tag: str) -> str:
    return _UNIVERSAL_TAGS.get(tag.upper()) or _PENN_PREFIXES.get(tag[:2].upper(), "")
