"""Phrases as the tensors that the networks read: their words, and the corpus's counts of pairs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.encoder import TunedEncoder
from npbracket.bracketing.recursive.spelling import (
    TRAIT_COUNT,
    SpellingLayer,
    form_row,
    is_closed_class,
    spell,
)
from npbracket.common.word_encoder import Tokens
from npbracket.corpus.patterns import ADJACENT, MAX_TERMS, PatternCounts
from npbracket.space.associations import PRIOR, associations_of
from npbracket.space.space import Space

Words = Sequence[str]

CUES = ("gapped", "whole", "capitalised", "hyphenated", "paraphrased", "coordinated")
"""The corpus patterns that a model reads, beside adjacency, where its space has them."""
WORD_MEASURES = 5
PAIR_MEASURES = 6 + len(CUES)

_ID_COUNT = 8
_FORM, _DETECTOR_FORM, _SPACE_ROW, _TERM, _OPENING_TERM, _IS_KNOWN = range(2, _ID_COUNT)
_NAME_AND_ENDING = re.compile(r"([A-Z]\w+)-[a-z]")


@dataclass(frozen=True)
class WordInputs:
    """The words of a batch of phrases of one length, as (phrases, words, columns)."""

    ids: Tensor
    values: Tensor

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def length(self) -> int:
        return self.ids.shape[1]

    @property
    def buckets(self) -> Tensor:
        return self.ids[..., :_FORM]

    @property
    def forms(self) -> Tensor:
        return self.ids[..., _FORM]

    @property
    def detector_forms(self) -> Tensor:
        return self.ids[..., _DETECTOR_FORM]

    @property
    def space_rows(self) -> Tensor:
        return self.ids[..., _SPACE_ROW]

    @property
    def is_known(self) -> Tensor:
        """Whether the space or the table of forms has the word. Numbers count as known."""
        return self.ids[..., _IS_KNOWN]

    @property
    def traits(self) -> Tensor:
        return self.values[..., :TRAIT_COUNT]

    @property
    def is_conjunction(self) -> Tensor:
        return self.values[..., TRAIT_COUNT - 1]

    @property
    def measures(self) -> Tensor:
        """Whether the space has the word, whether it was counted, its frequency and its roles."""
        return self.values[..., TRAIT_COUNT:]


@dataclass(frozen=True)
class Inputs(WordInputs):
    """All that the network reads of a batch of phrases."""

    pairs: Tensor
    """(phrases, pairs, measures), for every word with each later one."""
    tokens: Tokens | None = None

    @staticmethod
    def joined(parts: Sequence["Inputs"]) -> "Inputs":
        """Return one batch that has the phrases of all the parts."""
        tokens = [part.tokens for part in parts if part.tokens]
        return Inputs(
            torch.cat([part.ids for part in parts]),
            torch.cat([part.values for part in parts]),
            torch.cat([part.pairs for part in parts]),
            Tokens.joined(tokens) if tokens else None,
        )

    def take(self, positions: np.ndarray, index: Tensor) -> "Inputs":
        """Select some phrases. `index` holds the same positions on the device."""
        tokens = self.tokens and self.tokens.take(positions, index)
        return Inputs(self.ids[index], self.values[index], self.pairs[index], tokens)


class PairCounts:
    """All the patterns' counts in one sorted table on the device, so that one search finds them."""

    _PATTERNS = (ADJACENT, *CUES)
    # Each column's pattern, and whether its words are swapped, as they are in "cost of living".
    _COLUMNS = (
        (ADJACENT, False),
        (ADJACENT, True),
        *((c, False) for c in CUES),
        ("paraphrased", True),
    )

    def __init__(self, space: Space, patterns: Mapping[str, PatternCounts]) -> None:
        starts = {name: number * MAX_TERMS**2 for number, name in enumerate(self._PATTERNS)}
        tables = [(starts[name], patterns[name]) for name in self._PATTERNS if name in patterns]
        keys = np.concatenate([*(table.keys for _, table in tables), [np.iinfo(np.int64).max]])
        end = 0
        for start, table in tables:
            keys[end : (end := end + len(table.keys))] += start
        counts = np.concatenate([*(table.counts for _, table in tables), [0]], dtype=np.float32)
        frequencies = np.append(space.vocabulary.counts, 1) / space.vocabulary.token_count**0.5
        weights = [
            [1, MAX_TERMS] if is_swapped else [MAX_TERMS, 1] for _, is_swapped in self._COLUMNS
        ]

        self._keys, self._counts, self._root_shares, self._starts = (
            torch.as_tensor(values, device=space.device)
            for values in (
                keys,
                counts,
                frequencies.astype(np.float32),
                [starts[name] for name, _ in self._COLUMNS],
            )
        )
        self._first_weights, self._second_weights = torch.tensor(weights, device=space.device).T

    def measures(self, firsts: Tensor, seconds: Tensor) -> Tensor:
        """Return counts and PMI for pairs of term ids, and zeros where either word has none."""
        firsts, seconds = firsts[..., None], seconds[..., None]
        is_counted = firsts.minimum(seconds) >= 0
        keys = self._starts.addcmul(firsts, self._first_weights)
        keys = keys.addcmul_(seconds, self._second_weights).mul_(is_counted)
        places = torch.searchsorted(self._keys, keys)
        counts = self._counts.take(places).mul_(self._keys.take(places) == keys)
        seen, logs = counts[..., :1], counts.log1p()
        expected = self._root_shares.take(firsts) * self._root_shares.take(seconds)
        clipped = (seen / expected).clamp_(min=1).log_()
        smoothed = ((seen + PRIOR) / (expected + PRIOR)).log_()
        columns = [is_counted, logs[..., :1], clipped, smoothed, logs[..., 1:]]
        return torch.cat(columns, -1).mul_(is_counted / 2)


