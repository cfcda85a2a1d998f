"""Splitting a written phrase into determiners and words, and what their spelling gives away."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby

import numpy as np

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.tagger import ADJECTIVE, ADVERB, plain_form, tag_of, term_of
from npbracket.language.tree import CONJUNCTIONS, DETERMINERS, without_outer_marks

_MULTIPLIERS = {"dozen", "hundred", "thousand", "million", "billion", "trillion"}
_NUMERALS = {"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
_NUMERALS |= {"eleven", "twelve", "twenty", *_MULTIPLIERS}
_DETERMINERS = {*DETERMINERS, *_NUMERALS, "whose", "which", "what", "either", "neither", "all"}
_DETERMINERS |= {"both", "such", "many", "much", "few", "several", "only"}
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


@dataclass(frozen=True, slots=True)
class PhraseTokens:
    """A phrase's leading determiners and its other words, or else why it cannot be bracketed."""

    determiners: list[str]
    words: list[str]
    problem: str | None = None
    is_coordination: bool = False
    has_spelling_clues: bool = False


def read_tokens(text: str) -> PhraseTokens:
    """Split a phrase as it was written. Numerals and possessors at its start are determiners."""
    tokens = without_outer_marks(text).split(maxsplit=10 * MAX_PHRASE_WORDS)
    if not tokens:
        return PhraseTokens([], [], "empty: there are no words")
    is_shouted = text.isupper()
    kinds = [_kind(token.lower() if is_shouted and token != "A" else token) for token in tokens]
    start = 0
    while start < len(tokens) - 1 and kinds[start] in _LEADING:
        start += 1
    determiners = _group_numerals(tokens[:start]) if start > 1 else tokens[:start]
    words, kinds = [token.rstrip(",") or token for token in tokens[start:]], kinds[start:]
    return PhraseTokens(
        determiners,
        words,
        _problem(words, kinds),
        _Kind.CONJUNCTION in kinds,
        _Kind.ADVERB in kinds or not (is_shouted or text.islower()),
    )


def _group_numerals(tokens: list[str]) -> list[str]:
    """Join an amount into one determiner, as in "a ($5 million) loan"."""
    grouped: list[str] = []
    for position, token in enumerate(tokens):
        if position and token.lower() in _MULTIPLIERS and _is_numeral(tokens[position - 1]):
            token = f"({grouped.pop()} {token})"
        grouped.append(token)
    return grouped


def _is_numeral(token: str) -> bool:
    return token.lower() in _NUMERALS or any(map(str.isdigit, token))


def is_conjunction(word: str) -> bool:
    """Return whether the word is "and", "or" or "&"."""
    return plain_form(word) in (*CONJUNCTIONS, "&")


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


def _problem(words: list[str], kinds: list[_Kind]) -> str | None:
    if len(words) > MAX_PHRASE_WORDS:
        return f"too long: the limit is {MAX_PHRASE_WORDS} words. Give one noun phrase a line"
    for word, kind in zip(words, kinds, strict=True):
        if kind not in _INNER:
            return f"unsupported: {_PROBLEMS[kind]} ({word})"
    inner = kinds[1:-1].count(_Kind.CONJUNCTION)
    if (count := kinds.count(_Kind.CONJUNCTION)) and not (count == inner == 1 and len(words) <= 4):
        return "unsupported: coordination other than 'X and Y', 'X Y and Z' or 'X and Y Z'"
    return None


def spelling_scores(phrase: PhraseTokens) -> np.ndarray:
    """Return the span scores that keep a name whole, and an adverb with its adjective."""
    words = phrase.words
    scores = np.zeros((len(words) + 1, len(words) + 1))
    if not phrase.has_spelling_clues:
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
