"""Splitting a written phrase into determiners and words, and what their spelling gives away."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby

import numpy as np

from npbracket.bracketing.model import Refusal
from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.language.english import CONJUNCTIONS, DETERMINERS, MULTIPLIERS, NUMERALS
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import ADJECTIVE, ADVERB, plain_form, tag_of, term_of
from npbracket.language.typography import plain_typography, without_outer_marks
from npbracket.space.space import Space

_DETERMINERS = {
    *DETERMINERS,
    *NUMERALS,
    *MULTIPLIERS,
    "whose",
    "which",
    "what",
    "either",
    "neither",
}
_DETERMINERS |= {"all", "both", "such", "many", "much", "few", "several", "only"}
_DEGREE_WORDS = frozenset(["very", "too", "most", "more", "less", "least"])
_ALSO_NOUNS = frozenset(["can", "will", "may", "might", "one", "two", "three", "well", "being"])
_WORD = re.compile(r"[$#]?\w[\w\u0300-\u036f\u00ad'’‐‑–&/.,+%-]*")
_POSSESSIVE = re.compile(r".(?:'s|s')$")
_SPELLING_WEIGHT = 5.0  # in log odds: it outweighs all but the surest decisions


class _Kind(Enum):
    CONTENT = auto()
    ADVERB = auto()
    NUMBER = auto()
    DETERMINER = auto()
    POSSESSIVE = auto()
    CONJUNCTION = auto()
    FUNCTION_WORD = auto()
    PUNCTUATION = auto()


_LEADING = {_Kind.DETERMINER, _Kind.NUMBER, _Kind.POSSESSIVE}
_INNER = {_Kind.CONTENT, _Kind.ADVERB, _Kind.NUMBER, _Kind.CONJUNCTION}
_PROBLEMS = {
    _Kind.DETERMINER: "a determiner inside the phrase",
    _Kind.POSSESSIVE: "a possessive inside the phrase",
    _Kind.FUNCTION_WORD: "a preposition or other function word",
    _Kind.PUNCTUATION: "punctuation",
}


def split(text: str, sentence: str | None = None) -> Phrase:
    """Split a phrase as it was written. Numerals and possessors at its start are determiners."""
    tokens = without_outer_marks(text).split(maxsplit=10 * SHORT_PHRASE_WORDS)
    if not tokens:
        raise Refusal("empty: there are no words")
    kinds, start = _kinds(tokens), 0
    while start < len(tokens) - 1 and kinds[start] in _LEADING:
        start += 1
    words = tuple(token.rstrip(",") or token for token in tokens[start:])
    if problem := _problem(words, kinds[start:]):
        raise Refusal(problem)
    return Phrase(words, determiners=tuple(tokens[:start]), sentence=sentence)


def split_readable(phrases: Sequence[Phrase]) -> dict[int, Phrase]:
    """Split those labelled phrases that are not refused and lose no word, by their positions."""
    readable = {}
    for position, phrase in enumerate(phrases):
        with suppress(Refusal):
            own = split(phrase.text)
            if len(own.determiners + own.words) == len(phrase.words):
                readable[position] = own
    return readable


def plain_words(phrase: Phrase) -> list[str]:
    """Return the words as they are looked up, without quotes or typographic forms."""
    return [_plain(word) for word in phrase.words]


def unknown_words(phrases: Sequence[Phrase], space: Space) -> list[list[str]]:
    """Return the words that have no vector, for each of some phrases of one length."""
    known = space.finder.find([*map(plain_words, phrases)]).is_known.tolist()
    return [
        [
            word
            for word, is_known in zip(phrase.words, flags, strict=True)
            if not (is_known or is_conjunction(word))
        ]
        for phrase, flags in zip(phrases, known, strict=True)
    ]


def coordinates(phrase: Phrase) -> bool:
    """Say whether the phrase has a conjunction."""
    return any(map(is_conjunction, phrase.words))


def _plain(word: str) -> str:
    return plain_typography(word).strip('"') or word


def _kinds(tokens: Sequence[str]) -> list[_Kind]:
    is_shouted = " ".join(tokens).isupper()
    return [_kind(_plain(t.lower() if is_shouted and t != "A" else t)) for t in tokens]


def is_conjunction(word: str) -> bool:
    """Return whether the word is "and", "or" or "&"."""
    return plain_form(plain_typography(word)) in (*CONJUNCTIONS, "&")


@lru_cache(maxsize=1 << 16)
def _kind(token: str) -> _Kind:
    form = plain_form(token)
    if is_conjunction(form):
        return _Kind.CONJUNCTION
    if not _WORD.fullmatch(token):
        return _Kind.PUNCTUATION
    if form.endswith(","):  # as in "big, red car"
        is_listed_adjective = tag_of(term_of(form[:-1])) == ADJECTIVE
        return _Kind.CONTENT if is_listed_adjective else _Kind.PUNCTUATION
    if _POSSESSIVE.search(form):
        return _Kind.POSSESSIVE
    if form in _DEGREE_WORDS or tag_of(term_of(form)) == ADVERB:
        return _Kind.ADVERB
    if term_of(form) or (token.isupper() and len(token) > 1 and form not in _DETERMINERS):
        return _Kind.CONTENT
    if form in _DETERMINERS:  # "vitamin A" and "type two" are fine inside a phrase
        return _Kind.NUMBER if token == "A" or form in _ALSO_NOUNS else _Kind.DETERMINER
    if any(character.isdigit() for character in form):
        return _Kind.NUMBER
    return _Kind.CONTENT if len(form) == 1 or form in _ALSO_NOUNS else _Kind.FUNCTION_WORD


def _problem(words: Sequence[str], kinds: list[_Kind]) -> str | None:
    if len(words) > SHORT_PHRASE_WORDS:
        return f"too long: the limit is {SHORT_PHRASE_WORDS} words. Give one noun phrase a line"
    for word, kind in zip(words, kinds, strict=True):
        if kind not in _INNER:
            return f"unsupported: {_PROBLEMS[kind]} ({word})"
    inner = kinds[1:-1].count(_Kind.CONJUNCTION)
    if (count := kinds.count(_Kind.CONJUNCTION)) and not (count == inner == 1 and len(words) <= 4):
        return "unsupported: coordination other than 'X and Y', 'X Y and Z' or 'X and Y Z'"
    return None


def spelling_scores(phrase: Phrase) -> np.ndarray:
    """Return the span scores that keep a name whole, and an adverb with its adjective."""
    words, text = plain_words(phrase), " ".join(phrase.determiners + phrase.words)
    scores = np.zeros((len(words) + 1, len(words) + 1))
    if (text.isupper() or text.islower()) and _Kind.ADVERB not in _kinds(words):
        return scores
    for position, word in enumerate(words[:-1]):
        if _kind(word) == _Kind.ADVERB and tag_of(term_of(words[position + 1])) == ADJECTIVE:
            scores[position, position + 2] += _SPELLING_WEIGHT
    for is_name, run in groupby(range(len(words)), lambda position: words[position][0].isupper()):
        start, *rest = run
        if is_name and rest:
            end = rest[-1] + 1
            # "Former Microsoft executive": an opening adjective's capital says nothing.
            opens = start == 0 and not phrase.determiners and tag_of(term_of(words[0])) == ADJECTIVE
            scores[start + 1 + opens : end, end + 1 :] -= _SPELLING_WEIGHT
            scores[:start, start + 1 : end] -= _SPELLING_WEIGHT
    return scores
