"""Sentence co-occurrence counts of words and phrases with the commonest terms.

Each shard is first indexed by row. A task then owns a block of rows and adds up all the shards,
so memory does not grow with the corpus and nothing is left to merge.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from safetensors import numpy as safetensors
from scipy import sparse

from npbracket.corpus.patterns import pack_ids
from npbracket.corpus.shards import Shard
from npbracket.corpus.spills import read_spill, write_spill
from npbracket.corpus.vocabulary import UNKNOWN
from npbracket.storage.writing import atomic_file

INDEX_PARTS = ("contexts", "sentences")
_LARGEST_TABLE_BYTES = 24 << 20  # malloc reuses blocks of this size; larger ones are mapped afresh
_OCCURRENCES_AT_ONCE = 1 << 13  # their contexts then stay in the processor's cache


def index_shard(
    shard_path: Path, terms: pa.Array, phrases: np.ndarray, context_count: int, output: Path
) -> None:
    """Save each row's sentences and each sentence's contexts. Rows are `terms`, then `phrases`."""
    shard = Shard.load(shard_path)
    ids = _places(shard.terms, terms).take(shard.tokens)
    positions = np.flatnonzero(ids >= 0)
    ids, sentences = ids[positions], shard.token_sentences[positions]

    is_context = ids < context_count
    contexts = ids[is_context].astype(np.min_scalar_type(context_count))
    lengths = np.bincount(sentences[is_context], minlength=len(shard.sentence_starts))
    offsets = np.append(0, lengths.cumsum() * contexts.itemsize).astype(np.int32)
    # As bytes, since Arrow gathers those twice as fast as lists or scipy's rows.
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(contexts)]
    by_sentence = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    write_spill(output.with_suffix(".contexts"), contexts=by_sentence)

    pairs = np.flatnonzero((np.diff(positions) == 1) & (np.diff(sentences) == 0))
    found = _places(pack_ids(ids[pairs], ids[pairs + 1]), pa.array(pack_ids(*phrases.T)))
    rows = np.append(ids, found[found >= 0] + len(terms))
    sentences = np.append(sentences, sentences[pairs[found >= 0]])
    # Transposing sorts by counting, several times as fast as np.sort.
    shape = len(rows), len(terms) + len(phrases)
    by_row = sparse.csr_array(
        (sentences, rows, np.arange(len(rows) + 1, dtype=np.int32)), shape
    ).tocsc()
    write_spill(
        output.with_suffix(".sentences"),
        sentences=pa.ListArray.from_arrays(by_row.indptr, by_row.data),
    )


def _places(values: pa.Array | np.ndarray, among: pa.Array) -> np.ndarray:
    return pc.index_in(values, among).fill_null(UNKNOWN).to_numpy()


def plan_blocks(frequencies: np.ndarray, context_count: int, table_bytes: int) -> list[range]:
    """Row ranges that fit in `table_bytes`, with no range holding much of the work."""
    rows = np.arange(len(frequencies))
    by_memory = rows // max(1, min(table_bytes, _LARGEST_TABLE_BYTES) // (4 * context_count))
    by_work = np.cumsum(frequencies) // max(frequencies.sum() // 16, 1 << 20)
    cuts = np.flatnonzero(np.diff(by_memory) | np.diff(by_work)) + 1
    return [range(*ends) for ends in pairwise([0, *cuts.tolist(), len(rows)])]


def count_block(
    indexes: Sequence[Path], rows: range, own_terms: np.ndarray, context_count: int, output: Path
) -> None:
    """Save the counts of `rows`. A row's own tokens (`own_terms`, padded) are not its context."""
    table = np.zeros((len(rows), context_count), np.uint32)
    frequencies = np.zeros(len(rows), np.uint32)
    for index in indexes:
        frequencies += _add_shard(table, index, rows)
    for terms in own_terms.T:
        counted = np.flatnonzero((terms >= 0) & (terms < context_count))
        table[counted, terms[counted]] -= frequencies[counted]
    cells = np.flatnonzero(table.ravel() > 0)
    row_cells = np.arange(len(rows) + 1) * context_count
    offsets = np.searchsorted(cells, row_cells)
    columns = cells - np.repeat(row_cells[:-1], np.diff(offsets))
    arrays = {
        "counts": table.ravel()[cells],
        "columns": columns.astype(np.min_scalar_type(context_count)),
        "offsets": offsets.astype(np.int32),
    }
    with atomic_file(output) as scratch:
        scratch.write_bytes(safetensors.save(arrays))


def _add_shard(table: np.ndarray, index: Path, rows: range) -> np.ndarray:
    """Add the contexts of each row's sentences to the table. Returns the rows' frequencies."""
    by_row = read_spill(index.with_suffix(".sentences"))["sentences"][rows.start : rows.stop]
    by_sentence = read_spill(index.with_suffix(".contexts"))["contexts"]
    sentences, frequencies = by_row.flatten(), np.diff(by_row.offsets)
    context_type = np.min_scalar_type(table.shape[1])
    row_cells = np.repeat(np.arange(len(rows)) * table.shape[1], frequencies)
    for start in range(0, len(sentences), _OCCURRENCES_AT_ONCE):
        batch = slice(start, start + _OCCURRENCES_AT_ONCE)
        met = by_sentence.take(sentences[batch])
        _, offsets, contexts = met.buffers()
        starts = np.frombuffer(offsets, np.int32, len(met) + 1)
        lengths = np.diff(starts) // context_type.itemsize
        cells = np.repeat(row_cells[batch], lengths)
        cells += np.frombuffer(contexts, context_type, len(cells))
        np.add.at(table.ravel(), cells, np.uint32(1))
    return frequencies.astype(np.uint32)


def read_blocks(folder: Path, context_count: int) -> Iterator[sparse.csr_array]:
    for path in sorted(folder.glob("rows-*")):
        arrays = safetensors.load_file(path)
        yield sparse.csr_array(
            (arrays["counts"], arrays["columns"].astype(np.int32), arrays["offsets"]),
            shape=(len(arrays["offsets"]) - 1, context_count),
        )
