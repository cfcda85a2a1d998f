"""A compact record of the phrases that a model learnt from, so that a score can own up to them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from npbracket.common.artifacts import Arrays
from npbracket.language.tagger import lemmas


@dataclass(frozen=True, eq=False)
class LearntPhrases:
    """Holds eight bytes of a hash of each phrase's lemmas, and none of its text."""

    hashes: np.ndarray

    def __len__(self) -> int:
        return len(self.hashes)

    def __or__(self, other: "LearntPhrases") -> "LearntPhrases":
        return LearntPhrases(np.union1d(self.hashes, other.hashes))

    @classmethod
    def of(cls, phrases: Iterable[Sequence[str]]) -> "LearntPhrases":
        """Record phrases, each given as its words."""
        return cls(np.unique(_hashes(phrases)))

    def contains(self, phrases: Iterable[Sequence[str]]) -> np.ndarray:
        """Return whether each phrase, or an inflection of it, was recorded."""
        return np.isin(_hashes(phrases), self.hashes)

    def others(self, phrases: Sequence[Sequence[str]]) -> list[Sequence[str]]:
        """Return the phrases that were not recorded, nor any inflection of them."""
        return [*compress(phrases, ~self.contains(phrases))]

    def to_arrays(self) -> Arrays:
        """Return the arrays to save."""
        return {"hashes": self.hashes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LearntPhrases | None":
        """Return the record that was saved, or None if the model was saved without one."""
        return cls(arrays["hashes"]) if arrays else None


def _hashes(phrases: Iterable[Sequence[str]]) -> np.ndarray:
    texts = (" ".join(lemmas(words)).encode(errors="replace") for words in phrases)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<i8")
