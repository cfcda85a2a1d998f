"""Passing what slow teachers know to a small network, through phrases that they label."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.encoder import TunedEncoder
from npbracket.bracketing.recursive.examples import Batch, Examples, retyped
from npbracket.bracketing.recursive.inputs import Inputs, PairCounts, Reader, Words
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.predicting import batch_positions, predict_scores
from npbracket.bracketing.recursive.targets import TeacherTargets
from npbracket.common.precision import mixed_precision
from npbracket.common.progress import progress
from npbracket.language.phrase import by_length

Labelled = dict[int, TeacherTargets]
"""The targets of the phrases of each length, in their order."""

_FORMS_AT_ONCE = 1024
_CANDIDATES, _LEAST_LIKE_A_NOUN_PHRASE = 4, 0.5
_WEIGHT_OF_THE_SURE = 0.04  # beside a doubt of up to one, as a model is also sure when it is wrong


@torch.no_grad()
def form_vectors(encoder: TunedEncoder, forms: Sequence[str], dimensions: int) -> Tensor:
    """Return the whitened principal components of the encoder's state for each form alone."""
    tokens = encoder.read([[form] for form in forms], [None] * len(forms))
    order, device, parts = tokens.counts.argsort(), tokens.ids.device, []
    for batch in progress(
        np.split(order, range(_FORMS_AT_ONCE, len(order), _FORMS_AT_ONCE)), "Encoding word forms"
    ):
        with mixed_precision(device):
            parts.append(encoder(tokens.take(batch, torch.as_tensor(batch, device=device)), 1)[0])
    states = torch.cat(parts)[torch.as_tensor(order.argsort(), device=device), 0]
    states = (states - states.mean(0)) / states.std(0).clamp(min=1e-6)
    variances, axes = torch.linalg.eigh(states.T.cov())
    whitened = states @ (axes * variances.clamp(min=1e-6).rsqrt()).flip(1)[:, :dimensions]
    return torch.nn.functional.pad(whitened, (0, dimensions - whitened.shape[1]))


def doubted(model: Bracketer, phrases: Sequence[Words], share: float, seed: int) -> list[Words]:
    """Draw a share of the phrases, with a bias to noun phrases on which the model is in doubt."""
    random, count = np.random.default_rng(seed), round(share * len(phrases))
    candidates = [phrases[n] for n in random.permutation(len(phrases))[: _CANDIDATES * count]]
    chances = model.noun_phrase_probabilities(map(" ".join, candidates))
    candidates = [*compress(candidates, chances > _LEAST_LIKE_A_NOUN_PHRASE)]
    answers = model.bracket(map(" ".join, candidates), noun_phrases=True)
    weights = _WEIGHT_OF_THE_SURE + np.array([1 - (answer.probability or 0) for answer in answers])
    order = np.argsort(random.exponential(size=len(candidates)) / weights)
    return [candidates[n] for n in order[:count]]


def label(
    teachers: Sequence[RecursiveModel], phrases: Sequence[Words], counts: PairCounts | None = None
) -> Labelled:
    """Return the mean of the teachers' distributions over each phrase's trees and heads."""
    parts, device = defaultdict(list), teachers[0].space.device
    for positions in batch_positions(phrases, teachers[0].network, device):
        own = [phrases[position] for position in positions]
        chart, opinions = chart_of(len(own[0]), device), []
        for teacher in teachers:
            inputs = teacher.reader.read(own, counts=counts)
            splits, heads, _ = predict_scores(teacher.network, teacher.space.table, inputs)
            marginals = chart.marginals(splits / teacher.network.temperature)
            opinions.append(torch.stack([marginals.T, heads.sigmoid().T]))
        parts[chart.length].append(torch.stack(opinions).mean(0))
    return {length: TeacherTargets(*torch.cat(own, 1)) for length, own in parts.items()}


def taught_examples(
    lessons: Iterable[tuple[Sequence[Words], PairCounts | None, Labelled]],
    reader: Reader,
    retyped_share: float,
    seed: int,
) -> Examples:
    """Describe labelled phrases for the student, some of them in another letter case."""
    random, inputs, targets = np.random.default_rng(seed), defaultdict(list), defaultdict(list)
    for phrases, counts, labelled in lessons:
        draws = random.random(len(phrases)).tolist()
        typed = [
            retyped(words, draw / retyped_share) if draw < retyped_share else words
            for words, draw in zip(phrases, draws, strict=True)
        ]
        for length, positions in by_length(typed).items():
            inputs[length].append(reader.read([typed[n] for n in positions], counts=counts))
            targets[length].append(labelled[length])
    groups, total = [], 0
    for length in sorted(inputs):
        batch = Batch(Inputs.joined(inputs.pop(length)), _joined_targets(targets[length]))
        groups.append((np.arange(total, total := total + len(batch)), batch))
    return Examples(groups, [total], [total])


def _joined_targets(parts: Sequence[TeacherTargets]) -> TeacherTargets:
    return TeacherTargets(
        torch.cat([part.marginals for part in parts]),
        torch.cat([part.head_is_left for part in parts]),
    )
