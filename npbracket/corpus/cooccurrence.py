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
from safetensors import safe_open
from scipy import sparse

from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.corpus.shards import Shard
from npbracket.corpus.vocabulary import UNKNOWN
from npbracket.storage.writing import atomic_file

_OCCURRENCES_AT_ONCE = 1 << 15  # their contexts then stay in the processor's cache


def index_shard(
    shard_path: Path, terms: pa.Array, phrases: np.ndarray, context_count: int, output: Path
) -> None:
    """Save each row's sentences and each sentence's contexts. Rows are `terms`, then `phrases`."""
    shard = Shard.load(shard_path)
    ids = pc.index_in(shard.terms, terms).fill_null(UNKNOWN).to_numpy()[shard.tokens]
    positions = np.flatnonzero(ids >= 0)
    ids, sentences = ids[positions], shard.token_sentences[positions]

    pairs = np.flatnonzero((np.diff(positions) == 1) & (np.diff(sentences) == 0))
    phrase_keys = pack_ids(*phrases.T)
    order = np.argsort(phrase_keys)
    phrase_rows = PatternCounts(phrase_keys[order], order + len(terms))(ids[pairs], ids[pairs + 1])
    rows = np.concatenate([ids, phrase_rows[phrase_rows > 0]])
    occurrences = np.sort(rows << 32 | np.append(sentences, sentences[pairs[phrase_rows > 0]]))

    is_context = ids < context_count
    sentence_ends = np.arange(len(shard.sentence_starts) + 1)
    arrays = {
        "row_offsets": np.searchsorted(occurrences, np.arange(len(terms) + len(phrases) + 1) << 32),
        "sentences": occurrences & 0xFFFFFFFF,
        "sentence_offsets": np.searchsorted(sentences[is_context], sentence_ends),
        "contexts": ids[is_context],
    }
    with atomic_file(output) as scratch:
        scratch.write_bytes(safetensors.save({k: v.astype(np.int32) for k, v in arrays.items()}))


def plan_blocks(frequencies: np.ndarray, context_count: int, table_bytes: int) -> list[range]:
    """Row ranges that fit in `table_bytes`, with no range holding much of the work."""
    rows = np.arange(len(frequencies))
    by_memory = rows // max(1, table_bytes // (4 * context_count))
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
    offsets = np.searchsorted(cells, np.arange(len(rows) + 1) * context_count)
    arrays = {
        "counts": table.ravel()[cells],
        "columns": (cells % context_count).astype(np.min_scalar_type(context_count)),
        "offsets": offsets.astype(np.int32),
    }
    with atomic_file(output) as scratch:
        scratch.write_bytes(safetensors.save(arrays))


def _add_shard(table: np.ndarray, index: Path, rows: range) -> np.ndarray:
    with safe_open(index, "np") as file:
        offsets = file.get_slice("row_offsets")[rows.start : rows.stop + 1]
        sentences = file.get_tensor("sentences")[offsets[0] : offsets[-1]]
        contexts, sentence_offsets = map(file.get_tensor, ("contexts", "sentence_offsets"))
    by_sentence = sparse.csr_array(
        (np.ones(len(contexts), bool), contexts, sentence_offsets),
        shape=(len(sentence_offsets) - 1, table.shape[1]),
    )
    row_cells = np.repeat(np.arange(len(rows)) * table.shape[1], np.diff(offsets))
    for start in range(0, len(sentences), _OCCURRENCES_AT_ONCE):
        batch = slice(start, start + _OCCURRENCES_AT_ONCE)
        met = by_sentence[sentences[batch]]
        cells = np.repeat(row_cells[batch], np.diff(met.indptr))
        cells += met.indices
        np.add.at(table.ravel(), cells, np.uint32(1))
    return np.diff(offsets).astype(np.uint32)


def read_blocks(folder: Path, context_count: int) -> Iterator[sparse.csr_array]:
    for path in sorted(folder.glob("rows-*")):
        arrays = safetensors.load_file(path)
        yield sparse.csr_array(
            (arrays["counts"], arrays["columns"].astype(np.int32), arrays["offsets"]),
            shape=(len(arrays["offsets"]) - 1, context_count),
        )
