"""Olney's LSA spaces of word forms and bigrams, and his test: the head is more like the whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from npbracket.common.artifacts import pack_strings, read_artifact, unpack_strings, write_artifact
from npbracket.common.cache import fingerprint
from npbracket.common.progress import progress
from npbracket.common.tensors import chunks, unit
from npbracket.composition import Constituent, Examples
from npbracket.composition.linear import FullAdd
from npbracket.heads.settings import HeadSettings
from npbracket.heads.text import BOUNDARY, FIRST_WORD, Forms, FormStream
from npbracket.space.sparse_matrix import SparseMatrix, tally, truncated_svd
from npbracket.space.weighting import log_entropy

LOCAL, GLOBAL = "local", "global"
NO_BIGRAM = -1


@dataclass(frozen=True)
class LsaSpace:
    """Vectors of word forms and of bigrams, in one space."""

    forms: Forms
    word_vectors: Tensor
    bigram_keys: np.ndarray
    """The bigrams in rising order, each as first id × the number of forms + second id."""
    bigram_vectors: Tensor
    is_common: np.ndarray
    """Which bigrams the space was fitted to."""

    def bigram_rows(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Find each pair of ids in `bigram_vectors`. A pair with no vector gets NO_BIGRAM."""
        return _find(self.bigram_keys, firsts * len(self.forms) + seconds)


def build_lsa(
    text: FormStream,
    context: str,
    pairs: tuple[Sequence[str], Sequence[str]],
    settings: HeadSettings,
    device: torch.device,
    seed: int,
) -> LsaSpace:
    """Fit a space to the words and the commonest bigrams, or fetch it from the cache.

    Those of `pairs` that occur in the text are projected into it, and do not shape it.
    """

    def build(folder: Path) -> None:
        keys, is_common = _choose_bigrams(text, pairs, settings.bigrams)
        counts = count_contexts(text, context, keys, settings.documents)
        weighted = log_entropy(SparseMatrix.from_scipy(counts, device))
        fitted = weighted.to_scipy()[np.append(np.ones(len(text.forms), bool), is_common)]
        _, _, axes = truncated_svd(
            SparseMatrix.from_scipy(fitted, device), settings.dimensions, seed
        )
        arrays = {"forms": pack_strings(text.forms.names), "keys": keys, "is_common": is_common}
        write_artifact(folder, "lsa", {}, arrays | {"vectors": (weighted @ axes).cpu().numpy()})

    sizes = settings.dimensions, settings.bigrams, settings.documents
    key = fingerprint(text.key, context, pairs, sizes, seed)
    with read_artifact(text.corpus.cache.stage("lsa", key, build), "lsa") as (_, arrays):
        forms = Forms(unpack_strings(arrays["forms"]))
        vectors = torch.as_tensor(arrays["vectors"], device=device)
        words, bigrams = vectors[: len(forms)], vectors[len(forms) :]
        return LsaSpace(forms, words, arrays["keys"], bigrams, arrays["is_common"])


