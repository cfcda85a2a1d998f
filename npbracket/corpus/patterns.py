"""How often pairs of terms occur in one pattern, such as side by side."""

from dataclasses import dataclass

import numpy as np

from npbracket.storage.artifacts import Arrays

_ID_BITS = 21  # small keys compress well, and rarer terms than these say little
MAX_TERMS = 1 << _ID_BITS


def pack_ids(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """One key for each pair of ids; negative if either is."""
    return firsts.astype(np.int64) << _ID_BITS | seconds


@dataclass(frozen=True, eq=False)
class PatternCounts:
    keys: np.ndarray
    """Sorted."""
    counts: np.ndarray

    def __call__(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """The count of each pair of term ids."""
        keys = pack_ids(firsts, seconds)
        if not len(self.keys):
            return np.zeros(keys.shape, np.int64)
        places = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[places] == keys, self.counts[places], 0)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        return self.keys >> _ID_BITS, self.keys & (MAX_TERMS - 1)

    def where(self, kept: np.ndarray) -> "PatternCounts":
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
        return cls(keys, _integers(arrays["counts"]).reshape(keys.shape))


def _byte_planes(values: np.ndarray) -> np.ndarray:
    """All the low bytes, then the next, up to the last in use: this compresses twice as well."""
    used = (int(values.max(initial=0)).bit_length() + 7) // 8
    return np.ascontiguousarray(values, "<i8").view(np.uint8).reshape(-1, 8).T[:used].copy()


def _integers(planes: np.ndarray) -> np.ndarray:
    values = np.zeros((planes.shape[1], 8), np.uint8)
    values[:, : len(planes)] = planes.T
    return values.view("<i8").ravel()
