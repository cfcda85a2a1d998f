"""Olney's LSA spaces, whose terms are word forms and their bigrams."""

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
from npbracket.heads.settings import HeadSettings
from npbracket.heads.text import BOUNDARY, FIRST_WORD, Forms, FormStream, tally
from npbracket.space.sparse_matrix import SparseMatrix, truncated_svd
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
