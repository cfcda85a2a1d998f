"""Bracket noun phrases and find their heads by composing word vectors."""

from npbracket.errors import NpbracketError

__all__ = ["NpbracketError"]
