"""A composition model for adjective-noun phrases and another for noun-noun phrases."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from npbracket.common.artifacts import Arrays
from npbracket.common.options import check_options
from npbracket.common.tensors import chunks, unit
from npbracket.composition.base import MODELS, Composition, Constituent, model_class
from npbracket.errors import NpbracketError, check_choice

ADJECTIVE_NOUN, NOUN_NOUN, BOTH = "adjective", "noun", "both"
_HYBRID_KEYS = ("adjective", "noun", "adjective_options", "noun_options")

Spec = Mapping[str, Any]
"""A model's `name` and options; for `hybrid`, the names of an `adjective` and a `noun` model."""


def resolve_spec(spec: Spec) -> dict[str, tuple[type[Composition], dict[str, Any]]]:
    """Return the model's class and options for each type of phrase."""
    options = dict(spec)
    name = options.pop("name")
    if name == "hybrid":
        for key in options:
            check_choice("An option of hybrid", key, _HYBRID_KEYS)
        kinds = (ADJECTIVE_NOUN, NOUN_NOUN)
        chosen = {kind: (options[kind], options.get(f"{kind}_options", {})) for kind in kinds}
    elif model_class(name).one_for_both_types:
        chosen = {BOTH: (name, options)}
    else:
        chosen = dict.fromkeys((ADJECTIVE_NOUN, NOUN_NOUN), (name, options))
    for model_name, model_options in chosen.values():
        if not isinstance(model_name, str) or not isinstance(model_options, Mapping):
            raise NpbracketError("hybrid takes the names of two models, and options as key: value.")
        check_options(model_name, model_class(model_name), model_options, skipped=1)
    return {kind: (model_class(name), options) for kind, (name, options) in chosen.items()}


@dataclass(frozen=True)
class Composed(Constituent):
    """A batch of phrases that a composer made."""

    lengths: Tensor
    """The length of each vector before it was scaled to one."""


class Composer(nn.Module):
    """Composes each phrase with the model for its type: adjective-noun or noun-noun.

    It is made from a spec, or from an instance of a model, which is copied and never changed.
    """

    def __init__(self, spec: Spec | Composition, dimensions: int) -> None:
        super().__init__()
        self.dimensions = dimensions
        self._origin = [deepcopy(spec)]  # in a list, or torch would count an instance's weights
        if isinstance(spec, Composition):
            self.spec, self.models = spec_of(spec), _copies(spec, dimensions)
        else:
            self.spec, self.models = dict(spec), _instances(spec, dimensions)
        for kind, model in self.models.items():
            self.add_module(kind, model)

    @property
    def origin(self) -> Spec | Composition:
        """The spec or instance that this was made from, from which it can be fitted afresh."""
        return self._origin[0]

    def forward(self, left: Constituent, right: Constituent, is_adjective: Tensor) -> Composed:
        """Compose unit vectors. `is_adjective` says which of the modifiers are adjectives."""
        # Running both models on every row costs less than a device sync to split the rows.
        parts = chunks(len(is_adjective), 4 * self.dimensions, is_adjective.device)
        outputs = [
            torch.cat([model(left[part], right[part]) for part in parts])
            for model in self.models.values()
        ]
        vectors = torch.where(is_adjective[:, None], outputs[0], outputs[-1])
        return Composed(unit(vectors), torch.cat([left.words, right.words], 1), vectors.norm(dim=1))

    def falls_back(self, left: Constituent, is_adjective: Tensor) -> Tensor:
        """Return which modifiers had too few phrases to get parameters of their own."""
        outputs = [model.falls_back(left) for model in self.models.values()]
        return torch.where(is_adjective, outputs[0], outputs[-1])


def spec_of(model: Composition) -> dict[str, Any]:
    """Return an instance's options, with its registered name or else the name of its class."""
    names = (name for name, registered in MODELS.items() if registered is type(model))
    return {"name": next(names, type(model).__qualname__), **model._options}


def _instances(spec: Spec, dimensions: int) -> dict[str, Composition]:
    models = {}
    for kind, (model, options) in resolve_spec(spec).items():
        try:
            models[kind] = model(dimensions, **options)
        except (RuntimeError, TypeError, ValueError) as error:
            raise NpbracketError(
                f"Cannot make {model.__name__} with {options}: {error}. Check its options."
            ) from error
    return models


def _copies(model: Composition, dimensions: int) -> dict[str, Composition]:
    if model.dimensions != dimensions:
        raise NpbracketError(
            f"The {type(model).__name__} was made for {model.dimensions} dimensions, and the space "
            f"has {dimensions}. Make it with space.dimensions."
        )
    kinds = [BOTH] if model.one_for_both_types else [ADJECTIVE_NOUN, NOUN_NOUN]
    return {kind: deepcopy(model) for kind in kinds}


def check_saveable(composer: Composer) -> None:
    """Refuse a composer that could not be made again from its name and options."""
    name, model = composer.spec["name"], composer.origin
    if isinstance(model, Composition) and MODELS.get(name) is not type(model):
        raise NpbracketError(
            f"A saved model holds names and no code. Put @register('a_name') above the class "
            f"{type(model).__name__}, and train again."
        )
    try:
        json.dumps(composer.spec)
    except TypeError as error:
        raise NpbracketError(
            f"The options of {name} cannot be saved ({error}). Use numbers, strings and lists."
        ) from None


def check_declared_size(spec: Spec, dimensions: int, saved: Arrays) -> None:
    """Refuse, before any memory is taken, a saved spec that is larger than its saved weights."""
    declared = 0
    # A user's model may not build without real tensors.
    with suppress(NpbracketError), torch.device("meta"):
        declared = sum(value.numel() for value in Composer(spec, dimensions).state_dict().values())
    if declared > (held := sum(array.size for array in saved.values())):
        raise ValueError(f"its composition declares {declared:,} weights and holds {held:,}")
