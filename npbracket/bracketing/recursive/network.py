"""The network that composes every span of a phrase, and scores every way of splitting it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from npbracket.bracketing.recursive.chart import Chart, chart_of
from npbracket.bracketing.recursive.composing import make_composition
from npbracket.bracketing.recursive.encoder import WordEncoder
from npbracket.bracketing.recursive.inputs import PAIR_MEASURES, WORD_MEASURES, Inputs, pair_number
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.bracketing.recursive.spelling import SpellingLayer
from npbracket.common.tensors import unit
from npbracket.composition.base import NO_WORD, Constituent

_PAIR_SIZE = 24
_SHARE_OF_WORDS_HIDDEN = 0.05  # in training, so that the model copes with unknown words


class Scores(NamedTuple):
    """What the network says of every split, each as (splits, phrases)."""

    splits: Tensor
    head_is_left: Tensor
    """The log odds that the span's head word lies in the split's left part."""


class Network(nn.Module):
    """Builds each span's vector bottom-up, as in the inside pass of Drozdov et al. (2019).

    Every split composes its two parts. A span takes the mean of its splits' vectors, weighted by
    the softmax of their inside scores. A split's score comes from its parts, their composition,
    and three pairs of words: those beside the split, the parts' last words, and their first words.
    """

    temperature: Tensor

    def __init__(
        self,
        composition: Mapping[str, Any],
        settings: RecursiveSettings,
        space_dimensions: int,
        form_dimensions: int = 0,
        encoder: WordEncoder | None = None,
    ) -> None:
        super().__init__()
        self.settings, self.encoder, width = settings, encoder, settings.width
        self.composition_spec, self.composition = make_composition(composition, width)
        self.spelling = SpellingLayer(2 * width, form_dimensions)
        self.from_space = nn.Linear(WORD_MEASURES + space_dimensions * settings.vectors, 2 * width)
        self.from_pairs = nn.Linear(PAIR_MEASURES, 3 * _PAIR_SIZE)
        if encoder:
            self.from_states = nn.Sequential(
                nn.LayerNorm(encoder.state_size), nn.Linear(encoder.state_size, 2 * width)
            )
            self.from_attention = nn.Linear(encoder.attention_size, 3 * _PAIR_SIZE)
        self.context = nn.ModuleList(
            nn.LSTM(2 * width, width, bidirectional=True) for _ in range(settings.context_layers)
        )
        self.to_word = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(settings.dropout)
        hidden, outputs = nn.Linear(3 * (width + _PAIR_SIZE), width), nn.Linear(width, 2)
        self.scorer = nn.Sequential(hidden, nn.ReLU(), outputs)
        # Labels may say nothing of heads. These stay on the right until some label moves them.
        outputs.weight.data[1], outputs.bias.data[1] = 0, -1
        self.register_buffer("temperature", torch.ones(()))

    @property
    def composition_name(self) -> str:
        """The name of the composition model, as a user would write it."""
        return str(self.composition_spec["name"]).removeprefix("npbracket.")

    def forward(self, inputs: Inputs, space_table: Tensor) -> Scores:
        """Score the splits of phrases of two or more words, before any temperature."""
        chart = chart_of(inputs.length, space_table.device)
        words, pairs = self._read(inputs, space_table)
        return self._compose(chart, words, _pairs_by_split(chart, pairs), inputs)

    def _read(self, inputs: Inputs, space_table: Tensor) -> tuple[Tensor, Tensor]:
        """Return unit vectors (words, phrases, width), and vectors (pairs, phrases, size)."""
        is_kept = torch.ones_like(inputs.is_conjunction)
        if self.training:
            is_kept = torch.rand_like(is_kept, dtype=torch.float32) > _SHARE_OF_WORDS_HIDDEN
        known = inputs.measures
        if self.settings.vectors:
            # Roots even out the few large values of a sparse vector.
            vectors = space_table[inputs.rows] * (is_kept * known[..., 0])[..., None]
            known = torch.cat([known, vectors.abs().sqrt().copysign(vectors)], 2)
        words = self.spelling(inputs.spelling_ids, inputs.spelling_traits, is_kept)
        words, pairs = words + self.from_space(known), self.from_pairs(inputs.pairs)
        if self.encoder:
            states, attention = self.encoder(inputs.phrases, inputs.sentences)
            words, pairs = words + self.from_states(states), pairs + self.from_attention(attention)
        words = self.dropout(nn.functional.gelu(words.transpose(0, 1)))
        for layer in self.context:
            words = words + self.dropout(layer(words)[0])
        return unit(self.to_word(words)), nn.functional.gelu(pairs.transpose(0, 1))

    def _compose(self, chart: Chart, vectors: Tensor, pairs: Tensor, inputs: Inputs) -> Scores:
        rows = nn.functional.pad(inputs.rows, (0, 1), value=NO_WORD)
        penalties = chart.conjunction_penalties(inputs.is_conjunction.T)
        inside, outputs = vectors.new_zeros(vectors.shape[:2]), []
        gain = self.settings.width**0.5  # layers are initialised for values near one
        pairs = pairs / gain
        for level in chart.levels:
            left, right = (vectors.index_select(0, side) for side in (level.left, level.right))
            parts = (
                Constituent(own.flatten(0, 1), rows[:, positions].transpose(0, 1).flatten(0, 1))
                for own, positions in [(left, level.left_words), (right, level.right_words)]
            )
            composed = unit(self.composition(*parts)).view_as(left)
            evidence = torch.cat([left, right, composed, pairs[level.splits]], 2)
            outputs.append(self.scorer(evidence.mul_(gain)))
            if level.width == chart.length:
                break  # nothing reads the whole phrase's vector
            totals = outputs[-1][..., 0] + penalties[level.splits]
            totals = level.by_span(totals + inside[level.left] + inside[level.right])
            spans = (totals.softmax(1)[..., None] * level.by_span(composed)).sum(1)
            vectors = torch.cat([vectors, unit(spans)])
            inside = torch.cat([inside, totals.logsumexp(1)])
        scores, head_is_left = torch.cat(outputs).unbind(2)
        return Scores(scores + penalties, head_is_left)


def _pairs_by_split(chart: Chart, pairs: Tensor) -> Tensor:
    starts, middles, ends = chart.starts, chart.middles, chart.ends
    places = [(middles - 1, middles), (middles - 1, ends - 1), (starts, middles)]
    roles = zip(pairs.chunk(3, 2), places, strict=True)
    return torch.cat([own.index_select(0, pair_number(*words)) for own, words in roles], 2)
