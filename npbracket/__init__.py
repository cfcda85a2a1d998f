"""Bracket noun phrases and find their heads by composing word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from npbracket.errors import NpbracketError

if TYPE_CHECKING:
    from npbracket.bracketing.bracketer import Bracketer, Bracketing
    from npbracket.space.space import Space

__all__ = ["Bracketer", "Bracketing", "NpbracketError", "Space"]

# Importing torch takes a second or two, which `npbracket --help` and counting workers are spared.
_LAZY = {
    "Bracketer": "bracketing.bracketer",
    "Bracketing": "bracketing.bracketer",
    "Space": "space.space",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
