"""The settings that say how a space is built."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from npbracket.errors import NpbracketError, check_choice
from npbracket.space.weighting import WEIGHTINGS

COUNTS, SGNS, ENCODER = "counts", "sgns", "encoder"

ROW_SETTINGS = ("nouns", "adjectives", "words", "phrases", "min_phrase_count")
VECTOR_SETTINGS = {
    COUNTS: ("dimensions", "contexts", "weighting", "reduction", "iterations", "seed"),
    SGNS: ("dimensions", "window", "negatives", "subsampling", "epochs", "seed"),
    ENCODER: ("dimensions", "model"),
}


class SpaceOptions(TypedDict, total=False):
    """The fields of `SpaceSettings`, as keyword arguments."""

    nouns: int
    adjectives: int
    contexts: int
    words: int
    phrases: int
    min_phrase_count: int
    weighting: str
    reduction: str
    dimensions: int
    iterations: int
    seed: int
    kind: str
    window: int
    negatives: int
    subsampling: float
    epochs: int
    model: str


@dataclass
class SpaceSettings:
    """Which words and phrases get a vector, and how. docs/settings.md explains every setting."""

    nouns: int = 8000
    adjectives: int = 4000
    contexts: int = 10_000
    words: int = 30_000
    """How many terms get a vector. The commonest nouns and adjectives among them are targets."""
    phrases: int = 30_000
    min_phrase_count: int = 20
    weighting: str = "ppmi"
    reduction: str = "nmf"
    dimensions: int = 300
    iterations: int = 30
    seed: int = 0
    """This is apart from the run's seed, so that a sweep over seeds shares one space."""
    kind: str = COUNTS
    window: int = 5
    negatives: int = 5
    subsampling: float = 1e-5
    epochs: int = 5
    model: str = "sentence-transformers/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        check_choice("space.kind", self.kind, VECTOR_SETTINGS)
        check_choice("space.weighting", self.weighting, WEIGHTINGS)
        check_choice("space.reduction", self.reduction, ("nmf", "svd", "none"))
        for name in ("nouns", "contexts", "words", "dimensions", "window", "negatives", "epochs"):
            if getattr(self, name) < 1:
                raise NpbracketError(f"space.{name} must be at least 1.")
        for name in ("adjectives", "phrases", "iterations"):
            if getattr(self, name) < 0:
                raise NpbracketError(f"space.{name} cannot be negative.")
        if not 0 <= self.subsampling < 1:
            raise NpbracketError("space.subsampling must be at least 0 and below 1.")
        if unused := self.changed(apart_from=[*self.in_use(), "kind"]):
            raise NpbracketError(
                f"space.{unused[0]} does nothing in a space of the kind {self.kind!r}, whose "
                f"settings are: {', '.join(self.in_use())}. Leave it out."
            )

    def in_use(self) -> dict[str, Any]:
        """Return the settings that shape this kind of space, by name."""
        return {name: getattr(self, name) for name in ROW_SETTINGS + VECTOR_SETTINGS[self.kind]}

    def changed(self, apart_from: Collection[str] = ()) -> list[str]:
        """Name the settings that differ from their defaults."""
        return [
            field.name
            for field in fields(SpaceSettings)
            if field.name not in apart_from and getattr(self, field.name) != field.default
        ]
