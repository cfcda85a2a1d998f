"""Composition functions, and fitting them to observed phrase vectors."""

from npbracket.composition import lexical, linear, neural  # noqa: F401  (they register models)
from npbracket.composition.base import Composition, Constituent, Examples, register
from npbracket.composition.losses import Loss, register_loss

__all__ = ["Composition", "Constituent", "Examples", "Loss", "register", "register_loss"]
