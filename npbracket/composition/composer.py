"""A composition model for adjective-noun phrases and another for noun-noun phrases."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from npbracket.composition.base import Composition, Constituent
from npbracket.composition.registry import model_class
from npbracket.errors import NpbracketError, check_choice
from npbracket.options import check_options
from npbracket.storage.artifacts import Arrays
from npbracket.tensors import chunks, unit

ADJECTIVE_NOUN, NOUN_NOUN, BOTH = "adjective", "noun", "both"
_HYBRID_KEYS = ("adjective", "noun", "adjective_options", "noun_options")

Spec = Mapping[str, Any]
"""A model's `name` and options; for `hybrid`, the names of an `adjective` and a `noun` model."""


def resolve_spec(spec: Spec) -> dict[str, tuple[type[Composition], dict[str, Any]]]:
    """The class and options for each type of phrase."""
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
    lengths: Tensor
    """What the vectors were divided by."""


class Composer(nn.Module):
    def __init__(self, spec: Spec, dimensions: int) -> None:
        super().__init__()
        self.spec, self.dimensions = dict(spec), dimensions
        self.models: dict[str, Composition] = {}
        for kind, (model, options) in resolve_spec(spec).items():
            try:
                self.models[kind] = model(dimensions, **options)
            except (RuntimeError, TypeError, ValueError) as error:
                raise NpbracketError(
                    f"Cannot make {model.__name__} with {options}: {error}. Check its options."
                ) from error
            self.add_module(kind, self.models[kind])

    def forward(self, left: Constituent, right: Constituent, is_adjective: Tensor) -> Composed:
        """The phrases, of unit length. `is_adjective` says which modifiers are adjectives."""
        # Running both models on every row costs less than a device sync to split the rows.
        parts = chunks(len(is_adjective), 4 * self.dimensions, is_adjective.device)
        outputs = [
            torch.cat([model(left[part], right[part]) for part in parts])
            for model in self.models.values()
        ]
        vectors = torch.where(is_adjective[:, None], outputs[0], outputs[-1])
        return Composed(unit(vectors), torch.cat([left.words, right.words], 1), vectors.norm(dim=1))

    def falls_back(self, left: Constituent, is_adjective: Tensor) -> Tensor:
        outputs = [model.falls_back(left) for model in self.models.values()]
        return torch.where(is_adjective, outputs[0], outputs[-1])


def check_declared_size(spec: Spec, dimensions: int, saved: Arrays) -> None:
    """Refuse, before any memory is taken, a saved spec that is larger than its saved weights."""
    declared = 0
    # A user's model may not build without real tensors.
    with suppress(NpbracketError), torch.device("meta"):
        declared = sum(value.numel() for value in Composer(spec, dimensions).state_dict().values())
    if declared > (held := sum(array.size for array in saved.values())):
        raise ValueError(f"its composition declares {declared:,} weights and holds {held:,}")
