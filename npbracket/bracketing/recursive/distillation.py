"""Passing what a slow teacher knows to a small network, through phrases mined from a corpus."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from npbracket.bracketing.recursive.chart import chart_of
from npbracket.bracketing.recursive.encoder import WordEncoder
from npbracket.bracketing.recursive.examples import Batch, Source
from npbracket.bracketing.recursive.inputs import Words, describe
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.predicting import predict_scores
from npbracket.bracketing.recursive.targets import TeacherTargets
from npbracket.bracketing.recursive.trainer import digest
from npbracket.common.cache import Cache, fingerprint
from npbracket.common.progress import progress
from npbracket.corpus.mining import MinedPhrase
from npbracket.language.phrase import by_length
from npbracket.language.tagger import lemmas
from npbracket.space.space import Space

_LEAST_LIKE_A_NOUN_PHRASE = 0.8
_WEIGHT_OF_THE_SURE = 0.04  # beside a doubt of up to one, as a draft is also sure when it is wrong
_LOWER_CASED_SHARE, _CAPITALISED_SHARE = 0.1, 0.06
_LABELLED_AT_ONCE = 8192
_FORMS_AT_ONCE = 256


@torch.no_grad()
def form_vectors(encoder: WordEncoder, forms: Sequence[str], dimensions: int) -> Tensor:
    """Return the whitened principal components of the encoder's state for each form alone."""
    order = np.argsort([len(encoder.tokeniser.tokenize(f" {form}")) for form in forms])
    batches = np.split(order, range(_FORMS_AT_ONCE, len(order), _FORMS_AT_ONCE))
    states = torch.cat(
        [
            encoder.eval()([[forms[n]] for n in batch], [None] * len(batch))[0][:, 0]
            for batch in progress(batches, "Encoding word forms")
        ]
    )[order.argsort()]
    states = (states - states.mean(0)) / states.std(0).clamp(min=1e-6)
    variances, axes = torch.linalg.eigh(states.T.cov())
    whitened = states @ (axes * variances.clamp(min=1e-6).rsqrt()).flip(1)[:, :dimensions]
    return torch.nn.functional.pad(whitened, (0, dimensions - whitened.shape[1]))


def choose_for_labelling(
    candidates: Mapping[str, Sequence[MinedPhrase]],
    wanted: Mapping[str, int],
    draft: RecursiveModel,
    excluded: Iterable[Words],
    seed: int = 0,
) -> list[MinedPhrase]:
    """Draw the `wanted` number of each kind, with a bias to those on which `draft` is in doubt.

    No phrase that is drawn has the lemmas of an excluded one, or of another that is drawn.
    """
    random, taken = np.random.default_rng(seed), set(map(lemmas, excluded))
    chosen: list[MinedPhrase] = []
    for kind, count in progress(wanted.items(), "Choosing phrases to label"):
        fresh = list(_without_repeats(candidates[kind], taken))
        chances = draft.noun_phrase_probabilities(" ".join(phrase.words) for phrase in fresh)
        fresh = [fresh[n] for n in np.flatnonzero(chances >= _LEAST_LIKE_A_NOUN_PHRASE)]
        answers = draft.bracket([" ".join(phrase.words) for phrase in fresh])
        weights = _WEIGHT_OF_THE_SURE + np.array([1 - (a.probability or 0) for a in answers])
        order = np.argsort(random.exponential(size=len(fresh)) / weights)
        chosen += [fresh[n] for n in order[:count]]
    return chosen


def _without_repeats(
    phrases: Iterable[MinedPhrase], taken: set[tuple[str, ...]]
) -> Iterator[MinedPhrase]:
    for phrase in phrases:
        if (key := lemmas(phrase.words)) not in taken:
            taken.add(key)
            yield phrase


def label_phrases(
    teacher: Network, space: Space, phrases: Sequence[Words], cache: Cache
) -> dict[int, TeacherTargets]:
    """Return the teacher's targets for the phrases of each length, in their order.

    Labels are cached in parts, so that a killed job goes on where it stopped.
    """
    weights = digest(space.fingerprint, teacher.state_dict().values())
    parts = [
        [phrases[n] for n in own[start : start + _LABELLED_AT_ONCE]]
        for own in by_length(phrases).values()
        for start in range(0, len(own), _LABELLED_AT_ONCE)
    ]
    labelled: dict[int, list[dict[str, Tensor]]] = {}
    for own in progress(parts, "Labelling mined phrases"):
        # No code is in the key, as a saved model must give the same answers in every release.
        folder = cache.stage(
            "labels", fingerprint(weights, own), partial(_label, teacher, space, own)
        )
        labelled.setdefault(len(own[0]), []).append(load_file(folder / "labels", str(space.device)))
    return {
        length: TeacherTargets(**{name: torch.cat([part[name] for part in own]) for name in own[0]})
        for length, own in labelled.items()
    }


def _label(teacher: Network, space: Space, phrases: Sequence[Words], folder: Path) -> None:
    scores = predict_scores(teacher, space, describe(space, teacher.spelling, phrases))
    marginals = chart_of(len(phrases[0]), space.device).marginals(scores.splits)
    tensors = {"marginals": marginals, "head_is_left": scores.head_is_left.sigmoid()}
    save_file({name: own.T.contiguous() for name, own in tensors.items()}, folder / "labels")


def taught_source(
    student: Network,
    space: Space,
    phrases: Collection[Words],
    targets: Mapping[int, TeacherTargets],
    seed: int = 0,
) -> Source:
    """Describe labelled phrases for the student, some of them in another letter case.

    People type names without capitals, and start a sentence with one. The teacher saw neither.
    """
    draws = np.random.default_rng(seed).random(len(phrases))
    typed = [_retyped(words, draw) for words, draw in zip(phrases, draws, strict=True)]
    groups = [
        Batch(describe(space, student.spelling, [typed[n] for n in positions]), targets[length])
        for length, positions in by_length(typed).items()
    ]
    return Source(groups, per_epoch=len(typed))


def _retyped(words: Words, draw: float) -> Words:
    if draw < _LOWER_CASED_SHARE:
        return [word.lower() for word in words]
    if draw > 1 - _CAPITALISED_SHARE:
        return [words[0][0].upper() + words[0][1:], *words[1:]]
    return words
