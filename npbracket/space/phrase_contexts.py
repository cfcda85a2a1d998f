"""Finding given phrases in a corpus, and counting the words that share their sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import fingerprint
from npbracket.common.progress import progress
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.shards import Shard
from npbracket.space.sparse_matrix import tally

_STAGE = "phrase-contexts"
_CSR_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class PhraseContexts:
    """What a corpus holds about some phrases and some context terms."""

    occurrences: np.ndarray
    """How often each phrase occurs."""
    counts: sparse.csr_array
    """(phrases, contexts): how often the term stands elsewhere in one of the phrase's sentences."""
    totals: np.ndarray
    """How often each context term shares a sentence with any other: the counts to be expected."""


def count_phrase_contexts(
    corpus: Corpus, phrases: Sequence[Sequence[str]], contexts: Sequence[str]
) -> PhraseContexts:
    """Count in one pass over the corpus, or fetch the counts from the cache.

    A phrase is a run of keys. A content word's key is its term, such as `oil-n`, and any other
    word's key is its lower-case form. `contexts` are distinct terms.
    """

    def build(folder: Path) -> None:
        found = _count(corpus, phrases, contexts)
        arrays = {name: getattr(found.counts, name) for name in _CSR_PARTS}
        arrays |= {"occurrences": found.occurrences, "totals": found.totals}
        write_artifact(folder, _STAGE, {}, arrays)

    folder = corpus.cache.stage(_STAGE, fingerprint(corpus.key, phrases, contexts), build)
    with read_artifact(folder, _STAGE) as (_, arrays):
        parts = tuple(arrays[name] for name in _CSR_PARTS)
        counts = sparse.csr_array(parts, shape=(len(phrases), len(contexts)))
        return PhraseContexts(arrays["occurrences"], counts, arrays["totals"])


def _count(
    corpus: Corpus, phrases: Sequence[Sequence[str]], contexts: Sequence[str]
) -> PhraseContexts:
    keys = list(dict.fromkeys([*contexts, *(key for phrase in phrases for key in phrase)]))
    ids = {key: number for number, key in enumerate(keys)}
    trie = _Trie([[ids[key] for key in phrase] for phrase in phrases], len(keys))
    counts = sparse.csr_array((trie.size, len(contexts)), dtype=np.int64)
    occurrences, totals = np.zeros(trie.size, np.int64), np.zeros(len(contexts))
    for shard in progress(corpus.shards(), "Finding the phrases"):
        tokens, sentences = _key_ids(shard, keys), shard.token_sentences
        is_context = (tokens >= 0) & (tokens < len(contexts))
        sentence_count = len(shard.sentence_starts)
        held = tally(sentences[is_context], tokens[is_context], (sentence_count, len(contexts)))
        nodes, starts = trie.find(tokens, sentences)
        counts += tally(nodes, sentences[starts], (trie.size, sentence_count)) @ held
        occurrences += np.bincount(nodes, minlength=trie.size)
        totals += held.T @ (held.sum(1) - 1)
    counts, occurrences = counts[trie.ends], occurrences[trie.ends]
    own = [(row, ids[key]) for row, phrase in enumerate(phrases) for key in phrase]
    rows, columns = np.array(own, int).reshape(-1, 2).T
    own_words = tally(rows, columns, (len(phrases), len(keys)))[:, : len(contexts)]
    return PhraseContexts(occurrences, counts - own_words.multiply(occurrences[:, None]), totals)


def _key_ids(shard: Shard, keys: list[str]) -> np.ndarray:
    """Give the position in `keys` of each of the shard's tokens, or -1."""
    own = pc.if_else(pc.equal(shard.terms, ""), pc.utf8_lower(shard.forms), shard.terms)
    return pc.index_in(own, pa.array(keys, own.type)).fill_null(-1).to_numpy()[shard.tokens]


class _Trie:
    """Runs of ids, stored by their prefixes so that all are sought at once, a word at a time."""

    def __init__(self, runs: list[list[int]], id_count: int) -> None:
        steps: dict[int, int] = {}  # from node × id_count + id to the next node
        self.ends = []
        for run in runs:
            node = 0
            for number in run:
                node = steps.setdefault(node * id_count + number, len(steps) + 1)
            self.ends.append(node)
        self.size, self._id_count = len(steps) + 1, id_count
        self._steps = pa.array([-1, *steps], pa.int64())
        self._is_end = np.isin(np.arange(self.size), self.ends)

    def find(self, tokens: np.ndarray, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the end node and the first position of every run that lies inside a sentence."""
        tokens, sentences = np.append(tokens, -1), np.append(sentences, -1)
        starts = np.flatnonzero(tokens >= 0)
        nodes, length = np.zeros(len(starts), np.int64), 0
        found = [(nodes[:0], starts[:0])]
        while len(starts):
            steps = nodes * self._id_count + tokens[starts + length]
            nodes = pc.index_in(steps, self._steps).fill_null(0).to_numpy().astype(np.int64)
            nodes, starts, length = nodes[nodes > 0], starts[nodes > 0], length + 1
            found.append((nodes[self._is_end[nodes]], starts[self._is_end[nodes]]))
            after = starts + length
            goes_on = (tokens[after] >= 0) & (sentences[after] == sentences[starts])
            nodes, starts = nodes[goes_on], starts[goes_on]
        nodes, starts = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return nodes, starts
