"""Composition models by name. A saved model names one; it never says what to import."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import TypeVar

from npbracket.composition.base import Composition
from npbracket.errors import NpbracketError

ENTRY_POINT_GROUP = "npbracket.compositions"
MODELS: dict[str, type[Composition]] = {}

Model = TypeVar("Model", bound=type[Composition])


def register(name: str) -> Callable[[Model], Model]:
    """A class decorator that makes a model available as `name`."""

    def add(model: Model) -> Model:
        taken = MODELS.get(name, model)
        if taken.__module__ != model.__module__:
            raise NpbracketError(
                f"{taken.__module__} has already registered {name!r}. Rename yours."
            )
        MODELS[name] = model
        return model

    return add


def model_class(name: str) -> type[Composition]:
    if name not in MODELS:
        for installed in entry_points(group=ENTRY_POINT_GROUP, name=name):
            installed.load()
    if name not in MODELS:
        raise NpbracketError(
            f"No composition model is registered as {name!r}; there are {', '.join(MODELS)}. "
            "Install the package that provides it, or import its module: plugins=[module] for "
            "train.py and evaluate.py, --plugin for npbracket."
        )
    return MODELS[name]
