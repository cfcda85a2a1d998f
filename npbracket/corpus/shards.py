"""A stretch of corpus as token ids. Only the whitespace is lost."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from safetensors import numpy as safetensors

from npbracket.common.writing import atomic_file

MAX_SENTENCE_TOKENS = 256  # text without punctuation would otherwise be one huge context
_TEXT_FIELDS = ("forms", "terms")


@dataclass(frozen=True)
class Shard:
    """Some millions of tokens, in whole sentences, with their own table of forms and terms."""

    tokens: np.ndarray
    """Each token's position in `forms` and in `terms`."""
    forms: pa.Array
    terms: pa.Array
    sentence_starts: np.ndarray
    """The position of each sentence's first token."""

    @property
    def form_counts(self) -> np.ndarray:
        """How often each of `forms` occurs."""
        return np.bincount(self.tokens, minlength=len(self.forms))

    @property
    def token_sentences(self) -> np.ndarray:
        """The number of each token's sentence."""
        lengths = np.diff(self.sentence_starts, append=len(self.tokens))
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    def save(self, path: Path) -> None:
        arrays = {
            name: _pack(value) if name in _TEXT_FIELDS else value.astype(np.int32)
            for name, value in vars(self).items()
        }
        with atomic_file(path) as scratch:
            scratch.write_bytes(safetensors.save(arrays))

    @classmethod
    def load(cls, path: Path) -> "Shard":
        arrays = safetensors.load_file(path)
        return cls(
            arrays["tokens"],
            _unpack(arrays["forms"]),
            _unpack(arrays["terms"]),
            arrays["sentence_starts"],
        )


def settle_sentences(starts: np.ndarray, token_count: int) -> np.ndarray:
    """Return the starts of the sentences that hold a token, with overlong ones cut up."""
    starts = starts[np.diff(starts, append=token_count) > 0]
    ends = np.append(starts, token_count)[1:]
    long = ends - starts > MAX_SENTENCE_TOKENS
    spans = zip(starts[long], ends[long], strict=True)
    cuts = [np.arange(start, end, MAX_SENTENCE_TOKENS)[1:] for start, end in spans]
    return np.sort(np.concatenate([starts, *cuts]))


def _pack(strings: pa.Array) -> np.ndarray:
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(strings)], strings), "\n")
    return np.frombuffer(joined[0].as_buffer(), np.uint8)


def _unpack(packed: np.ndarray) -> pa.Array:
    return pc.split_pattern(pa.array([packed.tobytes()], pa.string()), "\n").flatten()
