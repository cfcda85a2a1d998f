"""Making a registered composition model ready to be trained end to end."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from npbracket.common.options import check_options
from npbracket.composition.base import Composition, Constituent, Examples, model_class
from npbracket.errors import NpbracketError


def make_composition(spec: Mapping[str, Any], width: int) -> Composition:
    """Return a new model, or refuse one that cannot be trained end to end."""
    options = dict(spec)
    name = options.pop("name")
    if name == "hybrid":
        raise _cannot_serve(name, "it chooses between two models by the modifier's tag")
    model = model_class(name)
    if not model.learns_end_to_end:
        raise _cannot_serve(name, "its parameters are tied to the space's own vectors")
    check_options(name, model, options, skipped=1)
    try:
        return model(width, **options)
    except (RuntimeError, TypeError, ValueError) as error:
        raise _cannot_serve(name, f"it cannot be made with {options}: {error}") from error


def prepare_composition(name: str, model: Composition, pairs: Tensor, word_count: int) -> None:
    """Size the parameters of particular words, and check that the model can compose phrases.

    `pairs` holds the rows in the space of the neighbouring words in the training phrases.
    """
    blank = torch.zeros(model.dimensions, device=pairs.device).expand(len(pairs), -1)
    left, right = (Constituent(blank, pairs[:, [side]]) for side in (0, 1))
    trial = torch.ones(2, model.dimensions, device=pairs.device, requires_grad=True)
    phrases = Constituent(trial / model.dimensions**0.5, pairs[:1].expand(2, -1))
    try:
        model.prepare(Examples(left, right, blank), word_count)
        composed = model(phrases, phrases)
    except (IndexError, RuntimeError, TypeError, ValueError) as error:
        raise _cannot_serve(name, f"it fails on two phrases: {error}") from error
    if composed.shape != trial.shape:
        raise _cannot_serve(name, "it does not give one vector of its inputs' size for each pair")
    if not composed.requires_grad:
        raise _cannot_serve(name, "no gradient passes through it")


def _cannot_serve(name: str, reason: str) -> NpbracketError:
    return NpbracketError(
        f"The composition model {name} cannot serve a recursive model, as {reason}. "
        "Choose another, such as composition=gated."
    )
