"""Fitting a composer to a space's observed phrases, some of which are always held out."""

import logging
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import Cache
from npbracket.common.epochs import track_curve
from npbracket.common.memory import PeakMemory
from npbracket.common.sources import is_built_in
from npbracket.common.stages import learnt_stage
from npbracket.common.tensors import module_arrays, restore_module, seeded, unit
from npbracket.composition.base import Composition, Constituent, Examples
from npbracket.composition.composer import ADJECTIVE_NOUN, BOTH, Composer, Spec
from npbracket.composition.losses import Cosine
from npbracket.composition.minibatch import TrainingSettings, fit_minibatch, hold_out, mean_loss
from npbracket.errors import NpbracketError
from npbracket.space.space import Space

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
    """Hold out about a tenth of the observed phrases, with all those of a few modifiers."""
    random, modifiers = np.random.default_rng(0), space.phrases[:, 0].cpu().numpy()
    is_held = random.random(len(modifiers)) < _HELD_OUT_PHRASES
    is_held |= (random.random(len(space.keys)) < _HELD_OUT_MODIFIERS)[modifiers]
    is_new = ~np.isin(modifiers, modifiers[~is_held])
    parts = (~is_held, is_held & ~is_new, is_new)
    return PhraseSplit(*(torch.as_tensor(np.flatnonzero(p), device=space.device) for p in parts))


def observed_examples(space: Space, positions: Tensor) -> Examples:
    """Return the observed phrases at the given positions in `Space.phrases`."""
    left, right = (Constituent.of_words(space.table, rows) for rows in space.phrases[positions].T)
    return Examples(left, right, unit(space.phrase_vectors[positions]))


def check_fittable(composer: Composer, settings: TrainingSettings) -> None:
    """Refuse training settings that the composer's models cannot follow."""
    for model in composer.models.values():
        settings.loss_for(model)
        if settings.method != "exact" or not [*model.parameters()]:
            continue
        if not model.has_exact_fit:
            raise NpbracketError(
                f"{type(model).__name__} has no exact fit. Use training.method=auto or minibatch."
            )
        if settings.loss not in (None, "squared"):
            raise NpbracketError(
                f"An exact fit minimises the squared loss, not {settings.loss}. "
                "Use training.method=auto or minibatch."
            )


def fit_composer(
    space: Space,
    spec: Spec | Composition,
    settings: TrainingSettings,
    cache: Cache,
    seed: int = 0,
    validate: bool = False,
) -> tuple[Composer, dict[str, Any]]:
    """Return the fitted composer, and a report of what fitting it cost.

    A model given by its spec is cached. With `validate`, even an exact fit leaves out the
    validation phrases, and the report has their `validation_loss` and `validation_cosine`.
    """
    with seeded(seed, space.device):
        composer = Composer(spec, space.dimensions).to(space.device).eval()
    check_fittable(composer, settings)
    if problem := unused_settings(composer, settings):
        log.warning(problem)  # a grid of models may share its settings
    is_fitted = False

    def build(folder: Path) -> None:
        nonlocal is_fitted
        report, is_fitted = _fit(composer, space, settings, seed, validate, folder), True
        write_artifact(folder, "composer", report, module_arrays(composer))
        for checkpoint in folder.glob("*.checkpoint"):
            checkpoint.unlink()

    models = composer.models.values()
    code = [_fit, Composer, TrainingSettings, *map(type, models)]
    code += [type(settings.loss_for(model)) for model in models]
    inputs = [space.vector_fingerprint, composer.spec, settings, seed, validate]
    # Anything may have been done to an instance since it was made, so it is never cached.
    kept_in, device = None if isinstance(spec, Composition) else cache, space.device.type
    stage = learnt_stage(kept_in, "composition", build, code=code, inputs=inputs, device=device)
    with stage as folder, read_artifact(folder, "composer") as (report, arrays):
        if not is_fitted:
            restore_module(composer, arrays)
            for kind, curve in report["curves"].items():
                track_curve(_series(composer, kind), curve)
    return composer.requires_grad_(False), report


def _is_exact(model: Composition, settings: TrainingSettings) -> bool:
    allows_exact = settings.method != "minibatch" and settings.loss in (None, "squared")
    return allows_exact and model.has_exact_fit


