"""Other tools' vectors into a space, and a space's vectors out."""

import logging
from dataclasses import replace
from pathlib import Path

import torch

from npbracket.errors import NpbracketError
from npbracket.space.formats import read_vectors, write_vectors
from npbracket.space.space import Space
from npbracket.storage.reading import UTF8

log = logging.getLogger(__name__)


def import_vectors(
    counts_from: Space,
    words: Path,
    phrases: Path | None = None,
    format: str | None = None,
    encoding: str = UTF8,
) -> Space:
    """A space of the given vectors, as they are, with the corpus counts of another.

    Observed phrases have keys such as `red_car` or `red-j_car-n`, in `phrases` or else among the
    words. The first words in the file serve as targets.
    """
    keys, values = read_vectors(words, format, encoding)
    phrase_keys, phrase_values = (
        read_vectors(phrases, format, encoding) if phrases else (keys, values)
    )
    if phrase_values.shape[1] != values.shape[1]:
        raise NpbracketError(
            f"{words} has {values.shape[1]} dimensions and {phrases} has {phrase_values.shape[1]}. "
            "Words and phrases must come from one space."
        )
    # A phrase left among the words would be its own nearest neighbour.
    phrases_among_words = _word_pairs(keys, keys)
    if phrases_among_words:
        kept = [row for row in range(len(keys)) if row not in phrases_among_words]
        keys, values = [keys[row] for row in kept], values[kept]
    pairs = _word_pairs(phrase_keys, keys)
    if phrases and len(pairs) < len(phrase_keys):
        log.warning(
            "%d of the %d keys in %s are not two keys of %s joined by _, and are not used.",
            *(len(phrase_keys) - len(pairs), len(phrase_keys), phrases, words),
        )
    device = counts_from.device
    return replace(
        counts_from,
        keys=keys,
        vectors=torch.as_tensor(values, device=device),
        targets=torch.arange(min(len(keys), len(counts_from.targets)), device=device),
        phrases=torch.tensor([*pairs.values()], device=device).long().reshape(-1, 2),
        phrase_vectors=torch.as_tensor(phrase_values[[*pairs]], device=device),
    )


def _word_pairs(keys: list[str], words: list[str]) -> dict[int, list[int]]:
    """For the place of each key that joins two of the words, the rows of those words."""
    rows = {word: row for row, word in enumerate(words)}
    parts = (key.replace(" ", "_").split("_") for key in keys)
    return {
        place: [rows[word] for word in pair]
        for place, pair in enumerate(parts)
        if len(pair) == 2 and all(word in rows for word in pair)
    }


def export_vectors(space: Space, words: Path, phrases: Path | None, format: str) -> None:
    write_vectors(words, space.keys, space.vectors.cpu().numpy(), format)
    if phrases:
        keys = [f"{space.keys[first]}_{space.keys[last]}" for first, last in space.phrases.tolist()]
        write_vectors(phrases, keys, space.phrase_vectors.cpu().numpy(), format)
