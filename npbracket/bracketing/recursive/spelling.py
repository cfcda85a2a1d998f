"""What a word's letters and marks say about it, with no corpus."""

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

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
from npbracket.language.typography import plain_typography

_MARKED = re.compile(
    r"""(?P<opening>[("“‘'\[]*)(?P<bare>.+?)(?P<owner>['’][sS]|(?<=[sS])['’])?"""
    r"""(?P<closing>[)"”’'\],;:]{0,20})""",  # unbounded, a run of marks takes quadratic time
    re.DOTALL,
)
_ENDINGS, _FUNCTION_WORDS, _EMBEDDED = 2048, 1024, 24
TRAIT_COUNT = 24
_LEVELS_IN_ONE = 8
_MOST_CHARACTERS = 200  # the rest of a longer word says nothing more
_DIGIT, _YEAR = re.compile(r"\d"), re.compile(r"(1[5-9]|20)\d\d")


class Spelling(NamedTuple):
    """One word as it was written, taken apart."""

    bare: str
    """The word without the brackets, commas and possessive ending that touch it."""
    buckets: tuple[int, int]
    """Hashes of its last letters and, for a function word or a number, of its whole form."""
    traits: tuple[float, ...]
    """Its case, marks, tag and length. The last says whether it is a conjunction."""


@lru_cache(maxsize=1 << 16)
def is_conjunction(word: str) -> bool:
    """Whether the word joins conjuncts, as "and" and "and/or" do."""
    return plain_typography(word).lower() in COORDINATORS


def spell(word: str) -> Spelling:
    """Take a word apart. A saved model depends on these traits and on their order."""
    parts = _MARKED.fullmatch(plain_typography(word[:_MOST_CHARACTERS]))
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
    return Spelling(bare, (_hash(form[-3:]) % _ENDINGS, _ENDINGS + whole), traits)


def is_closed_class(spelling: Spelling) -> bool:
    """Say whether the word is a function word or a number, which a model always knows."""
    return spelling.buckets[1] > _ENDINGS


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
        self.linear = nn.Linear(TRAIT_COUNT + 2 * _EMBEDDED + form_dimensions, outputs)
        self.form_changes: nn.Embedding | None = None

    def set_forms(self, names: Sequence[str], vectors: Tensor) -> None:
        """Keep a vector for each form, coarsely rounded. Values should have unit variance."""
        levels = (4 * vectors).round().clamp(-15, 15)
        missing = self.form_levels.shape[1] - vectors.shape[1]  # if negative, padding cuts
        self.form_levels = nn.functional.pad(levels, (0, missing, 1, 0)).to(self.form_levels)
        self.form_names = torch.tensor(pack_strings(names), device=self.form_levels.device)

    def form_vectors(self) -> Tensor:
        """Return the table's vectors, as `set_forms` takes them."""
        return self.form_levels[1:] / 4

    def start_tuning(self) -> None:
        """Let the table of forms learn, until `finish_tuning` rounds it again."""
        zeros = torch.zeros_like(self.form_levels, dtype=torch.float32)
        self.form_changes = nn.Embedding.from_pretrained(zeros, freeze=False)

    def finish_tuning(self) -> None:
        if self.form_changes is not None:
            levels = self.form_levels + _LEVELS_IN_ONE * self.form_changes.weight.detach()
            self.form_levels, self.form_changes = levels.round().clamp(-127, 127).char(), None

    def form_rows(self) -> dict[str, int]:
        """Return the row of each form in the table."""
        names = unpack_strings(self.form_names.cpu().numpy())
        return dict(zip(names, range(1, len(names) + 1), strict=True))

    def forward(self, buckets: Tensor, rows: Tensor, traits: Tensor) -> Tensor:
        """Return a vector for each word, given its row in the table of forms and its spelling."""
        forms = nn.functional.embedding(rows, self.form_levels) / _LEVELS_IN_ONE
        if self.form_changes is not None:
            forms = forms + self.form_changes(rows)
        return self.linear(torch.cat([traits, self.buckets(buckets).flatten(-2), forms], -1))


def form_row(rows: Mapping[str, int], bare: str) -> int:
    """Return the row of a word, or else of the word in another case or of its last part, or 0."""
    last = bare.rpartition("-")[2]
    for form in (bare, bare.lower(), bare.capitalize(), bare.upper(), last, last.lower()):
        if row := rows.get(form):
            return row
    return 0
