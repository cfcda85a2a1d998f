"""Observed vectors for any phrases, in any space, from the sentences of a corpus.

A phrase's context words are weighted by PPMI, and their vectors are summed. A linear map takes that
sum into the space; it is learnt from words, whose vectors the space already has (as in Khodak et
al. 2018). So the space need not be rebuilt, nor even come from the same corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from npbracket.common.tensors import unit
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.language.tagger import is_term, term_of
from npbracket.space.phrase_contexts import count_phrase_contexts
from npbracket.space.space import Space
from npbracket.space.sparse_matrix import SparseMatrix
from npbracket.space.weighting import weigh

_CONTEXTS = 20_000
_ANCHORS = 4000  # the words from which the map is learnt
_SKIPPED_SHARE = 0.1  # the commonest words are slow to count, and unlike phrases
_FEWEST_ANCHOR_OCCURRENCES = 20
_RIDGE = 0.01


@dataclass(frozen=True)
class Observed:
    """What a corpus shows of some words or phrases."""

    vectors: Tensor
    """A unit vector for each, or zeros if no word of the space shares its sentences."""
    occurrences: np.ndarray


def stored_phrases(space: Space, rows: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """Fetch the space's own unit vector for each pair of rows, or zeros; and tell which it has."""
    stored = space.phrases.cpu().numpy()
    keys, order = np.unique(pack_ids(*stored.T), return_index=True)
    places = PatternCounts(keys, order + 1)(*rows.T) - 1
    vectors = space.table.new_zeros(len(rows), space.dimensions)
    is_stored = places >= 0
    sources = torch.as_tensor(places[is_stored], device=space.device)
    vectors[torch.as_tensor(is_stored, device=space.device)] = unit(space.phrase_vectors[sources])
    return vectors, is_stored


def observe(space: Space, corpus: Corpus, phrases: Sequence[Sequence[str]]) -> Observed:
    """Estimate the vector in `space` of each phrase, which is given as its tokens.

    Inflected and capitalised uses count, and so does the phrase written with hyphens.
    """
    terms = [key if is_term(key) else term_of(key) for key in space.keys[:_CONTEXTS]]
    rows = {term: row for row, term in reversed(list(enumerate(terms))) if term}
    contexts = sorted(rows, key=rows.__getitem__)
    anchors = contexts[int(_SKIPPED_SHARE * len(contexts)) :]
    anchors = anchors[:: max(1, len(anchors) // _ANCHORS)]

    def key(word: str) -> str:
        return corpus.vocabulary.term_for(word) or word.lower()

    spaced = [[*map(key, words)] for words in phrases]
    hyphenated = [[key("-".join(words))] for words in phrases]
    found = count_phrase_contexts(corpus, [*spaced, *hyphenated, *zip(anchors)], contexts)
    own, others = slice(len(phrases)), slice(len(phrases), 2 * len(phrases))
    is_other = np.array([a != b for a, b in zip(spaced, hyphenated, strict=True)], np.int64)
    counts = found.counts[own] + found.counts[others].multiply(is_other[:, None])
    occurrences = found.occurrences[own] + found.occurrences[others] * is_other

    table = space.table[torch.tensor([rows[term] for term in contexts], device=space.device).long()]
    totals = torch.tensor(found.totals, device=space.device)

    def sums(counts: sparse.csr_array) -> Tensor:
        return unit(weigh(SparseMatrix.from_scipy(counts, space.device), "ppmi", totals) @ table)

    kept = np.flatnonzero(found.occurrences[others.stop :] >= _FEWEST_ANCHOR_OCCURRENCES)
    known = space.table[torch.tensor([rows[anchors[n]] for n in kept], device=space.device).long()]
    vectors = _map(sums(counts), sums(found.counts[others.stop + kept]), known)
    return Observed(unit(vectors if space.vectors.min() < 0 else vectors.relu()), occurrences)


def _map(vectors: Tensor, inputs: Tensor, outputs: Tensor) -> Tensor:
    """Apply the ridge regression from `inputs` to `outputs`, shrunk towards the identity."""
    gram = inputs @ inputs.T
    gram.diagonal().add_(_RIDGE)
    corrections = torch.linalg.solve(gram.double(), (outputs - inputs).double()).float()
    return vectors + torch.linalg.multi_dot([vectors, inputs.T, corrections])
