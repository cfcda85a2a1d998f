"""Known terms, which a tree must keep whole."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from npbracket.language.phrase import count_determiners
from npbracket.language.tagger import is_plural, lemma_of, plain_form, term_of
from npbracket.language.tree import Span, crosses
from npbracket.language.typography import plain_typography


@lru_cache(maxsize=1 << 18)
def match_key(word: str) -> str:
    """Return the word without its case, its plural or possessive ending, and the marks on it."""
    form = plain_form(plain_typography(word)).strip("\"'()[],;:").removesuffix("'s")
    term = term_of(form)
    return lemma_of(term) if is_plural(form, term) else form


class Terms:
    """An index of terms. Finding them in a phrase takes no longer if there are many."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._keys: set[tuple[str, ...]] = set()
        for words in map(str.split, terms):
            self._keys.add(tuple(map(match_key, words[count_determiners(words) :])))
        self._openings = {key[:2] for key in self._keys}

    def spans_in(self, words: Sequence[str]) -> frozenset[Span]:
        """Return the places of the terms among the words, such that one tree can have them all.

        Of two terms that cross, the longer is kept. If they are equally long, neither is, and the
        model decides.
        """
        keys = tuple(map(match_key, words))
        found = [
            (start, end)
            for start in range(len(keys) - 1)
            if keys[start : start + 2] in self._openings
            for end in range(start + 2, len(keys) + 1)
            if keys[start:end] in self._keys and end - start < len(keys)
        ]
        kept: list[Span] = []
        for _, equally_long in groupby(sorted(found, key=_shortness), _shortness):
            fitting = [span for span in equally_long if not _crosses_any(span, kept)]
            kept += [span for span in fitting if not _crosses_any(span, fitting)]
        return frozenset(kept)


def _shortness(span: Span) -> int:
    return span[0] - span[1]


def _crosses_any(span: Span, others: Iterable[Span]) -> bool:
    return any(crosses(span, other) for other in others)


@lru_cache(maxsize=1)
def indexed(terms: tuple[str, ...]) -> Terms:
    """Return the index of these terms, which is kept for the next call with the same ones."""
    return Terms(terms)
