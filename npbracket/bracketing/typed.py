"""The released names of what is now in `tokens`."""

from npbracket.bracketing.tokens import PhraseTokens as TypedPhrase
from npbracket.bracketing.tokens import is_conjunction, spelling_scores
from npbracket.bracketing.tokens import read_tokens as read_typed

__all__ = ["TypedPhrase", "is_conjunction", "read_typed", "spelling_scores"]
