"""A corpus's terms, commonest first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from npbracket.common.artifacts import Arrays, pack_strings, unpack_strings
from npbracket.language.tagger import ADJECTIVE, NOUN, plain_form, term_of

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that a corpus has often enough, with their counts. A term's id is its position."""

    terms: list[str]
    counts: np.ndarray
    token_count: int
    """The corpus's length in words, function words included."""
    readings: dict[str, str] = field(default_factory=dict)
    """The commonest term of `form` and of `form/tag`, where a corpus's tags overrule the tagger."""

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self.terms)), strict=True))

    @cached_property
    def tags(self) -> np.ndarray:
        # A term ends in its tag. This is several times quicker than an array of strings.
        tags = "".join([term[-1] for term in self.terms])
        return np.frombuffer(tags.encode("utf-32-le"), "<U1")

    def term_for(self, word: str, tag: str | None = None) -> str:
        """Return the term under which the word was counted, or else the one that it would have."""
        counted = (term for term in self._candidates(word, tag) if term in self.ids)
        return next(counted, None) or term_of(word)

    def _candidates(self, word: str, tag: str | None) -> Iterator[str | None]:
        form = plain_form(word)
        yield self.readings.get(f"{form}/{tag}")
        yield self.readings.get(form)
        yield term_of(form)
        yield f"{form}-{NOUN}"
        yield f"{form}-{ADJECTIVE}"
        yield term_of(form.replace("-", ""))

    def to_arrays(self) -> Arrays:
        return {
            "terms": pack_strings(self.terms),
            "counts": self.counts,
            "token_count": np.array(self.token_count),
            "reading_forms": pack_strings(list(self.readings)),
            "reading_terms": pack_strings(list(self.readings.values())),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabulary":
        terms = unpack_strings(arrays["terms"])
        readings = (unpack_strings(arrays[name]) for name in ("reading_forms", "reading_terms"))
        return cls(
            terms,
            arrays["counts"].reshape(len(terms)),
            int(arrays["token_count"]),
            dict(zip(*readings, strict=True)),
        )
