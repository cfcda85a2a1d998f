"""Phrases as the tensors that the network reads: their words, and the corpus's counts of pairs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.recursive.spelling import SpellingLayer, is_conjunction, spell
from npbracket.corpus.patterns import ADJACENT
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

Words = Sequence[str]

CUES = ("gapped", "whole", "capitalised", "hyphenated", "paraphrased", "coordinated")
"""The corpus patterns that a model reads, beside adjacency, where its space has them."""
WORD_MEASURES = 5
PAIR_MEASURES = 6 + len(CUES)

_NAME_AND_ENDING = re.compile(r"([A-Z]\w+)-[a-z]")


@dataclass(frozen=True)
class Inputs:
    """A batch of phrases of one length. Each tensor's first axes are (phrases, words)."""

    phrases: Sequence[Words]
    sentences: Sequence[str | None]
    spelling_ids: Tensor
    spelling_traits: Tensor
    rows: Tensor
    """In `Space.table`."""
    measures: Tensor
    """Whether the space knows the word, whether it was counted, its frequency and its roles."""
    is_conjunction: Tensor
    pairs: Tensor
    """(phrases, pairs, measures), for every word with each later one, in `pair_number`'s order."""

    def __len__(self) -> int:
        return len(self.phrases)

    @property
    def length(self) -> int:
        return self.rows.shape[1]

    def take(self, positions: Sequence[int], index: Tensor) -> "Inputs":
        """Select some phrases. `index` holds the same positions on the device."""
        phrases, sentences, *tensors = vars(self).values()
        return Inputs(
            [phrases[position] for position in positions],
            [sentences[position] for position in positions],
            *(tensor[index] for tensor in tensors),
        )


def pair_number(first: Tensor, second: Tensor) -> Tensor:
    """Return the place in `Inputs.pairs` of the word at `first` with the later one at `second`."""
    return second * (second - 1) // 2 + first


def number_words(phrases: Sequence[Words]) -> tuple[list[str], np.ndarray]:
    """Return the distinct words of phrases of one length, and each phrase as places among them."""
    numbers: dict[str, int] = {}
    places = [[numbers.setdefault(w, len(numbers)) for w in words] for words in phrases]
    return list(numbers), np.array(places)


def unshouted(words: Words) -> Words:
    """Return the words, in lower case if all are in capitals, which then say nothing."""
    is_shouted = not words[-1].islower() and " ".join(words).isupper()
    return [word.lower() for word in words] if is_shouted else words


def describe(
    space: Space,
    spelling: SpellingLayer,
    phrases: Sequence[Words],
    sentences: Sequence[str | None] = (),
) -> Inputs:
    """Look up phrases of one length. Each distinct word is looked up once."""
    words, places = number_words(phrases := [unshouted(words) for words in phrases])
    bare = [spell(word).bare for word in words]
    found = space.finder.find([bare])[0]
    # In "New York-based", it is "York" that goes with the word before.
    openings = found.terms.copy()
    if names := {n: name[1] for n, w in enumerate(bare) if (name := _NAME_AND_ENDING.match(w))}:
        openings[[*names]] = space.finder.find([[*names.values()]]).terms[0]
    roles = associations_of(space).roles(found.terms) * [1 / 8, 1, 1]
    measures = np.column_stack([found.is_known, found.terms >= 0, roles]).astype(np.float32)
    seconds, firsts = np.tril_indices(places.shape[1], -1)
    pairs = _pair_measures(space, found.terms[places[:, firsts]], openings[places[:, seconds]])
    conjunctions = np.array([is_conjunction(word) for word in words])
    by_word = (*spelling.describe(words), found.rows, measures, conjunctions)
    return Inputs(
        phrases,
        sentences or [None] * len(phrases),
        *(torch.as_tensor(a, device=space.device) for a in (*(a[places] for a in by_word), pairs)),
    )


def _pair_measures(space: Space, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return counts and PMI for pairs of term ids, and zeros where either word has none."""
    is_counted = (firsts >= 0) & (seconds >= 0)
    # Sorted pairs are found far faster in the large tables.
    keys, places = np.unique(firsts[is_counted] << 32 | seconds[is_counted], return_inverse=True)
    first, second, counts = keys >> 32, keys & 0xFFFFFFFF, associations_of(space)

    def log_count(pattern: str, *terms: np.ndarray) -> np.ndarray:
        is_there = pattern in space.patterns
        return np.log1p(counts.count(*terms, pattern=pattern)) if is_there else np.zeros(len(keys))

    columns = [np.ones(len(keys)), counts.measures(first, second)]
    columns += [log_count(ADJACENT, second, first), *(log_count(c, first, second) for c in CUES)]
    columns.append(log_count("paraphrased", second, first))  # "cost of living", as it stands
    measures = np.zeros((*firsts.shape, PAIR_MEASURES), np.float32)
    measures[is_counted] = np.column_stack(columns)[places] / 2
    return measures
