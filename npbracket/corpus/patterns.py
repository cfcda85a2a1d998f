"""How often pairs of terms occur in one pattern, such as side by side."""

from dataclasses import dataclass

import numpy as np

from npbracket.common.artifacts import Arrays

ADJACENT = "adjacent"  # the pattern that is always counted; cues.py has the others

_ID_BITS = 21  # small keys compress well, and rarer terms than these say little
MAX_TERMS = 1 << _ID_BITS


def pack_ids(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return one key for each pair of ids. A key is negative if either id is."""
    return firsts.astype(np.int64) << _ID_BITS | seconds


@dataclass(frozen=True, eq=False)
class PatternCounts:
    """A table of pairs of term ids and their counts. Call it to look pairs up."""

    keys: np.ndarray
    """The pairs, from `pack_ids`, in ascending order."""
    counts: np.ndarray

    def __call__(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Return the count of each pair of term ids."""
        keys = pack_ids(firsts, seconds)
        if not len(self.keys):
            return np.zeros(keys.shape, np.int64)
        places = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[places] == keys, self.counts[places], 0).astype(np.int64)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and the second ids of all the pairs."""
        return self.keys >> _ID_BITS, self.keys & (MAX_TERMS - 1)

    def where(self, kept: np.ndarray | slice) -> "PatternCounts":
        return PatternCounts(self.keys[kept], self.counts[kept])

    def to_arrays(self) -> Arrays:
        return {
            "gaps": _byte_planes(np.diff(self.keys, prepend=0)),
            "counts": _byte_planes(self.counts),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PatternCounts":
        keys = _integers(arrays["gaps"])
        keys.cumsum(out=keys)
        return cls(keys, _integers(arrays["counts"], least_bytes=4).reshape(keys.shape))


def _byte_planes(values: np.ndarray) -> np.ndarray:
    """Return a row for each byte of the values that is in use, which compresses twice as well."""
    used = (int(values.max(initial=0)).bit_length() + 7) // 8
    return np.ascontiguousarray(values, "<i8").view(np.uint8).reshape(-1, 8).T[:used].copy()


def _integers(planes: np.ndarray, least_bytes: int = 8) -> np.ndarray:
    """Join byte planes into signed integers of `least_bytes`, or of 8 if they need more."""
    width = least_bytes if len(planes) < least_bytes else 8
    values = np.zeros((planes.shape[1], width), np.uint8)
    values[:, : len(planes)] = planes.T
    return values.view(f"<i{width}").ravel()
