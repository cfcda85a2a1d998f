"""Fitting a composer to a space's observed phrases, some of which are always held out."""

import inspect
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from npbracket.composition.base import Constituent, Examples
from npbracket.composition.composer import ADJECTIVE_NOUN, BOTH, Composer, Spec, resolve_spec
from npbracket.composition.memory import PeakMemory
from npbracket.composition.minibatch import TrainingSettings, fit_minibatch
from npbracket.errors import NpbracketError
from npbracket.space.space import Space
from npbracket.storage.artifacts import read_artifact, write_artifact
from npbracket.storage.cache import Cache, fingerprint
from npbracket.tensors import module_arrays, restore_module, seeded, unit

log = logging.getLogger(__name__)

_HELD_OUT_PHRASES = 0.08
_HELD_OUT_MODIFIERS = 0.03
_FEWEST_EXAMPLES = 2


@dataclass(frozen=True)
class PhraseSplit:
    """Positions in `Space.phrases`. They depend on no seed, so all models face the same test."""

    training: Tensor
    held_out: Tensor
    new_modifiers: Tensor
    """Phrases whose modifier modifies nothing in `training`."""


def split_phrases(space: Space) -> PhraseSplit:
    random, modifiers = np.random.default_rng(0), space.phrases[:, 0].cpu().numpy()
    is_held = random.random(len(modifiers)) < _HELD_OUT_PHRASES
    is_held |= (random.random(len(space.keys)) < _HELD_OUT_MODIFIERS)[modifiers]
    is_new = ~np.isin(modifiers, modifiers[~is_held])
    parts = (~is_held, is_held & ~is_new, is_new)
    return PhraseSplit(*(torch.as_tensor(np.flatnonzero(p), device=space.device) for p in parts))


def observed_examples(space: Space, positions: Tensor) -> Examples:
    left, right = (Constituent.of_words(space.table, rows) for rows in space.phrases[positions].T)
    return Examples(left, right, unit(space.phrase_vectors[positions]))


def check_fittable(composer: Composer, settings: TrainingSettings) -> None:
    for model in composer.models.values():
        if settings.method == "exact" and [*model.parameters()] and not model.has_exact_fit:
            raise NpbracketError(
                f"{type(model).__name__} has no exact fit. Use training.method=auto or minibatch."
            )


def fit_composer(
    space: Space, spec: Spec, settings: TrainingSettings, cache: Cache, seed: int = 0
) -> tuple[Composer, dict[str, Any]]:
    """The cached composer, and a report of what fitting it cost."""
    with seeded(seed, space.device):
        composer = Composer(spec, space.dimensions).to(space.device).eval()
    check_fittable(composer, settings)

    def build(folder: Path) -> None:
        log.info("Fitting %s to %d observed phrases.", spec["name"], len(space.phrases))
        report = _fit(composer, space, settings, seed, folder)
        write_artifact(folder, "composer", report, module_arrays(composer))
        for checkpoint in folder.glob("*.checkpoint"):
            checkpoint.unlink()

    key = fingerprint(space.fingerprint, dict(spec), _source_code(spec), settings, seed)
    with read_artifact(cache.stage("composition", key, build), "composer") as (report, arrays):
        restore_module(composer, arrays)
    return composer.requires_grad_(False), report


def _source_code(spec: Spec) -> list[str]:
    """Part of the cache key, so that editing a model refits it."""
    try:
        return [
            inspect.getsource(inspect.getmodule(model) or model)
            for model, _ in resolve_spec(spec).values()
        ]
    except (OSError, TypeError):  # defined in a notebook: never reuse its fit
        return [str(time.time_ns())]


def _fit(
    composer: Composer, space: Space, settings: TrainingSettings, seed: int, folder: Path
) -> dict[str, Any]:
    training = split_phrases(space).training
    is_adjective = space.is_adjective[space.phrases[training, 0]]
    curves, started = {}, time.perf_counter()
    with PeakMemory(space.device) as memory:
        for kind, model in composer.models.items():
            if not [*model.parameters()]:
                continue
            own = training if kind == BOTH else training[is_adjective == (kind == ADJECTIVE_NOUN)]
            if len(own) < _FEWEST_EXAMPLES:
                raise NpbracketError(
                    f"The space has {len(own)} observed {kind.replace(BOTH, 'modifier')}-noun "
                    "phrases to learn from. Use a larger corpus, a lower space.min_phrase_count, "
                    "phrase vectors in vectors.phrases, or composition=add, which needs none."
                )
            examples = observed_examples(space, own)
            if model.has_exact_fit and settings.method != "minibatch":
                model.prepare(examples, len(space.table))
                model.fit_exact(examples)
            else:
                checkpoint = folder / f"{kind}.checkpoint"
                curves[kind] = fit_minibatch(
                    model, examples, len(space.table), settings, seed, checkpoint
                )
    return {
        "method": "minibatch" if curves else "exact",
        "parameters": sum(parameter.numel() for parameter in composer.parameters()),
        "seconds": time.perf_counter() - started,
        "memory_mb": memory.megabytes,
        "curves": curves,
    }
