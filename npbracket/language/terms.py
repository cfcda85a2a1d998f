"""Known terms, which a tree must keep whole."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import is_plural, lemma_of, plain_form, term_of
from npbracket.language.tree import Span, crosses
from npbracket.language.typography import plain_typography


@lru_cache(maxsize=1 << 18)
def match_key(word: str) -> str:
    """Return the word without its case, its plural or possessive ending, and the marks on it."""
    form = plain_form(plain_typography(word)).strip("\"'()[],;:").removesuffix("'s")
    term = term_of(form)
    # The lexicon takes some plurals, such as "runs", for verbs.
    return lemma_of(term) if term and (form.endswith("s") or is_plural(form, term)) else form


class Terms:
    """An index of terms. Finding them in a phrase takes no longer if there are many."""

    def __init__(self, terms: Iterable[str]) -> None:
        keys = (tuple(map(match_key, term.split())) for term in terms)
        self._keys = {key[1:] if key[:1] == ("the",) else key for key in keys}
        self._openings = {key[:2] for key in self._keys}

    def constrain(self, phrase: Phrase) -> Phrase:
        """Return the phrase with its terms as its spans.

        A determiner that starts a term, as "no" does in "no fly zone rules", becomes a word.
        """
        words, count = phrase.determiners + phrase.words, len(phrase.determiners)
        found = self.spans_in(words)
        if not found:
            return phrase
        if len(words) <= MAX_PHRASE_WORDS:
            count = min([count, *(start for start, end in found if count < end < len(words))])
        inner = {(start - count, end - count) for start, end in found if start >= count}
        return replace(
            phrase,
            determiners=words[:count],
            words=words[count:],
            spans=frozenset(inner - {(0, len(words) - count)}),
        )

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
        if len(found) < 2:
            return frozenset(found)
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
