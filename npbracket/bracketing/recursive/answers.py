"""Reading a text as a phrase for the chart, and writing the chart's trees as an answer."""

import re
from functools import lru_cache

from npbracket.bracketing.model import Refusal
from npbracket.bracketing.recursive.chart import splits_of
from npbracket.bracketing.recursive.spelling import is_conjunction
from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.english import ABBREVIATIONS, FINAL_ABBREVIATIONS
from npbracket.language.phrase import Phrase, count_determiners
from npbracket.language.tree import OUTSIDE, Tree
from npbracket.language.typography import without_outer_marks

_ADDRESS = re.compile(r"://|\bwww\.\w|\w@\w+\.\w")
_ABBREVIATION = re.compile(f"{ABBREVIATIONS}|{FINAL_ABBREVIATIONS}")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def split(text: str, sentence: str | None = None) -> Phrase:
    """Split a text into its determiners and its words, which keep their marks and capitals."""
    tokens = without_outer_marks(text).split(maxsplit=10 * MAX_PHRASE_WORDS)
    if not _LETTER_OR_DIGIT.search(text):
        raise Refusal("empty: there are no words")
    if tokens and _ABBREVIATION.fullmatch(tokens[-1]) and f"{tokens[-1]}." in text[-12:]:
        tokens[-1] += "."
    skipped = count_determiners(tokens)
    words, problem = tokens[skipped:], None
    if len(words) > MAX_PHRASE_WORDS:
        problem = f"too long: the limit is {MAX_PHRASE_WORDS} words. Give one noun phrase a line"
    elif _ADDRESS.search(text):
        problem = "not a noun phrase: it holds a web or email address"
    elif is_conjunction(words[-1]) or is_conjunction(words[0]):
        problem = "not a noun phrase: a conjunction lacks one of its two sides"
    if problem:
        raise Refusal(problem)
    return Phrase(tuple(words), determiners=tuple(tokens[:skipped]), sentence=sentence)


@lru_cache(maxsize=1 << 14)
def tree_of(code: int, conjunctions: tuple[bool, ...]) -> tuple[Tree, str]:
    """Return a chart's tree, with "X and Y" as one constituent, and a format string to show it."""
    length = len(conjunctions)
    trees: dict[int, Tree] = {position: position for position in range(length)}
    for start, middle, _ in splits_of(code, length):
        right = trees[middle]
        parts = right if conjunctions[middle] and isinstance(right, tuple) else (right,)
        trees[start] = (trees[start], *parts)
    return trees[0], ""


@lru_cache(maxsize=1 << 14)
def arcs_of(code: int, heads_are_left: tuple[bool, ...]) -> tuple[int, ...]:
    """Return each word's head, given for each of a tree's splits which part holds the head."""
    length = len(heads_are_left) + 1
    arcs, heads = [OUTSIDE] * length, list(range(length))
    for (start, middle, _), is_left in zip(splits_of(code, length), heads_are_left, strict=True):
        left, right = heads[start], heads[middle]
        heads[start], dependent = (left, right) if is_left else (right, left)
        arcs[dependent] = heads[start]
    return tuple(arcs)
