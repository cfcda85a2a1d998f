"""What a text shows about single words and word pairs, beyond their classes.

*Eat* follows "to" and "they" and comes before "them", while *fresh* does neither. No tag is read:
the only English here is the cue words in `english.HEAD_CUES`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from npbracket.common.artifacts import Arrays, nest, unnest
from npbracket.common.tensors import chunks, unit
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.heads.classes import WordClasses
from npbracket.heads.lsa import LOCAL, build_lsa, learn_composition
from npbracket.heads.settings import NEIGHBOUR_TRAITS, TRAITS, HeadSettings
from npbracket.heads.text import BOUNDARY, FIRST_WORD, FormStream
from npbracket.language.english import HEAD_CUES
from npbracket.space.sparse_matrix import tally

_PRIOR_COUNT = 5  # a word this rare leans as much on its classes as on its own neighbours
_TRAIT_STEP, _VECTOR_STEP = 1 / 6, 1 / 31  # values are kept as small integers, which compress
_DIMENSIONS, _VECTOR_WORDS = 32, 20_000
_FUNCTION_WORDS = 100  # the rank at which a word is as likely to be a content word
_PAIRS_KEPT = 400_000


@dataclass(frozen=True, eq=False)
class LexicalEvidence:
    """The measurements of words and word pairs that a finder of content heads weighs."""

    traits: np.ndarray
    """(TRAITS, columns of `WordClasses`), in steps of a sixth of a standard deviation."""
    vectors: Tensor
    """Rounded vectors of the commonest forms in the local space, and zeros for all the rest."""
    composition: Tensor
    """W, which makes the whole of two such vectors as [u; v] W."""
    adjacent: PatternCounts
    """The commonest pairs of forms that stand side by side, with their counts on a log scale."""
    separated: PatternCounts
    """The same for pairs with an article or a preposition between them."""

    def of_words(self, classes: WordClasses, words: Sequence[str]) -> dict[str, np.ndarray]:
        """Give each trait's value for each word, and `capital` for how it is written here."""
        values = self.traits[:, classes.columns(words)] * _TRAIT_STEP
        is_capitalised = np.array([word[:1].isupper() for word in words], float)
        return dict(zip(TRAITS, values, strict=True)) | {"capital": is_capitalised}

    def of_pairs(self, firsts: np.ndarray, seconds: np.ndarray) -> dict[str, np.ndarray]:
        """Give the signals that belong to the two forms together, for each pair of ids."""
        return {
            "composition": self._margins(firsts, seconds),
            "adjacent": self.adjacent(firsts, seconds),
            "reversed": self.adjacent(seconds, firsts),
            "separated": self.separated(firsts, seconds),
        }

    def priors(self, classes: WordClasses, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """Score each word as the head of an earlier word, of a later word, and of the sentence.

        The commonest words are function words, which head nothing; a word that often comes before
        a preposition ends a phrase; and the root comes early. The sizes were chosen on EWT.
        """
        words = [word for sentence in sentences for word in sentence]
        ranks = classes.forms.ids(words)
        as_head = -1.0 * (ranks >= FIRST_WORD) / (1 + (ranks / _FUNCTION_WORDS) ** 2)
        ends_phrase = self.of_words(classes, words)["before_preposition"]
        lateness = np.log1p([place for sentence in sentences for place in range(len(sentence))])
        return as_head + np.array([ends_phrase, -np.ones(len(words)), -lateness]) / 2

    def _margins(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Apply Olney's test: how much more like the composed whole is the first word?"""
        ids = np.stack([firsts, seconds], 1)
        has_vectors = (ids.min(1) >= FIRST_WORD) & (ids.max(1) < len(self.vectors))
        rows = torch.as_tensor(ids * has_vectors[:, None], device=self.vectors.device)
        margins = []
        for part in chunks(len(rows), 4 * self.vectors.shape[1], rows.device):
            words = unit(self.vectors[rows[part]].float())
            wholes = unit(words.flatten(1) @ self.composition)
            margins.append((wholes * (words[:, 0] - words[:, 1])).sum(1))
        return torch.cat(margins).cpu().numpy() * has_vectors

    def to_arrays(self) -> Arrays:
        return {
            "traits": self.traits,
            "vectors": self.vectors.cpu().numpy(),
            "composition": self.composition.cpu().numpy(),
            **nest("adjacent", self.adjacent.to_arrays()),
            **nest("separated", self.separated.to_arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: torch.device) -> "LexicalEvidence":
        size = arrays["vectors"].shape[1]
        if len(arrays["traits"]) != len(TRAITS) or arrays["composition"].shape != (2 * size, size):
            raise ValueError("the traits, vectors and composition do not fit together")
        return cls(
            arrays["traits"],
            torch.tensor(arrays["vectors"], device=device),
            torch.tensor(arrays["composition"], device=device),
            PatternCounts.from_arrays(unnest("adjacent", arrays)),
            PatternCounts.from_arrays(unnest("separated", arrays)),
        )


def gather_evidence(
    text: FormStream, classes: WordClasses, device: torch.device, seed: int
) -> LexicalEvidence:
    """Measure the traits of the text's words, learn to compose them, and count their pairs."""
    is_cue = {name: np.isin(text.forms.names, cues.split()) for name, cues in HEAD_CUES.items()}
    is_cue["boundary"] = np.arange(len(text.forms)) == BOUNDARY
    space = build_lsa(text, LOCAL, ([], []), HeadSettings(dimensions=_DIMENSIONS), device, seed)
    return LexicalEvidence(
        (_measure_traits(text, classes, is_cue) / _TRAIT_STEP).round().clip(-127, 127).astype("i1"),
        (unit(space.word_vectors[:_VECTOR_WORDS]) / _VECTOR_STEP).round().to(torch.int8),
        learn_composition(space).weights.data,
        _commonest_pairs(text.bigrams),
        _commonest_pairs(_count_separated(text, is_cue["article"], is_cue["preposition"])),
    )


def _measure_traits(
    text: FormStream, classes: WordClasses, is_cue: dict[str, np.ndarray]
) -> np.ndarray:
    """Measure each trait of each form and shape, standardised so that weights suit any corpus."""
    totals = text.bigrams.sum(1)
    importance = np.sqrt(totals) * (np.arange(len(totals)) >= FIRST_WORD)
    sides = {"after": text.bigrams.T, "before": text.bigrams}
    traits = [
        np.sqrt(_shares(sides[side] @ is_cue[cue], totals, importance, classes))
        for side, cue in (trait.split("_") for trait in NEIGHBOUR_TRAITS)
    ]
    traits.append(_shares(text.capital_counts, totals, importance, classes))
    table, weights = np.array(traits), np.pad(importance, (0, len(classes.shapes)))
    table -= np.average(table, 1, weights, keepdims=True)
    return table / np.sqrt(np.average(table**2, 1, weights, keepdims=True)).clip(min=1e-6)


def _shares(
    counts: np.ndarray, totals: np.ndarray, importance: np.ndarray, classes: WordClasses
) -> np.ndarray:
    """Estimate counts / totals for each form and shape, smoothed towards its classes' share."""
    own, size = counts / totals.clip(min=1), int(classes.table.max()) + 1
    by_clustering = []
    for columns in classes.table:
        members = columns[: len(totals)]
        weight = np.bincount(members, importance, size).clip(min=1)
        by_clustering.append((np.bincount(members, own * importance, size) / weight)[columns])
    shares = np.mean(by_clustering, 0)
    shares[: len(own)] = (counts + _PRIOR_COUNT * shares[: len(own)]) / (totals + _PRIOR_COUNT)
    return shares


def _count_separated(
    text: FormStream, is_article: np.ndarray, is_preposition: np.ndarray
) -> sparse.csr_array:
    """Count the outer words of "eat the fish", "cup of tea" and "top of the hill"."""
    total = sparse.csr_array(text.bigrams.shape)
    for ids in text.blocks("Counting separated pairs"):
        links = np.flatnonzero((is_article | is_preposition)[ids])
        links = links[~(is_article[ids[links]] & is_preposition[ids[links - 1]])]
        total += tally(ids[links - 1], ids[links + 1 + is_article[ids[links + 1]]], total.shape)
    return total


def _commonest_pairs(counts: sparse.csr_array) -> PatternCounts:
    """Keep the commonest pairs of words, each with 1 + log₂ of its count over the least kept."""
    pairs = counts.tocoo()
    is_words = (pairs.row >= FIRST_WORD) & (pairs.col >= FIRST_WORD)
    keys, values = pack_ids(pairs.row, pairs.col)[is_words], pairs.data[is_words]
    least = 1 + np.sort(values)[-_PAIRS_KEPT] if len(values) > _PAIRS_KEPT else 1
    order = np.argsort(keys)
    kept = order[values[order] >= least]
    return PatternCounts(keys[kept], 1 + np.log2(values[kept] / least).astype(np.int64))
