"""The network that composes every span of a phrase, and scores every way of splitting it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn

from npbracket.bracketing.recursive.chart import Chart, Level, chart_of
from npbracket.bracketing.recursive.composing import make_composition
from npbracket.bracketing.recursive.context import ContextLayer
from npbracket.bracketing.recursive.encoder import TunedEncoder
from npbracket.bracketing.recursive.inputs import PAIR_MEASURES, WORD_MEASURES, Inputs
from npbracket.bracketing.recursive.spelling import SpellingLayer
from npbracket.common.precision import full_precision
from npbracket.common.tensors import unit
from npbracket.composition.base import NO_WORD, Constituent

_PAIR_SIZE = 24
_SHARE_OF_WORDS_HIDDEN = 0.05  # in training, so that the model copes with unknown words


@dataclass(frozen=True)
class Shape:
    """What a network is made of. `RecursiveSettings` explains each part."""

    composition: dict[str, Any]
    width: int
    context_layers: int
    vectors: bool


class Scores(NamedTuple):
    """What the network says of every split, each as (splits, phrases)."""

    splits: Tensor
    head_is_left: Tensor
    """The log odds that the span's head word lies in the split's left part."""
    wholes: Tensor | None = None
    """(splits, phrases, width): the phrase's vector by each of its topmost splits."""


class Steps(NamedTuple):
    """The parts of the network that are the same for phrases of any length, and so compile once."""

    read: Callable[[Inputs, Tensor, Tensor], tuple[Tensor, Tensor]]
    join: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]