@lru_cache(maxsize=2)
def pair_counts_of(space: Space) -> PairCounts:
    """Return the table that all the models over this space share."""
    return PairCounts(space, space.patterns)


class Reader:
    """Turns phrases into `Inputs`. It looks each distinct word up once, and keeps the result."""

    def __init__(
        self,
        space: Space,
        spelling: SpellingLayer,
        detector_spelling: SpellingLayer | None = None,
        encoder: TunedEncoder | None = None,
    ) -> None:
        self._space, self.encoder = space, encoder
        self._forms = spelling.form_rows()
        self._detector_forms = detector_spelling.form_rows() if detector_spelling else {}
        self.records: dict[str, bytes] = {}

    def read(
        self,
        phrases: Sequence[Words],
        sentences: Sequence[str | None] = (),
        counts: PairCounts | None = None,
    ) -> Inputs:
        """Look up phrases of one length, in the space's own counts unless others are given."""
        words = self.read_words(phrases)
        chart = chart_of(words.length, self._space.device)
        pairs = (counts or pair_counts_of(self._space)).measures(
            words.ids[..., _TERM].index_select(1, chart.earlier_words),
            words.ids[..., _OPENING_TERM].index_select(1, chart.later_words),
        )
        if not self.encoder:
            return Inputs(words.ids, words.values, pairs)
        tokens = self.encoder.read([*map(unshouted, phrases)], sentences or [None] * len(phrases))
        return Inputs(words.ids, words.values, pairs, tokens)

    def read_words(self, phrases: Sequence[Words]) -> WordInputs:
        """Look up only the words of phrases of one length, which is all that the detector reads."""
        words = [*chain.from_iterable(map(unshouted, phrases))]
        if new := {*words}.difference(self.records):
            self._look_up([*new])
        content = bytearray().join(map(self.records.__getitem__, words))
        records = torch.frombuffer(content, dtype=torch.int32).to(self._space.device)
        ids, values = records.view(len(phrases), len(phrases[0]), -1).tensor_split([_ID_COUNT], 2)
        return WordInputs(ids.long(), values.view(torch.float32))

    def _look_up(self, words: list[str]) -> None:
        spellings, finder = [*map(spell, words)], self._space.finder
        bare = [spelling.bare for spelling in spellings]
        found = finder.find([bare])[0]
        # In "New York-based", it is "York" that goes with the word before.
        openings = found.terms.copy()
        if names := {n: name[1] for n, w in enumerate(bare) if (name := _NAME_AND_ENDING.match(w))}:
            openings[[*names]] = finder.find([[*names.values()]]).terms[0]
        forms = np.array([form_row(self._forms, word) for word in bare])
        ids: list[Any] = [
            [spelling.buckets for spelling in spellings],
            forms,
            [form_row(self._detector_forms, word) for word in bare],
            found.rows,
            found.terms,
            openings,
            found.is_known | (forms > 0) | [*map(is_closed_class, spellings)],
        ]
        roles = associations_of(self._space).roles(found.terms) * [1 / 8, 1, 1]
        values: list[Any] = [[s.traits for s in spellings], found.is_known, found.terms >= 0, roles]
        floats = np.column_stack(values).astype(np.float32).view(np.int32)
        rows = np.column_stack([np.column_stack(ids).astype(np.int32), floats])
        self.records.update(zip(words, map(bytes, rows), strict=True))


def unshouted(words: Words) -> Words:
    """Return the words, in lower case if all are in capitals, which then say nothing."""
    is_shouted = not words[-1].islower() and " ".join(words).isupper()
    return [word.lower() for word in words] if is_shouted else words