def count_contexts(
    text: FormStream, context: str, bigram_keys: np.ndarray, max_documents: int
) -> sparse.csr_array:
    """Count the contexts of every word, and then of each bigram in `bigram_keys`.

    The columns are documents in the global context. In the local context they are the word before
    and the word after.
    """
    size = len(text.forms)
    sentence_count = int(text.bigrams[[BOUNDARY]].sum())
    per_document = math.ceil(sentence_count / max_documents)
    width = 2 * size if context == LOCAL else math.ceil(sentence_count / per_document)
    shape = (size + len(bigram_keys), width)
    counts, sentences_read = sparse.csr_array(shape), 0
    for ids in text.blocks(f"Counting {context} contexts"):
        bigram_rows = _find(bigram_keys, ids[:-1] * size + ids[1:])
        words, bigrams = np.flatnonzero(ids != BOUNDARY), np.flatnonzero(bigram_rows != NO_BIGRAM)
        rows = np.append(ids[words], size + bigram_rows[bigrams])
        starts, ends = np.append(words, bigrams), np.append(words + 1, bigrams + 2)
        if context == LOCAL:
            counts += tally(rows, ids[starts - 1], shape) + tally(rows, size + ids[ends], shape)
        else:
            sentences = sentences_read + np.cumsum(ids == BOUNDARY) - 1
            counts += tally(rows, sentences[starts] // per_document, shape)
            sentences_read = sentences[-1]
    return counts


def _choose_bigrams(
    text: FormStream, pairs: tuple[Sequence[str], Sequence[str]], common_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """List the keys of the commonest bigrams and of the seen `pairs`, and mark the former."""
    size, seen = len(text.forms), text.bigrams.tocoo()
    is_words = (seen.row >= FIRST_WORD) & (seen.col >= FIRST_WORD)
    keys = (seen.row.astype(np.int64) * size + seen.col)[is_words]
    common = keys[np.argsort(-seen.data[is_words], kind="stable")[:common_count]]
    asked = np.intersect1d(keys, text.forms.ids(pairs[0]) * size + text.forms.ids(pairs[1]))
    chosen = np.union1d(common, asked)
    return chosen, np.isin(chosen, common)


def _find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    rows = np.searchsorted(sorted_keys, keys)
    return np.where(np.append(sorted_keys, NO_BIGRAM)[rows] == keys, rows, NO_BIGRAM)


class PairVectors:
    """Pairs of words in an LSA space, and several ways to make a whole of each."""

    def __init__(self, space: LsaSpace, firsts: Sequence[str], seconds: Sequence[str]) -> None:
        self._space, self._table = space, unit(space.word_vectors)
        ids = np.stack([space.forms.ids(firsts), space.forms.ids(seconds)])
        self.are_known: np.ndarray = ids.min(0) >= FIRST_WORD
        self.are_seen = space.bigram_rows(*ids) != NO_BIGRAM
        # Wholes have a row for each distinct pair, since finding neighbours is costly.
        self._ids, self._repeats = np.unique(ids, axis=1, return_inverse=True)
        self._first, self._second = _constituents(self._table, self._ids)

    def unordered(self) -> Tensor:
        """Make each whole by adding the two vectors at their own lengths."""
        vectors = self._space.word_vectors
        return vectors[self._first.head] + vectors[self._second.head]

    def unit_sum(self) -> Tensor:
        """Make each whole by adding the two vectors at unit length."""
        return self._first.vectors + self._second.vectors

    def ordered(self) -> Tensor:
        """Take the bigram's own vector as the whole, or the sum if the bigram was never seen."""
        rows = torch.as_tensor(self._space.bigram_rows(*self._ids), device=self._table.device)
        wholes, is_seen = self.unordered(), rows != NO_BIGRAM
        wholes[is_seen] = self._space.bigram_vectors[rows[is_seen]]
        return wholes

    @torch.no_grad()
    def composed(self) -> Tensor:
        """Make each whole by a composition that is learnt from the common bigrams."""
        return learn_composition(self._space)(self._first, self._second)

    def margins(self, wholes: Tensor, endocentric: bool) -> np.ndarray:
        """Subtract the second word's cosine with the whole from the first word's.

        Unless `endocentric`, the whole is replaced by its nearest word other than the two.
        """
        targets = unit(wholes) if endocentric else self._table[self._nearest_others(wholes)]
        first, second = ((targets * word.vectors).sum(1) for word in (self._first, self._second))
        return (first - second).cpu().numpy()[self._repeats.ravel()]

    def _nearest_others(self, wholes: Tensor) -> Tensor:
        own, nearest = torch.cat([self._first.words, self._second.words], 1), []
        for part in progress(chunks(len(own), len(self._table), own.device), "Finding neighbours"):
            similarities = wholes[part] @ self._table.T
            similarities[:, :FIRST_WORD] = -torch.inf
            nearest.append(similarities.scatter_(1, own[part], -torch.inf).argmax(1))
        return torch.cat(nearest)


def learn_composition(space: LsaSpace) -> FullAdd:
    """Fit W₁u + W₂v to the vectors of the space's common bigrams."""
    table = unit(space.word_vectors)
    ids = np.stack(np.divmod(space.bigram_keys[space.is_common], len(space.forms)))
    first, second = _constituents(table, ids)
    model = FullAdd(table.shape[1]).to(table.device).requires_grad_(False)
    model.fit_exact(Examples(first, second, unit(space.bigram_vectors[space.is_common])))
    return model


def _constituents(table: Tensor, ids: np.ndarray) -> list[Constituent]:
    return [Constituent.of_words(table, side) for side in torch.as_tensor(ids, device=table.device)]
