"""A corpus and its counts. Each stage is built when first asked for, and cached."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from npbracket.common.artifacts import Arrays, nest, read_artifact, unnest, write_artifact
from npbracket.common.cache import Cache, fingerprint
from npbracket.corpus import cooccurrence, counting
from npbracket.corpus.patterns import ADJACENT, PatternCounts
from npbracket.corpus.sharding import encode_parts
from npbracket.corpus.shards import Shard
from npbracket.corpus.sources import CorpusSettings, find_parts
from npbracket.corpus.spills import (
    Tally,
    is_whole_spill,
    is_whole_tensor_file,
    merge_tallies,
    write_spill,
)
from npbracket.corpus.vocabulary import UNKNOWN, Vocabulary
from npbracket.corpus.workers import Workers
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)


class Corpus:
    """The text that `settings` names. Its `key` stands for the content and how it is counted."""

    def __init__(
        self, settings: CorpusSettings, cache: Cache, workers: Workers | None = None
    ) -> None:
        self.settings, self.cache, self.workers = settings, cache, workers or Workers()
        self._parts = find_parts(settings)
        self.key = fingerprint(
            [part.key for part in self._parts], settings.min_count, settings.min_pattern_count
        )

    def shards(self) -> Iterator[Shard]:
        """Yield the whole text in order, one shard at a time."""
        return (Shard.load(path) for path, _ in self._shard_files)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The terms that occur at least `min_count` times, commonest first."""

        def count(spills: Path) -> Arrays:
            tasks = self._unfinished(spills, counting.TERM_TALLIES)
            self.workers.map(counting.count_terms, tasks, "Counting words")
            vocabulary = counting.make_vocabulary(
                self._merge(spills, "terms", self.settings.min_count),
                self._merge(spills, "readings", self.settings.min_count),
                token_count=int(self._merge(spills, "words", 0)[1].sum()),
            )
            sizes = f"{vocabulary.token_count:,}", f"{len(vocabulary.terms):,}"
            log.info("The corpus has %s words and %s terms.", *sizes)
            return vocabulary.to_arrays()

        return Vocabulary.from_arrays(self._counted("vocabulary", self.key, count))

    def patterns(self, names: Iterable[str]) -> dict[str, PatternCounts]:
        """Return the counts of adjacent pairs and of the named patterns in `cues.FINDERS`."""
        cues = sorted(set(names) - {ADJACENT})
        return self._count_patterns([ADJACENT]) | (self._count_patterns(cues) if cues else {})

    def cooccurrences(
        self, word_count: int, phrases: np.ndarray, frequencies: np.ndarray, context_count: int
    ) -> Callable[[], Iterator[sparse.csr_array]]:
        """Count how often words and phrases share a sentence with the commonest terms.

        The matrix has a row for each of the `word_count` commonest terms, then one for each of
        `phrases`, which are pairs of their ids with the given `frequencies`. Its columns are the
        `context_count` commonest terms. The function returned reads it in blocks of rows.
        """
        words = np.stack([np.arange(word_count), np.full(word_count, UNKNOWN)], axis=1)
        own_terms = np.concatenate([words, phrases])
        frequencies = np.append(self.vocabulary.counts[:word_count], frequencies)

        def build(folder: Path) -> None:
            terms = pa.array(self.vocabulary.terms[:word_count], pa.string())
            spills = folder / "spills"
            indexing = [
                (path, terms, phrases, context_count, index)
                for path, _, index in self._unfinished(spills, cooccurrence.INDEX_PARTS)
            ]
            self.workers.map(cooccurrence.index_shard, indexing, "Indexing sentences")
            sizes = self.workers.table_bytes, self.workers.tasks_at_once
            blocks = cooccurrence.plan_blocks(frequencies, context_count, *sizes)
            outputs = {folder / f"rows-{b.start:09}-{b.stop:09}": b for b in blocks}
            for planned_otherwise in set(folder.glob("rows-*")) - outputs.keys():
                planned_otherwise.unlink()
            adding = [
                (self._outputs(spills), rows, own_terms[rows], context_count, output)
                for output, rows in outputs.items()
                if not is_whole_tensor_file(output)
            ]
            self.workers.map(cooccurrence.count_block, adding, "Counting contexts")
            shutil.rmtree(spills)

        key = fingerprint(self.key, word_count, phrases.tolist(), context_count)
        folder = self.cache.stage("cooccurrences", key, build)
        return lambda: cooccurrence.read_blocks(folder, context_count)

    @cached_property
    def _shard_files(self) -> list[tuple[Path, bool]]:
        """Each shard's path, and whether its text came tagged."""
        encoded = encode_parts(self._parts, self.cache, self.workers)
        if not any(encoded):
            raise NpbracketError(
                f"The corpus {self.settings.path} holds no words. Check its files."
            )
        return [
            (path, part.layout.columns is not None)
            for part, paths in zip(self._parts, encoded, strict=True)
            for path in paths
        ]

    def _count_patterns(self, names: list[str]) -> dict[str, PatternCounts]:
        def count(spills: Path) -> Arrays:
            write_spill(spills / "terms", term=pa.array(self.vocabulary.terms, pa.string()))
            tasks = [
                (path, spills / "terms", names, output)
                for path, _, output in self._unfinished(spills, names)
            ]
            self.workers.map(counting.count_patterns, tasks, "Counting word pairs")
            arrays: Arrays = {}
            for name in names:
                counts = PatternCounts(*self._merge(spills, name, self.settings.min_pattern_count))
                arrays |= nest(name, counts.to_arrays())
            return arrays

        arrays = self._counted("patterns", fingerprint(self.key, names), count)
        return {name: PatternCounts.from_arrays(unnest(name, arrays)) for name in names}

    def _outputs(self, spills: Path) -> list[Path]:
        """Return a path for each shard, to which each of its spills adds a suffix."""
        return [spills / str(number) for number in range(len(self._shard_files))]

    def _unfinished(self, spills: Path, names: Sequence[str]) -> list[tuple[Path, bool, Path]]:
        """Return (path, is tagged, output) for each shard that lacks any of the named spills."""
        return [
            (*shard, output)
            for shard, output in zip(self._shard_files, self._outputs(spills), strict=True)
            if not all(is_whole_spill(output.with_suffix(f".{name}")) for name in names)
        ]

    def _merge(self, spills: Path, name: str, min_count: int) -> Tally:
        paths = [output.with_suffix(f".{name}") for output in self._outputs(spills)]
        return merge_tallies(paths, min_count, self.workers)

    def _counted(self, stage: str, key: str, count: Callable[[Path], Arrays]) -> Arrays:
        """Return the cached result of `count`, which is given a folder to spill into."""

        def build(folder: Path) -> None:
            write_artifact(folder, stage, {}, count(folder / "spills"))
            shutil.rmtree(folder / "spills")

        with read_artifact(self.cache.stage(stage, key, build), stage) as (_, arrays):
            return arrays
