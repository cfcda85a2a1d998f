"""Training a network on examples, and calibrating its probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.bracketing.charts import splits_of
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.examples import Batch, Examples
from npbracket.bracketing.recursive.inputs import Reader
from npbracket.bracketing.recursive.network import Network, Scores, Steps
from npbracket.bracketing.recursive.predicting import batch_positions, predict_scores
from npbracket.common.epochs import Curve, Schedule, Training
from npbracket.common.precision import full_precision
from npbracket.language.phrase import Phrase

SERIES = "recursive"

_WARM_UP = 0.05  # of the training
_VALIDATION_TEMPERATURES = (1, 1.25, 1.6, 2)
_TEMPERATURES = np.geomspace(0.5, 16, 41)
_FEWEST_TO_CALIBRATE = 40  # with fewer, the choice would be noise


def warm_up_and_fall(share_done: float) -> float:
    """Return the share of the peak learning rate, which rises quickly and falls to zero."""
    return min(share_done / _WARM_UP, (1 - share_done) / (1 - _WARM_UP))


class NetworkTraining(Training[Batch]):
    """Trains with AdamW. An encoder's weights have a learning rate of their own."""

    largest_gradient = 2

    def __init__(
        self,
        network: Network,
        space_table: Tensor,
        examples: Sequence[Examples],
        validation: Examples,
        schedule: Schedule,
        encoder_rate: float,
        readout: nn.Module | None = None,
        steps: Steps | None = None,
    ) -> None:
        model = nn.ModuleList([network, readout or nn.Identity()])
        of_encoder = [*network.encoder.tuned_weights().values()] if network.encoder else []
        tuned = {*map(id, of_encoder)}
        own = [w for w in model.parameters() if w.requires_grad and id(w) not in tuned]
        groups: list[dict[str, Any]] = [{"params": own}, {"params": of_encoder, "lr": encoder_rate}]
        optimiser = torch.optim.AdamW(
            groups,
            schedule.learning_rate,
            betas=(0.9, 0.98),
            weight_decay=0.05,
            fused=not space_table.is_meta,
        )
        super().__init__(model, optimiser, schedule)
        self._network, self._space_table, self._steps = network, space_table, steps
        self._examples, self._validation = examples, validation

    def batches(self) -> Sequence[Batch]:
        random, size = (
            np.random.default_rng(int(torch.randint(1 << 31, ()))),
            self.schedule.batch_size,
        )
        batches = [batch for examples in self._examples for batch in examples.draw(size, random)]
        return [batches[number] for number in random.permutation(len(batches))]

    def loss(self, batch: Batch) -> Tensor:
        scores = self._network(batch.inputs, self._space_table, steps=self._steps)
        with full_precision(self.device):
            return batch.targets.loss(scores, batch.chart).sum()

    def validation_loss(self) -> float:
        """Return the loss at its best temperature, so that overconfidence stops no training."""
        totals, count = torch.zeros(len(_VALIDATION_TEMPERATURES), device=self.device), 0
        for batch in self._validation.draw(8 * self.schedule.batch_size, np.random.default_rng(0)):
            splits, heads, _ = predict_scores(self._network, self._space_table, batch.inputs)
            cooled = (Scores(splits / value, heads / value) for value in _VALIDATION_TEMPERATURES)
            totals += torch.stack([batch.targets.loss(own, batch.chart).sum() for own in cooled])
            count += len(batch)
        return totals.min().item() / count

    def rate_factor(self, curve: Curve, share_done: float) -> float:
        return warm_up_and_fall(share_done)


def calibrate(
    network: Network, reader: Reader, space_table: Tensor, phrases: Sequence[Phrase]
) -> None:
    """Set the network's temperature by the log loss of its best trees on held-out phrases.

    A temperature changes no tree's rank.
    """
    if len(phrases) < _FEWEST_TO_CALIBRATE:
        return
    losses, device = np.zeros(len(_TEMPERATURES)), space_table.device
    for positions in batch_positions([phrase.words for phrase in phrases], network, device):
        own = [phrases[position] for position in positions]
        inputs = reader.read([p.words for p in own], [p.sentence for p in own])
        chart, scores = (
            chart_of(inputs.length, device),
            predict_scores(network, space_table, inputs),
        )
        codes, chances = chart.best(torch.cat([scores.splits / t for t in _TEMPERATURES], 1), 1)
        is_right = []
        for phrase, code in zip(own, codes[: len(own), 0].tolist(), strict=True):
            spans = {(start, end) for start, _, end in splits_of(code, inputs.length)}
            is_right.append(phrase.spans <= spans and not phrase.hedges & spans)
        stated = chances.view(len(_TEMPERATURES), -1).cpu().numpy()
        losses -= np.log(np.where(is_right, stated, 1 - stated).clip(1e-3)).sum(1)
    network.temperature.fill_(_TEMPERATURES[losses.argmin()])
