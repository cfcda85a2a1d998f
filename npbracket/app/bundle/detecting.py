"""Training the detector of noun phrases, which every recursive model then takes a copy of."""

import string
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from npbracket.bracketing.recursive.detector import NounPhraseDetector
from npbracket.bracketing.recursive.examples import retyped
from npbracket.bracketing.recursive.fitting import warm_up_and_fall
from npbracket.bracketing.recursive.inputs import Reader, WordInputs
from npbracket.common.epochs import Curve, Training
from npbracket.common.precision import full_precision
from npbracket.composition.minibatch import TrainingSettings
from npbracket.language.phrase import by_length

Judged = Mapping[tuple[str, ...], bool]
"""Texts without their determiners, and whether each is a noun phrase."""

_RETYPED_SHARE, _HELD_OUT_SHARE = 0.4, 0.03
_ALPHABETS = (string.ascii_lowercase, "".join(map(chr, range(0x4E00, 0x5600))), "абвгдеиклмнопрст")


def junk(count: int, seed: int) -> Judged:
    """Return strings of random letters, of which no treebank has any."""
    random, made = np.random.default_rng(seed), {}
    for alphabet in random.choice(_ALPHABETS, count, p=[0.7, 0.15, 0.15]):
        lengths = random.integers(4, 18, random.choice([1, 1, 1, 2, 3]))
        made[tuple("".join(random.choice([*alphabet], length)) for length in lengths)] = False
    return made


class _Group:
    """Some texts of one length, and their verdicts."""

    def __init__(self, inputs: WordInputs, verdicts: Tensor) -> None:
        self.inputs, self.verdicts = inputs, verdicts

    def __len__(self) -> int:
        return len(self.verdicts)

    def shuffled_batches(self, size: int) -> list["_Group"]:
        order = torch.randperm(len(self), device=self.verdicts.device)
        ids, values = self.inputs.ids, self.inputs.values
        return [_Group(WordInputs(ids[n], values[n]), self.verdicts[n]) for n in order.split(size)]


class DetectorTraining(Training[_Group]):
    """Learns from the judged texts, and from copies of some in another letter case."""

    def __init__(
        self,
        detector: NounPhraseDetector,
        reader: Reader,
        items: Sequence[tuple[tuple[str, ...], bool]],
        settings: TrainingSettings,
    ) -> None:
        schedule = settings.schedule(epochs=6, batch_size=256, learning_rate=0.006)
        optimiser = torch.optim.AdamW(
            detector.parameters(), schedule.learning_rate, weight_decay=0.05, fused=True
        )
        super().__init__(detector, optimiser, schedule)
        random = np.random.default_rng(0)
        items = [items[n] for n in random.permutation(len(items))]
        held = max(1, round(_HELD_OUT_SHARE * len(items)))
        validation, training = items[:held], items[held:]
        training += [
            (tuple(retyped(words, random.random())), verdict)
            for words, verdict in training[: round(_RETYPED_SHARE * len(training))]
        ]
        self._training, self._validation = (
            self._groups(own, reader) for own in (training, validation)
        )

    def _groups(
        self, items: Sequence[tuple[tuple[str, ...], bool]], reader: Reader
    ) -> list[_Group]:
        groups = []
        for positions in by_length(words for words, _ in items).values():
            texts, verdicts = zip(*(items[n] for n in positions), strict=True)
            groups.append(
                _Group(reader.read_words(texts), torch.tensor(verdicts, device=self.device).float())
            )
        return groups

    def batches(self) -> Sequence[_Group]:
        batches = [
            b for group in self._training for b in group.shuffled_batches(self.schedule.batch_size)
        ]
        return [batches[number] for number in torch.randperm(len(batches)).tolist()]

    def loss(self, batch: _Group) -> Tensor:
        with full_precision(self.device):
            return binary_cross_entropy_with_logits(
                self.model(batch.inputs), batch.verdicts, reduction="sum"
            )

    @torch.no_grad()
    def validation_loss(self) -> float:
        return float(sum(map(self.loss, self._validation))) / sum(map(len, self._validation))

    def rate_factor(self, curve: Curve, share_done: float) -> float:
        return warm_up_and_fall(share_done)
