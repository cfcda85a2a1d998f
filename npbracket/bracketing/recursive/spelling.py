"""What a word's letters and marks say about it, with no corpus."""

import re
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.common.artifacts import pack_strings, unpack_strings
from npbracket.language.english import COORDINATORS
from npbracket.language.tagger import (
    ADJECTIVE,
    ADVERB,
    NOUN,
    VERB,
    is_plural,
    plain_form,
    tag_of,
    term_of,
)

_MARKED = re.compile(
    r"""(?P<opening>[("“‘'\[]*)(?P<bare>.+?)(?P<owner>['’][sS]|(?<=[sS])['’])?"""
    r"""(?P<closing>[)"”’'\],;:]{0,20})""",  # unbounded, a run of marks takes quadratic time
    re.DOTALL,
)
_ENDINGS, _FUNCTION_WORDS, _EMBEDDED = 2048, 1024, 24
_TRAIT_COUNT = 24
_TRAITS = struct.Struct(f"{_TRAIT_COUNT}f")
_DIGIT, _YEAR = re.compile(r"\d"), re.compile(r"(1[5-9]|20)\d\d")


class Spelling(NamedTuple):
    """One word as it was written, taken apart."""

    bare: str
    """The word without the brackets, commas and possessive ending that touch it."""
    buckets: tuple[int, int]
    """Hashes of its last letters and, for a function word or a number, of its whole form."""
    traits: bytes
    """Its case, marks, tag and length, as packed 32-bit floats."""


def is_conjunction(word: str) -> bool:
    """Whether the word joins conjuncts, as "and" and "and/or" do."""
    return word.lower() in COORDINATORS


@lru_cache(maxsize=1 << 16)
def spell(word: str) -> Spelling:
    """Take a word apart. A saved model depends on these traits and on their order."""
    parts = _MARKED.fullmatch(word)
    assert parts, "a word is never empty"
    bare, closing = parts["bare"], parts["closing"]
    plain, term = plain_form(bare), term_of(bare)
    form, tag = _DIGIT.sub("0", plain), tag_of(term)
    traits = (
        *(tag == NOUN, tag == ADJECTIVE, tag == VERB, tag == ADVERB, not tag),
        is_plural(plain, term),
        bare[0].isupper(),
        bare.isupper() and len(bare) > 1,
        not bare[1:].islower() and not bare.isupper() and bare.isalpha() and len(bare) > 1,
        "0" in form,
        not any(map(str.isalpha, bare)),
        bool(_YEAR.fullmatch(bare)),
        "-" in form,
        form.endswith("-"),
        "/" in form,
        form.endswith("."),
        len(bare) == 1,
        min(len(bare), 16) / 8,
        bool(parts["owner"]),
        "," in closing or ";" in closing,
        "(" in parts["opening"],
        ")" in closing,
        bool(parts["opening"].strip("(")),
        is_conjunction(word),
    )
    whole = 0 if term else 1 + _hash(form) % (_FUNCTION_WORDS - 1)
    return Spelling(bare, (_hash(form[-3:]) % _ENDINGS, _ENDINGS + whole), _TRAITS.pack(*traits))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class SpellingLayer(nn.Module):
    """Turns words into vectors from their spelling, and from a fixed table of word forms.

    The table is empty unless `set_forms` fills it. Its row 0 stands for every other form.
    """

    form_names: Tensor
    form_levels: Tensor

    def __init__(self, outputs: int, form_dimensions: int = 0) -> None:
        super().__init__()
        self.register_buffer("form_names", torch.tensor(pack_strings([])))
        self.register_buffer("form_levels", torch.zeros(1, form_dimensions, dtype=torch.int8))
        self.buckets = nn.Embedding(_ENDINGS + _FUNCTION_WORDS, _EMBEDDED)
        nn.init.normal_(self.buckets.weight, std=0.1)
        self.linear = nn.Linear(_TRAIT_COUNT + 2 * _EMBEDDED + form_dimensions, outputs)
        self._form_rows: dict[str, int] = {}

    def set_forms(self, names: Sequence[str], vectors: Tensor) -> None:
        """Keep a vector for each form, coarsely rounded. Values should have unit variance."""
        levels = (4 * vectors).round().clamp(-15, 15)
        missing = self.form_levels.shape[1] - vectors.shape[1]  # if negative, padding cuts
        self.form_levels = nn.functional.pad(levels, (0, missing, 1, 0)).to(self.form_levels)
        self.form_names = torch.tensor(pack_strings(names), device=self.form_levels.device)
        self._form_rows = {}

    def describe(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids (words, 3) and the traits (words, traits) that `forward` takes."""
        if not self._form_rows:
            names = unpack_strings(self.form_names.cpu().numpy())
            self._form_rows = {name: row for row, name in enumerate(["", *names])}
        spellings = [spell(word) for word in words]
        rows = [self._form_rows.get(s.bare) or self._like_form_row(s.bare) for s in spellings]
        endings, wholes = zip(*[spelling.buckets for spelling in spellings], strict=True)
        traits = np.frombuffer(b"".join([spelling.traits for spelling in spellings]), np.float32)
        return np.column_stack([endings, wholes, rows]), traits.reshape(len(words), -1)

    def knows(self, ids: Tensor) -> Tensor:
        """Return which of the described words are function words, numbers or listed forms."""
        return (ids[..., 1] > _ENDINGS) | (ids[..., 2] > 0)

    def _like_form_row(self, bare: str) -> int:
        last = bare.rpartition("-")[2]
        for form in (bare.lower(), bare.capitalize(), bare.upper(), last, last.lower()):
            if row := self._form_rows.get(form):
                return row
        return 0

    def forward(self, ids: Tensor, traits: Tensor, is_kept: Tensor) -> Tensor:
        """Return a vector for each word. Where `is_kept` is false, the word's form is hidden."""
        forms = self.form_levels[ids[..., 2] * is_kept] / 8
        return self.linear(torch.cat([traits, self.buckets(ids[..., :2]).flatten(-2), forms], -1))