def unused_settings(composer: Composer, settings: TrainingSettings) -> str | None:
    """Say which of the training settings that were given play no part in fitting, if any."""
    name, defaults = composer.spec["name"], TrainingSettings()
    trained = [model for model in composer.models.values() if [*model.parameters()]]
    if not trained:
        if replace(settings, method="auto", deterministic=False) != defaults:
            return f"{name} has nothing to fit, so the settings under training do nothing."
    elif all(_is_exact(model, settings) for model in trained):
        of_minibatches = ("learning_rate", "batch_size", "epochs", "patience")
        if given := [n for n in of_minibatches if getattr(settings, n) != getattr(defaults, n)]:
            return (
                f"{name} is fitted exactly, which ignores training.{', training.'.join(given)}. "
                "Add training.method=minibatch."
            )
    elif "ridge" in composer.spec and is_built_in(type(trained[0])):
        return f"{name} is trained by minibatch, which ignores composition.ridge."
    return None


def _series(composer: Composer, kind: str) -> str:
    return composer.spec["name"] + ("" if kind == BOTH else f" {kind}-noun")


def _training_phrases(space: Space, limit: int | None, seed: int) -> Tensor:
    """Return the positions of the phrases to learn from. A larger sample holds a smaller one."""
    training = split_phrases(space).training
    if limit is None:
        return training
    if limit > len(training):
        log.warning("training.limit is %d, but there are only %d phrases.", limit, len(training))
    sample = np.sort(np.random.default_rng(seed).permutation(len(training))[:limit])
    return training[torch.as_tensor(sample, device=space.device)]


def _fit(
    composer: Composer,
    space: Space,
    settings: TrainingSettings,
    seed: int,
    validate: bool,
    folder: Path,
) -> dict[str, Any]:
    training = _training_phrases(space, settings.limit, seed)
    is_adjective = space.is_adjective[space.phrases[training, 0]]
    curves, validations, used, started = {}, [], 0, time.perf_counter()
    with PeakMemory(space.device) as memory:
        for kind, model in composer.models.items():
            has_weights = bool([*model.parameters()])
            if not (has_weights or validate):
                continue
            own = training if kind == BOTH else training[is_adjective == (kind == ADJECTIVE_NOUN)]
            _check_enough(len(own), kind, settings.limit)
            examples = learnt_from = observed_examples(space, own)
            is_exact, series = _is_exact(model, settings), _series(composer, kind)
            if validate or not is_exact:
                learnt_from, validation = hold_out(examples, settings.validation_share, seed)
                validations.append((model, validation))
            if not has_weights:
                continue
            log.info("Fitting %s to %d observed phrases.", series, len(learnt_from))
            used += len(learnt_from)
            if is_exact:
                model.prepare(learnt_from, len(space.table))
                model.fit_exact(learnt_from)
            else:
                checkpoint = folder / f"{kind}.checkpoint"
                curves[kind] = fit_minibatch(
                    model, examples, len(space.table), settings, seed, checkpoint, series
                )
    report = {
        "method": "minibatch" if curves else "exact",
        "phrases": used,
        "parameters": sum(parameter.numel() for parameter in composer.parameters()),
        "seconds": time.perf_counter() - started,
        "memory_mb": memory.megabytes,
        "curves": curves,
    }
    return report | (_validation_scores(validations, settings) if validate else {})


def _check_enough(count: int, kind: str, limit: int | None) -> None:
    if count < _FEWEST_EXAMPLES:
        raise NpbracketError(
            f"The space has {count} observed {kind.replace(BOTH, 'modifier')}-noun phrases to "
            f"learn from. Use {'a higher training.limit, ' if limit else ''}a larger corpus, a "
            "lower space.min_phrase_count, phrase vectors in vectors.phrases, or composition=add, "
            "which needs none."
        )


def _validation_scores(
    validations: list[tuple[Composition, Examples]], settings: TrainingSettings
) -> dict[str, float]:
    scores = [
        (mean_loss(model, held, settings.loss_for(model)), 1 - mean_loss(model, held, Cosine()))
        for model, held in validations
    ]
    loss, cosine = np.average(scores, axis=0, weights=[len(held) for _, held in validations])
    return {"validation_loss": float(loss), "validation_cosine": float(cosine)}
