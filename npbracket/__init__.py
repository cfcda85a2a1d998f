"""Bracket noun phrases and find their heads by composing word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from npbracket.common.threads import let_idle_threads_sleep
from npbracket.errors import NpbracketError

if TYPE_CHECKING:
    from npbracket.bracketing.bracketer import Bracketer, Bracketing, RecursiveBracketer
    from npbracket.bracketing.estimators import BracketingClassifier, PhraseFeatures
    from npbracket.bracketing.head_finder import HeadFinder
    from npbracket.composition.compositionality import score_compositionality
    from npbracket.composition.fitted import fit_composition
    from npbracket.datasets.phrases import read_phrases
    from npbracket.evaluation.experiment import cross_validate
    from npbracket.space.space import Space

__all__ = [
    "Bracketer",
    "Bracketing",
    "BracketingClassifier",
    "HeadFinder",
    "NpbracketError",
    "PhraseFeatures",
    "RecursiveBracketer",
    "Space",
    "cross_validate",
    "fit_composition",
    "read_phrases",
    "score_compositionality",
]

let_idle_threads_sleep()  # torch reads this setting once, as it is imported

# Importing torch takes a second or two, which `npbracket --help` and counting workers are spared.
_LAZY = {
    "Bracketer": "bracketing.bracketer",
    "Bracketing": "bracketing.bracketer",
    "BracketingClassifier": "bracketing.estimators",
    "HeadFinder": "bracketing.head_finder",
    "PhraseFeatures": "bracketing.estimators",
    "RecursiveBracketer": "bracketing.bracketer",
    "Space": "space.space",
    "cross_validate": "evaluation.experiment",
    "fit_composition": "composition.fitted",
    "read_phrases": "datasets.phrases",
    "score_compositionality": "composition.compositionality",
}

let_idle_threads_sleep()  # before anything imports torch


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
