"""Feature sets, by the names that `features=[...]` uses."""

from collections.abc import Iterable

from npbracket.bracketing.features import encoder, evidence, paper, supervised
from npbracket.bracketing.features.base import FeatureSet
from npbracket.bracketing.features.triples import Triples
from npbracket.common.registry import PLUGIN_ADVICE, Registry
from npbracket.errors import NpbracketError

__all__ = ["FEATURE_SETS", "FeatureSet", "Triples", "register_features"]

FEATURE_SETS: Registry[FeatureSet] = Registry(
    "feature set",
    "npbracket.features",
    pmi=paper.Pmi,
    pos=paper.FirstTag,
    basic=paper.Basic,
    recursive=paper.Recursive,
    length=paper.Length,
    association=evidence.Association,
    smoothed=evidence.Smoothed,
    cues=evidence.Cues,
    shape=evidence.Shape,
    vectors=evidence.Vectors,
    supervised=supervised.SupervisedPlausibility,
    heads=evidence.HeadScores,
    encoder=encoder.EncoderFeatures,
)
register_features = FEATURE_SETS.register
_ALIASES = {"plausibility": ["basic", "recursive"]}


def expand_names(names: Iterable[str]) -> list[str]:
    """Return the names of the feature sets that are meant, each once."""
    expanded: list[str] = []
    for name in names:
        if name not in _ALIASES and not FEATURE_SETS.offers(name):
            raise NpbracketError(
                f"A feature set cannot be {name!r}. Choose from: "
                f"{', '.join([*_ALIASES, *FEATURE_SETS])}. {PLUGIN_ADVICE}"
            )
        expanded += _ALIASES.get(name, [name])
    if not expanded:
        raise NpbracketError("No features are chosen. Try 'features=[pmi,plausibility]'.")
    return list(dict.fromkeys(expanded))


def patterns_needed(names: Iterable[str]) -> set[str]:
    """Return the corpus patterns whose counts the named feature sets need."""
    return {pattern for name in expand_names(names) for pattern in FEATURE_SETS[name].patterns}
