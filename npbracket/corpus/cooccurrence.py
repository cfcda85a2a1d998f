"""Sentence co-occurrence counts of words and phrases with the commonest terms.

Each shard is first indexed by row. A task then owns a block of rows and adds up all the shards,
so memory does not grow with the corpus and nothing is left to merge.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from safetensors import numpy as safetensors
from scipy import sparse

from npbracket.common.writing import atomic_file
from npbracket.corpus.patterns import pack_ids
from npbracket.corpus.shards import Shard
from npbracket.corpus.spills import read_spill, write_spill
from npbracket.corpus.vocabulary import UNKNOWN

INDEX_PARTS = ("contexts", "sentences")
_LARGEST_TABLE_BYTES = 24 << 20  # malloc reuses blocks of this size; larger ones are mapped afresh
_GATHERED_BYTES = 24 << 20
_CELLS_AT_ONCE = 1 << 19  # contexts and table cells together, which then stay in the cache
_LEAST_BLOCK_OCCURRENCES = 1 << 18


def index_shard(
    shard_path: Path, terms: pa.Array, phrases: np.ndarray, context_count: int, output: Path
) -> None:
    """Spill each row's sentences and each sentence's contexts. Rows are `terms`, then `phrases`."""
    shard = Shard.load(shard_path)
    ids, sentences, starts, found = find_rows(shard, terms, phrases)

    is_context = ids < context_count
    contexts = ids[is_context].astype(np.min_scalar_type(context_count))
    lengths = np.bincount(sentences[is_context], minlength=len(shard.sentence_starts))
    offsets = np.append(0, lengths.cumsum() * contexts.itemsize).astype(np.int32)
    # As bytes, since Arrow gathers those twice as fast as lists or scipy's rows.
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(contexts)]
    by_sentence = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    write_spill(output.with_suffix(".contexts"), contexts=by_sentence)

    rows = np.append(ids, found + len(terms))
    sentences = np.append(sentences, sentences[starts])
    # Transposing sorts by counting, several times as fast as np.sort.
    shape = len(rows), len(terms) + len(phrases)
    by_row = sparse.csr_array(
        (sentences, rows, np.arange(len(rows) + 1, dtype=np.int32)), shape
    ).tocsc()
    write_spill(
        output.with_suffix(".sentences"),
        sentences=pa.ListArray.from_arrays(by_row.indptr, by_row.data),
    )


def find_rows(shard: Shard, terms: pa.Array, phrases: np.ndarray) -> tuple[np.ndarray, ...]:
    """Find the shard's tokens that are among `terms`, and their pairs that are among `phrases`.

    Return each such token's id and sentence, and each pair's start among them and its phrase.
    """
    ids = _places(shard.terms, terms).take(shard.tokens)
    positions = np.flatnonzero(ids != UNKNOWN)
    ids, sentences = ids[positions], shard.token_sentences[positions]
    starts = np.flatnonzero((np.diff(positions) == 1) & (np.diff(sentences) == 0))
    found = _places(pack_ids(ids[starts], ids[starts + 1]), pa.array(pack_ids(*phrases.T)))
    return ids, sentences, starts[found != UNKNOWN], found[found != UNKNOWN]


def _places(values: pa.Array | np.ndarray, among: pa.Array) -> np.ndarray:
    return pc.index_in(values, among).fill_null(UNKNOWN).to_numpy()


def plan_blocks(
    frequencies: np.ndarray, context_count: int, table_bytes: int, worker_count: int = 1
) -> list[range]:
    """Cut the rows into blocks that fit in `table_bytes`, and give each worker several."""
    most_rows = max(1, min(table_bytes, _LARGEST_TABLE_BYTES) // (4 * context_count))
    most_work = max(frequencies.sum() // max(48, 4 * worker_count), _LEAST_BLOCK_OCCURRENCES)
    return list(_runs(frequencies, most_work, most_rows))


def _runs(sizes: np.ndarray, most_size: int, most_rows: int) -> Iterator[range]:
    """Yield runs of rows whose sizes add up to `most_size` at most, or else single rows."""
    before, start = np.append(0, np.cumsum(sizes)), 0
    while start < len(sizes):
        fitting = int(np.searchsorted(before, before[start] + most_size, "right")) - 1
        stop = min(max(fitting, start + 1), start + most_rows)
        yield range(start, stop)
        start = stop


def count_block(
    indexes: Sequence[Path], rows: range, own_terms: np.ndarray, context_count: int, output: Path
) -> None:
    """Save the counts of `rows`.

    `own_terms` has each row's one or two terms, padded with UNKNOWN. The tokens of an occurrence
    are not counted as its context.
    """
    table = np.zeros((len(rows), context_count), np.uint32)
    frequencies = np.zeros(len(rows), np.uint32)
    gathered: list[pa.Array] = []
    size = 0
    for index in indexes:
        contexts, occurrences = _gather_contexts(index, rows)
        frequencies += occurrences
        gathered.append(contexts)
        size += contexts.nbytes
        if size > _GATHERED_BYTES or index == indexes[-1]:
            _add_contexts(table, gathered)
            gathered, size = [], 0
    for terms in own_terms.T:
        counted = np.flatnonzero((terms >= 0) & (terms < context_count))
        table[counted, terms[counted]] -= frequencies[counted]
    with atomic_file(output) as scratch:
        scratch.write_bytes(safetensors.save(_sparse_arrays(table)))


def _gather_contexts(index: Path, rows: range) -> tuple[pa.Array, np.ndarray]:
    """Return, for each row, the contexts of all its sentences in one shard, and its frequency."""
    by_row = read_spill(index.with_suffix(".sentences"))["sentences"][rows.start : rows.stop]
    by_sentence = read_spill(index.with_suffix(".contexts"))["contexts"]
    met = by_sentence.take(by_row.flatten())
    row_starts = by_row.offsets.to_numpy()
    buffers = [None, pa.py_buffer(_offsets(met)[row_starts - row_starts[0]]), met.buffers()[2]]
    joined = pa.Array.from_buffers(pa.binary(), len(rows), buffers)
    return joined, np.diff(row_starts).astype(np.uint32)


def _add_contexts(table: np.ndarray, shards: Sequence[pa.Array]) -> None:
    """Count the contexts gathered from several shards, a few rows of the table at a time."""
    row_count, context_count = table.shape
    context_type = np.min_scalar_type(context_count)
    everything = pa.concat_arrays(shards)
    places = np.arange(len(everything)).reshape(len(shards), row_count).T
    sizes = np.diff(_offsets(everything))[places].sum(1) // context_type.itemsize
    for rows in _runs(sizes + context_count, _CELLS_AT_ONCE, row_count):
        run = slice(rows.start, rows.stop)
        starts = np.append(0, sizes[run].cumsum()).astype(np.int32)
        packed = everything.take(places[run].ravel()).buffers()[2]
        contexts = np.frombuffer(packed, context_type, starts[-1]).astype(np.int32)
        # toarray adds up repeated entries, several times as fast as np.add.at.
        entries = np.ones(len(contexts), np.uint32), contexts, starts
        table[run] += sparse.csr_array(entries, (len(rows), context_count)).toarray()


def _offsets(strings: pa.Array) -> np.ndarray:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1)


def _sparse_arrays(table: np.ndarray) -> dict[str, np.ndarray]:
    """Return the table's rows in compressed sparse form."""
    row_count, context_count = table.shape
    cells = np.flatnonzero(table.ravel() > 0)
    row_cells = np.arange(row_count + 1) * context_count
    offsets = np.searchsorted(cells, row_cells)
    column_type = np.min_scalar_type(context_count)
    columns = cells.astype(column_type)  # this wraps around, and so does the subtraction
    columns -= np.repeat(row_cells[:-1].astype(column_type), np.diff(offsets))
    return {
        "counts": table.ravel().take(cells),
        "columns": columns,
        "offsets": offsets.astype(np.int32),
    }


def read_blocks(folder: Path, context_count: int) -> Iterator[sparse.csr_array]:
    """Yield the blocks that `count_block` saved in a folder, in the order of their rows."""
    for path in sorted(folder.glob("rows-*")):
        arrays = safetensors.load_file(path)
        yield sparse.csr_array(
            (arrays["counts"], arrays["columns"].astype(np.int32), arrays["offsets"]),
            shape=(len(arrays["offsets"]) - 1, context_count),
        )
