"""Cutting a text into the words that the recursive model reads."""

import re

from npbracket.bracketing.model import Refusal
from npbracket.bracketing.recursive.spelling import is_conjunction
from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.phrase import Phrase, count_determiners
from npbracket.language.typography import without_outer_marks

_ADDRESS = re.compile(r"://|\bwww\.\w|\w@\w+\.\w")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_MARKS = "\"'“”‘’,;:"


def split_text(text: str, sentence: str | None = None, reads_no: bool = False) -> Phrase:
    """Split a text into its determiners and its words, which keep their marks and capitals."""
    if not _LETTER_OR_DIGIT.search(text):
        raise Refusal("empty: there are no words")
    tokens = without_outer_marks(text).split(maxsplit=10 * MAX_PHRASE_WORDS)
    skipped = count_determiners(tokens, reads_no)
    words = tuple(tokens[skipped:])
    if len(words) > MAX_PHRASE_WORDS:
        raise Refusal(
            f"too long: the limit is {MAX_PHRASE_WORDS} words. Give one noun phrase a line"
        )
    if ("." in text or ":" in text) and _ADDRESS.search(text):
        raise Refusal("not a noun phrase: it holds a web or email address")
    if is_conjunction(words[-1]) or is_conjunction(words[0]):
        raise Refusal("not a noun phrase: a conjunction lacks one of its two sides")
    return Phrase(words, determiners=tuple(tokens[:skipped]), sentence=sentence)


def without_marks(word: str) -> str:
    """Return a word without the quotes, commas and brackets around it, but with those within."""
    bare = word.strip(f"{_MARKS}()[]")
    return (bare if bare.count("(") == bare.count(")") else word.strip(_MARKS)) or word