class Network(nn.Module):
    """Builds each span's vector bottom-up, as in the inside pass of Drozdov et al. (2019).

    Every split composes its two parts. A span takes the mean of its splits' vectors, weighted by
    the softmax of their inside scores. A split's score comes from its parts, their composition,
    and three pairs of words: those beside the split, the parts' last words, and their first words.
    """

    temperature: Tensor

    def __init__(
        self,
        shape: Shape,
        space_dimensions: int,
        form_dimensions: int = 0,
        encoder: TunedEncoder | None = None,
    ) -> None:
        super().__init__()
        self.shape, self.encoder, width = shape, encoder, shape.width
        self.composition = make_composition(shape.composition, width)
        self.spelling = SpellingLayer(2 * width, form_dimensions)
        self.from_space = nn.Linear(WORD_MEASURES + space_dimensions * shape.vectors, 2 * width)
        self.from_pairs = nn.Linear(PAIR_MEASURES, 3 * _PAIR_SIZE)
        if encoder:
            self.from_states = nn.Sequential(
                nn.LayerNorm(encoder.state_size), nn.Linear(encoder.state_size, 2 * width)
            )
            self.from_attention = nn.Linear(2 * encoder.head_count, 3 * _PAIR_SIZE)
        self.context = nn.ModuleList(ContextLayer(width) for _ in range(shape.context_layers))
        self.to_word = nn.Linear(2 * width, width)
        self.dropout = 0.0
        self._gain = width**0.5  # layers are initialised for values near one, not for unit vectors
        hidden, outputs = nn.Linear(3 * (width + _PAIR_SIZE), width), nn.Linear(width, 2)
        self.scorer = nn.Sequential(hidden, nn.ReLU(), outputs)
        # Labels may say nothing of heads. These stay on the right until some label moves them.
        outputs.weight.data[1], outputs.bias.data[1] = 0, -1
        self.register_buffer("temperature", torch.ones(()))

    def learnt_state(self) -> dict[str, Tensor]:
        """Return every weight and buffer but those that an encoder came with."""
        state = self.state_dict(keep_vars=True)
        tuned = self.encoder.tuned_weights() if self.encoder else {}
        own = {name: value for name, value in state.items() if not name.startswith("encoder.")}
        return own | {f"encoder.model.{name}": weights for name, weights in tuned.items()}

    def finish_training(self) -> "Network":
        """Make the network ready to predict."""
        self.spelling.finish_tuning()
        if self.encoder:
            self.encoder.finish_tuning()
        return self.eval().requires_grad_(False)

    def compiled_steps(self) -> Steps:
        """Return steps for `forward` whose graphs serve batches of every size and length."""
        return Steps(
            torch.compile(self._read, dynamic=True), torch.compile(self._join, dynamic=True)
        )

    def forward(
        self,
        inputs: Inputs,
        space_table: Tensor,
        penalties: Tensor | None = None,
        steps: Steps | None = None,
    ) -> Scores:
        """Score the splits, before any temperature. `penalties` are added to their scores."""
        read, join = steps or (self._read, self._join)
        chart = chart_of(inputs.length, space_table.device)
        words, pairs = read(inputs, space_table, chart.pair_words)
        with full_precision(words.device):
            for layer in cast(list[ContextLayer], self.context):
                words = words + self._dropped(layer.read(words))
            against = chart.conjunction_penalties(inputs.is_conjunction.T)
            against = against if penalties is None else against + penalties
            return self._inside(chart, unit(self.to_word(words)), pairs, inputs, against, join)

    def _read(
        self, inputs: Inputs, space_table: Tensor, pair_words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return vectors (words, phrases, 2 × width) and (phrases, pairs, 3, size)."""
        forms, measures = inputs.forms, inputs.measures
        is_in_space = measures[..., :1]
        if self.training:
            is_kept = torch.rand_like(is_in_space) > _SHARE_OF_WORDS_HIDDEN
            forms, is_in_space = forms * is_kept[..., 0], is_in_space * is_kept
        if self.shape.vectors:
            # Roots even out the few large values of a sparse vector.
            vectors = nn.functional.embedding(inputs.space_rows, space_table).mul_(is_in_space)
            measures = torch.cat([measures, vectors * (vectors.abs() + 1e-20).rsqrt_()], 2)
        with full_precision(forms.device):
            words = self.spelling(inputs.buckets, forms, inputs.traits) + self.from_space(measures)
            pairs = self.from_pairs(inputs.pairs)
        if self.encoder and inputs.tokens:
            states, attention = self.encoder.words_and_pairs(
                inputs.tokens, inputs.length, pair_words
            )
            words, pairs = words + self.from_states(states), pairs + self.from_attention(attention)
        pairs = nn.functional.gelu(pairs).unflatten(2, (3, _PAIR_SIZE)) / self._gain
        return self._dropped(nn.functional.gelu(words).transpose(0, 1)), pairs

    def _dropped(self, values: Tensor) -> Tensor:
        return nn.functional.dropout(values, self.dropout) if self.training else values

    def _inside(
        self,
        chart: Chart,
        vectors: Tensor,
        pairs: Tensor,
        inputs: Inputs,
        penalties: Tensor,
        join: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]],
    ) -> Scores:
        if chart.length == 1:
            return Scores(penalties, penalties, vectors)
        # A pair has a vector for each of the three roles that it can have in a split.
        roles = pairs.flatten(1, 2).index_select(1, chart.split_pairs)
        pairs = roles.view(len(inputs), len(chart.splits), -1).transpose(0, 1).flatten(0, 1)
        count, width = len(inputs), self.shape.width
        level_pairs = pairs.split([size * count for size in chart.level_sizes])
        inside, outputs = vectors.new_zeros(vectors.shape[:2]), []
        for level, own_pairs in zip(chart.levels, level_pairs, strict=True):
            parts = vectors.index_select(0, level.parts.view(-1)).view(2, -1, width)
            composed, scores = join(parts, self._words_of_parts(level, inputs, parts), own_pairs)
            composed, scores = composed.view(-1, count, width), scores.view(-1, count, 2)
            outputs.append(scores)
            if level.width == chart.length:
                break
            totals = scores[..., 0] + penalties[level.splits]
            if level.width > 2:  # a span of two words has only one split
                totals = level.by_span(totals + inside[level.parts].sum(0))
                composed = unit((totals.softmax(1)[..., None] * level.by_span(composed)).sum(1))
                totals = totals.logsumexp(1)
            vectors, inside = torch.cat([vectors, composed]), torch.cat([inside, totals])
        splits, head_is_left = torch.cat(outputs).unbind(2)
        return Scores(splits + penalties, head_is_left, composed)

    def _words_of_parts(self, level: Level, inputs: Inputs, parts: Tensor) -> Tensor:
        if not self.composition.reads_words:
            return inputs.ids.new_empty((2, parts.shape[1], 0))
        rows = nn.functional.pad(inputs.space_rows, (0, 1), value=NO_WORD)
        return rows[:, level.words].permute(1, 2, 0, 3).flatten(1, 2)

    def _join(self, parts: Tensor, words: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """Compose the two parts of some splits, and give each split its two scores."""
        left, right = map(Constituent, parts.unbind(), words.unbind())
        composed = unit(self.composition(left, right))
        hidden, _, output = cast(list[nn.Linear], self.scorer)
        evidence = torch.cat([left.vectors, right.vectors, composed, pairs], 1)
        judged = hidden.bias.addmm(evidence, hidden.weight.T, alpha=self._gain).relu_()
        return composed, output(judged)
