"""Checking options, from a config or a saved model, against the class that takes them."""

import inspect
import math
from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeVar, get_args

import numpy as np

from npbracket.errors import NpbracketError, check_choice

Settings = TypeVar("Settings")

_DESCRIPTIONS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    type(None): "null",
}


def check_options(name: str, owner: type, options: Mapping[str, Any], skipped: int = 0) -> None:
    """Refuse names and plain types that do not fit the constructor, past `skipped` parameters."""
    parameters = dict([*inspect.signature(owner).parameters.items()][skipped:])
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for option, value in options.items():
        if takes_any and option not in parameters:
            continue
        check_choice(f"An option of {name}", option, parameters or ["(it has none)"])
        annotation = parameters[option].annotation
        kinds = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
        if all(kind in _DESCRIPTIONS for kind in kinds) and not _is_one_of(value, kinds):
            wanted = " or ".join(_DESCRIPTIONS[kind] for kind in kinds)
            raise NpbracketError(f"{option} of {name} cannot be {value!r}. Give {wanted}.")


def make_settings(
    name: str, owner: type[Settings], given: Settings | Mapping[str, Any] | None
) -> Settings:
    """Return a dataclass of settings, given one, a dictionary of its keys, or None for defaults."""
    if isinstance(given, owner):
        return given
    if not isinstance(given, Mapping | None):
        raise NpbracketError(f"{name} cannot be {given!r}. Give a dictionary of its settings.")
    check_options(name, owner, given or {})
    return owner(**(given or {}))


def make_spec(kind: str, given: str | Mapping[str, Any], /, **more: Any) -> dict[str, Any]:
    """Return a part's `name` and options as a dictionary, given that or the name alone."""
    spec = {"name": given} if isinstance(given, str) else given
    if not isinstance(spec, Mapping) or "name" not in spec:
        raise NpbracketError(
            f"{kind} cannot be {given!r}. Give a name, or a dictionary of a name and options."
        )
    # A grid made with NumPy gives its own scalars, which JSON cannot hold.
    return {
        key: v.item() if isinstance(v, np.generic) else v for key, v in {**spec, **more}.items()
    }


def _is_one_of(value: Any, kinds: tuple[type, ...]) -> bool:
    if isinstance(value, float):
        return float in kinds and math.isfinite(value)
    return type(value) in kinds or (type(value) is int and float in kinds)
