"""A space from a corpus: choose the rows, count, weigh, fit a basis and project onto it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ADJACENT
from npbracket.corpus.patterns import PatternCounts
from npbracket.corpus.tagger import ADJECTIVE, NOUN
from npbracket.errors import NpbracketError, check_choice
from npbracket.progress import progress
from npbracket.space import nmf
from npbracket.space.space import Space
from npbracket.space.sparse_matrix import SparseMatrix
from npbracket.space.svd import truncated_svd
from npbracket.space.weighting import WEIGHTINGS, weigh
from npbracket.storage.cache import fingerprint
from npbracket.tensors import CPU, chunks

log = logging.getLogger(__name__)


@dataclass
class SpaceSettings:
    nouns: int = 8000
    adjectives: int = 4000
    contexts: int = 10_000
    words: int = 30_000
    """All the words that get a vector; those past the targets are projected."""
    phrases: int = 30_000
    min_phrase_count: int = 20
    weighting: str = "ppmi"
    reduction: str = "nmf"
    dimensions: int = 300
    iterations: int = 30
    seed: int = 0
    """Apart from the run's seed, so that a sweep over seeds shares one space."""

    def __post_init__(self) -> None:
        check_choice("space.weighting", self.weighting, WEIGHTINGS)
        check_choice("space.reduction", self.reduction, ("nmf", "svd", "none"))
        for name in ("nouns", "contexts", "words", "dimensions"):
            if getattr(self, name) < 1:
                raise NpbracketError(f"space.{name} must be at least 1.")
        for name in ("adjectives", "phrases", "iterations"):
            if getattr(self, name) < 0:
                raise NpbracketError(f"space.{name} cannot be negative.")


@dataclass(frozen=True)
class CountedRows:
    """The context counts of the commonest `word_count` terms, and then of `phrases`."""

    word_count: int
    targets: np.ndarray
    """The rows that the basis is fitted to."""
    phrases: np.ndarray
    read_blocks: Callable[[], Iterator[sparse.csr_array]]


def build_space(
    corpus: Corpus,
    settings: SpaceSettings,
    device: torch.device = CPU,
    patterns: Iterable[str] = (),
) -> Space:
    """The cached space, with the counts of adjacent pairs and of any further `patterns`."""

    def build(folder: Path) -> None:
        _fit_space(corpus, settings, device).write(folder)

    folder = corpus.cache.stage("space", fingerprint(corpus.key, settings), build)
    return replace(Space.load(folder, device), patterns=corpus.patterns(patterns))


def _fit_space(corpus: Corpus, settings: SpaceSettings, device: torch.device) -> Space:
    rows = count_rows(corpus, settings)
    log.info("Fitting a space to %d words and %d phrases.", rows.word_count, len(rows.phrases))
    vectors = _reduce(rows, settings, device)
    return Space(
        corpus.vocabulary.terms[: rows.word_count],
        vectors[: rows.word_count],
        torch.as_tensor(rows.targets, device=device),
        torch.as_tensor(rows.phrases, device=device),
        vectors[rows.word_count :],
        corpus.vocabulary,
        patterns={},
    )


def count_rows(corpus: Corpus, settings: SpaceSettings) -> CountedRows:
    tags = corpus.vocabulary.tags[: settings.words]
    nouns = np.flatnonzero(tags == NOUN)[: settings.nouns]
    targets = np.union1d(nouns, np.flatnonzero(tags == ADJECTIVE)[: settings.adjectives])
    if len(nouns) < 2:
        raise NpbracketError(
            f"The corpus has only {len(nouns)} nouns that occur {corpus.settings.min_count} times. "
            "A useful space needs millions of words; leave out corpus.path to use the bundled one."
        )
    phrases, frequencies = _choose_phrases(corpus.patterns([])[ADJACENT], targets, nouns, settings)
    blocks = corpus.cooccurrences(
        len(tags), phrases, frequencies, min(settings.contexts, len(tags))
    )
    return CountedRows(len(tags), targets, phrases, blocks)


def _choose_phrases(
    adjacent: PatternCounts, targets: np.ndarray, nouns: np.ndarray, settings: SpaceSettings
) -> tuple[np.ndarray, np.ndarray]:
    frequent = adjacent.where(adjacent.counts >= settings.min_phrase_count)
    modifiers, heads = frequent.pairs()
    eligible = np.flatnonzero(np.isin(modifiers, targets) & np.isin(heads, nouns))
    chosen = eligible[np.argsort(-frequent.counts[eligible], kind="stable")[: settings.phrases]]
    return np.stack([modifiers[chosen], heads[chosen]], axis=1), frequent.counts[chosen]


def _target_rows(rows: CountedRows) -> Iterator[sparse.csr_array]:
    start, targets = 0, rows.targets
    for block in rows.read_blocks():
        stop = start + block.shape[0]
        yield block[targets[(targets >= start) & (targets < stop)] - start]
        if (start := stop) > targets[-1]:
            return


def weighted_targets(
    rows: CountedRows, weighting: str, device: torch.device
) -> tuple[SparseMatrix, Tensor]:
    """The matrix that the basis is fitted to, and the column sums of its counts."""
    counts = list(_target_rows(rows))
    column_sums = torch.as_tensor(sum(b.sum(0, dtype=np.float64) for b in counts), device=device)
    weighted = []
    while counts:
        block = weigh(SparseMatrix.from_scipy(counts.pop(0), device), weighting, column_sums)
        weighted.append(block.to_scipy())
        weighted[-1].eliminate_zeros()
    return SparseMatrix.from_scipy(sparse.vstack(weighted), device), column_sums


def _reduce(rows: CountedRows, settings: SpaceSettings, device: torch.device) -> Tensor:
    matrix, column_sums = weighted_targets(rows, settings.weighting, device)
    weighted = (
        weigh(SparseMatrix.from_scipy(block, device), settings.weighting, column_sums)
        for block in rows.read_blocks()
    )
    if settings.reduction == "none":
        return torch.cat([block.to_dense() for block in weighted])
    rank = min(settings.dimensions, *matrix.shape)
    if settings.reduction == "svd":
        basis = truncated_svd(matrix, rank, settings.seed)[2].T
    else:
        basis = nmf.fit_basis(matrix, rank, settings.seed, settings.iterations)
    del matrix
    columns = basis.T.contiguous()
    vectors = torch.cat([block @ columns for block in progress(weighted, "Weighting")])
    if settings.reduction == "nmf":
        for chunk in progress(chunks(len(vectors), 2 * rank, device), "Projecting"):
            vectors[chunk] = nmf.project(vectors[chunk], basis)
    return vectors
