"""Feature sets, by the names that `features=[...]` uses."""

from collections.abc import Iterable

from npbracket.bracketing.features import corpus_evidence, encoder, heads, paper, supervised, words
from npbracket.bracketing.features.base import FeatureSet
from npbracket.errors import NpbracketError, check_choice

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    "pmi": paper.Pmi,
    "pos": paper.FirstTag,
    "basic": paper.Basic,
    "recursive": paper.Recursive,
    "length": paper.Length,
    "association": corpus_evidence.Association,
    "smoothed": corpus_evidence.Smoothed,
    "cues": corpus_evidence.Cues,
    "shape": words.Shape,
    "vectors": words.Vectors,
    "supervised": supervised.SupervisedPlausibility,
    "heads": heads.HeadScores,
    "encoder": encoder.EncoderFeatures,
}
_ALIASES = {"plausibility": ["basic", "recursive"]}


def expand_names(names: Iterable[str]) -> list[str]:
    """The feature sets meant, each once."""
    expanded: list[str] = []
    for name in names:
        check_choice("A feature set", name, [*_ALIASES, *FEATURE_SETS])
        expanded += _ALIASES.get(name, [name])
    if not expanded:
        raise NpbracketError("No features are chosen. Try 'features=[pmi,plausibility]'.")
    return list(dict.fromkeys(expanded))


def patterns_needed(names: Iterable[str]) -> set[str]:
    return {pattern for name in expand_names(names) for pattern in FEATURE_SETS[name].patterns}
