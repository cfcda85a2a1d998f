"""Training phrases, grouped by length and drawn in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from npbracket.bracketing.recursive.chart import Chart, chart_of
from npbracket.bracketing.recursive.inputs import Inputs, Reader, Words
from npbracket.bracketing.recursive.targets import GoldTargets, ObservedTargets, Targets
from npbracket.common.tensors import unit
from npbracket.composition.fitting import split_phrases
from npbracket.errors import NpbracketError
from npbracket.language.english import ARTICLES, CONJUNCTIONS, PREPOSITIONS
from npbracket.language.phrase import Phrase, by_length
from npbracket.language.tagger import is_term, lemma_of
from npbracket.space.space import Space

_SHARE_WITHOUT_SENTENCES = 0.65  # as users often give the phrase alone
_SPLITS_A_PHRASE = 300  # a batch of longer phrases is smaller, so that it takes no more memory
_SMALL_IN_TITLES = {*ARTICLES, *CONJUNCTIONS, *PREPOSITIONS}


@dataclass(frozen=True)
class Batch:
    """Phrases of one length, with their targets."""

    inputs: Inputs
    targets: Targets

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def chart(self) -> Chart:
        return chart_of(self.inputs.length, self.inputs.ids.device)


@dataclass(frozen=True)
class Examples:
    """Phrases to learn from. Each may come in several typings, of which an epoch shows one."""

    groups: Sequence[tuple[np.ndarray, Batch]]
    """The numbers of some phrases of one length, and their inputs in one typing after another."""
    sizes: Sequence[int]
    """How many phrases each source has. They are numbered source by source."""
    per_epoch: Sequence[int]
    typing_shares: Sequence[float] = (1,)

    def draw(self, batch_size: int, random: np.random.Generator) -> Iterator[Batch]:
        """Yield one epoch's batches. Like phrases go together, so that little is padding."""
        samples = zip(self.sizes, self.per_epoch, strict=True)
        is_drawn = np.concatenate([random.permutation(size) < most for size, most in samples])
        for numbers, group in self.groups:
            drawn = random.permutation(np.flatnonzero(is_drawn[numbers]))
            if not len(drawn):
                continue
            typings = random.choice(len(self.typing_shares), len(drawn), p=self.typing_shares)
            rows = typings * len(numbers) + drawn
            if tokens := group.inputs.tokens:
                rows = rows[(tokens.counts[rows] + random.normal(0, 0.7, len(rows))).argsort()]
            size = batch_size * min(1, _SPLITS_A_PHRASE / max(1, len(group.chart.splits)))
            count = min(len(rows), int(np.ceil(len(rows) / size)))
            index = torch.as_tensor(rows, device=group.inputs.ids.device)
            for own, part in zip(
                np.array_split(rows, count), index.tensor_split(count), strict=True
            ):
                yield Batch(group.inputs.take(own, part), group.targets.take(part % len(numbers)))


def labelled_examples(
    sources: Sequence[Sequence[Phrase]],
    per_epoch: Sequence[int],
    reader: Reader,
    retyped_share: float | None = None,
) -> Examples:
    """Describe labelled phrases. Without `retyped_share`, each is shown only as it was given."""
    phrases, random = [phrase for source in sources for phrase in source], np.random.default_rng(0)
    words, alone = [phrase.words for phrase in phrases], [None] * len(phrases)
    sentences = [phrase.sentence for phrase in phrases]
    typings: list[tuple[Sequence[Words], Sequence[str | None], float]] = [(words, sentences, 1)]
    if retyped_share is not None:
        as_given = 1 - retyped_share
        without = as_given * _SHARE_WITHOUT_SENTENCES if reader.encoder and any(sentences) else 0
        typings = [(words, sentences, as_given - without), (words, alone, without)]
        if retyped_share:
            typings.append(
                ([*map(retyped, words, random.random(len(words)))], alone, retyped_share)
            )
        typings = [typing for typing in typings if typing[2]]
    groups = []
    for length, numbers in by_length(words).items():
        inputs = reader.read(
            [own[n] for own, _, _ in typings for n in numbers],
            [own[n] for _, own, _ in typings for n in numbers],
        )
        targets = GoldTargets.of([phrases[n] for n in numbers], chart_of(length, inputs.ids.device))
        groups.append((np.array(numbers), Batch(inputs, targets)))
    return Examples(groups, [*map(len, sources)], per_epoch, [share for _, _, share in typings])


def retyped(words: Words, draw: float) -> Words:
    """Return the words as in a query, a title or the start of a sentence, by a draw from 0 to 1."""
    if draw < 0.6:
        return [word.lower() for word in words]
    if draw < 0.85:
        return [w if w in _SMALL_IN_TITLES else w[0].upper() + w[1:] for w in words]
    return [words[0][0].upper() + words[0][1:], *words[1:]]


def observed_examples(
    space: Space, reader: Reader, readout: nn.Linear, weight: float, per_epoch: int
) -> Examples:
    """Describe the observed phrases that a composition model would be fitted to."""
    positions = split_phrases(space).training
    if not len(positions):
        raise NpbracketError(
            "recursive.regression_weight needs observed phrases, and this space has none. A saved "
            "model's space keeps none: use the bundled model, or train without init."
        )
    words = [lemma_of(key) if is_term(key) else key for key in space.keys]
    phrases = [(words[left], words[right]) for left, right in space.phrases[positions].tolist()]
    targets = ObservedTargets(unit(space.phrase_vectors[positions]), readout, weight)
    group = np.arange(len(phrases)), Batch(reader.read(phrases), targets)
    return Examples([group], [len(phrases)], [per_epoch])
