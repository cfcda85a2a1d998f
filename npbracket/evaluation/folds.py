"""The folds under their released name. They live in `bracketing`, as training uses them too."""

from npbracket.bracketing.folds import DEVELOPMENT, FoldSettings, assign_folds

__all__ = ["DEVELOPMENT", "FoldSettings", "assign_folds"]
