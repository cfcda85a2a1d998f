"""An encoder's or other tools' vectors into a space, and a space's vectors out."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import torch

from npbracket.common.cache import Cache
from npbracket.common.reading import UTF8
from npbracket.common.tensors import CPU
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.errors import NpbracketError
from npbracket.language.tagger import ADJECTIVE, ADVERB, NOUN, VERB, lemma_of, tag_of
from npbracket.space.encoded import encoder_vectors
from npbracket.space.formats import read_vectors, write_vectors
from npbracket.space.settings import ENCODER, VECTOR_SETTINGS, SpaceSettings
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_UNIVERSAL_TAGS = {"NOUN": NOUN, "ADJ": ADJECTIVE, "VERB": VERB, "ADV": ADVERB}
_PLAIN_WORD = re.compile("[a-z]+(-[njvr])?")
_COMMON_WORDS = 1000
_SHOWN_KEYS = 5


def load_space(
    path: Path | str | None, settings: SpaceSettings, cache: Cache, device: torch.device = CPU
) -> Space:
    """Load a saved space, or the bundled one. An encoder in `settings` gives it new vectors."""
    usable = ("kind", *VECTOR_SETTINGS[ENCODER]) if settings.kind == ENCODER else ()
    if needless := settings.changed(apart_from=usable):
        raise NpbracketError(
            f"space.{needless[0]}={getattr(settings, needless[0])} says how to build a space from "
            "text. Set corpus.path too."
        )
    space = Space.load(path, device)
    if settings.kind != ENCODER:
        return space
    vectors = encoder_vectors(space.keys, space.phrases.cpu().numpy(), settings, cache, device)
    words, phrases = vectors.split([len(space.keys), len(space.phrases)])
    return replace(space, vectors=words, phrase_vectors=phrases)


def import_vectors(
    counts_from: Space,
    words: Path,
    phrases: Path | None = None,
    format: str | None = None,
    encoding: str = UTF8,
) -> Space:
    """Return a space of the given vectors, as they are, with the corpus counts of another.

    Observed phrases have keys such as `red_car` or `red-j_car-n`, in `phrases` or else among the
    words. The first words in the file serve as targets.
    """
    keys, values = read_vectors(words, format, encoding)
    phrase_keys, phrase_values = (
        read_vectors(phrases, format, encoding, words) if phrases else (keys, values)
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
            len(phrase_keys) - len(pairs),
            len(phrase_keys),
            phrases,
            words,
        )
    keys = _with_own_tags(keys)
    _check_coverage(keys, counts_from.vocabulary, words)
    device = counts_from.device
    return replace(
        counts_from,
        keys=keys,
        vectors=torch.as_tensor(values, device=device),
        targets=torch.arange(min(len(keys), len(counts_from.targets)), device=device),
        phrases=torch.tensor([*pairs.values()], device=device).long().reshape(-1, 2),
        phrase_vectors=torch.as_tensor(phrase_values[[*pairs]], device=device),
    )


def _with_own_tags(keys: list[str]) -> list[str]:
    """Respell keys such as `car_NOUN` as `car-n`, under which words are looked up."""
    taken, parts = set(keys), (key.rpartition("_") for key in keys)
    terms = (
        f"{word}-{_UNIVERSAL_TAGS[tag]}" if word and tag in _UNIVERSAL_TAGS else None
        for word, _, tag in parts
    )
    return [
        term if term and term not in taken else key for key, term in zip(keys, terms, strict=True)
    ]


def _check_coverage(keys: list[str], vocabulary: Vocabulary, path: Path) -> None:
    """Stop if no key is a word, and warn if most common words have no vector."""
    known = set(keys)

    def has_vector(term: str) -> bool:
        return term in known or lemma_of(term) in known

    shown = ", ".join(map(repr, keys[:_SHOWN_KEYS]))
    advice = f"Its keys start {shown}. They should be lower-case words, such as car or car-n."
    if not any(map(_PLAIN_WORD.fullmatch, keys)) and not any(map(has_vector, vocabulary.terms)):
        raise NpbracketError(f"No key of {path} is a word. {advice}")
    common = [t for t in vocabulary.terms if tag_of(t) in (NOUN, ADJECTIVE)][:_COMMON_WORDS]
    if 2 * (found := sum(map(has_vector, common))) < len(common):
        log.warning(
            "%s has vectors for only %d of the corpus's %d commonest nouns and adjectives. %s",
            path,
            found,
            len(common),
            advice,
        )


def _word_pairs(keys: list[str], words: list[str]) -> dict[int, list[int]]:
    """Map the place of each key that joins two of the words to the rows of those words."""
    rows = {word: row for row, word in enumerate(words)}
    parts = (key.replace(" ", "_").split("_") for key in keys)
    return {
        place: [rows[word] for word in pair]
        for place, pair in enumerate(parts)
        if len(pair) == 2 and all(word in rows for word in pair)
    }


def export_vectors(space: Space, words: Path, phrases: Path | None, format: str) -> None:
    """Write the word vectors to `words`, and the observed phrases' to `phrases` if given."""
    write_vectors(words, space.keys, space.vectors.cpu().numpy(), format)
    if phrases:
        keys = [f"{space.keys[first]}_{space.keys[last]}" for first, last in space.phrases.tolist()]
        write_vectors(phrases, keys, space.phrase_vectors.cpu().numpy(), format)
