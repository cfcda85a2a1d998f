"""Choosing the phrases whose labels would teach a model most."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.bracketer import Bracketer, as_texts
from npbracket.datasets.unlabelled import ListedPhrase
from npbracket.language.phrase import count_determiners
from npbracket.language.tagger import lemmas
from npbracket.language.terms import Terms, match_key
from npbracket.language.typography import without_outer_marks

_BATCH = 4096
_LIKELY_NOUN_PHRASE = 0.5

Doubt = tuple[ListedPhrase, Bracketing]


def least_sure(
    model: Bracketer,
    phrases: Iterable[str],
    count: int,
    *,
    terms: Iterable[str] | str | None = None,
    noun_phrases: bool = False,
) -> list[Bracketing]:
    """Return the answers for the `count` distinct phrases that are most worth labelling.

    First comes the phrase whose second tree is closest in probability to its best. Left out are
    inflections of an earlier phrase, those with one reading, those that the model has learnt or
    knows no word of, and those that it does not take for noun phrases, unless you vouch for them
    with `noun_phrases`. The phrases may be a stream of any length.
    """
    stream = [phrases] if isinstance(phrases, str) else phrases
    rows = (ListedPhrase(text) for text in stream if isinstance(text, str))
    index = None if terms is None else Terms(as_texts(terms))
    return [answer for _, answer in least_sure_rows(model, rows, count, index, noun_phrases)]


def least_sure_rows(
    model: Bracketer,
    rows: Iterable[ListedPhrase],
    count: int,
    terms: Terms | None,
    noun_phrases: bool,
) -> list[Doubt]:
    """Choose among a list's rows as `least_sure` does, and return each with its answer."""
    return heapq.nlargest(count, _doubts(model, _distinct(rows), terms, noun_phrases), _closeness)


def _closeness(doubt: Doubt) -> float:
    """Return a ratio, which, unlike a probability, does not fall merely as a phrase grows."""
    _, answer = doubt
    return answer.other_structures[0][1] / (answer.probability or 1)


def _distinct(rows: Iterable[ListedPhrase]) -> Iterator[ListedPhrase]:
    seen = set()
    for row in rows:
        words = without_outer_marks(row.text).split()
        key = " ".join(lemmas([match_key(word) for word in words[count_determiners(words) :]]))
        if not (key in seen or row.is_filler or row.problem):
            seen.add(key)
            yield row


def _doubts(
    model: Bracketer, rows: Iterator[ListedPhrase], terms: Terms | None, noun_phrases: bool
) -> Iterator[Doubt]:
    while batch := list(islice(rows, _BATCH)):
        if not noun_phrases:
            chances = model.noun_phrase_probabilities([row.text for row in batch])
            batch = [row for row, p in zip(batch, chances, strict=True) if p >= _LIKELY_NOUN_PHRASE]
        texts, sentences = [row.text for row in batch], [row.sentence for row in batch]
        answers = model.bracket(texts, sentences, k_best=2, terms=terms, noun_phrases=True)
        words = [answer.words for answer in answers]
        are_learnt = model.learnt.contains(words) if model.learnt else [False] * len(batch)
        for row, answer, is_learnt in zip(batch, answers, are_learnt, strict=True):
            is_readable = len(answer.unknown) < len(answer.words)
            if answer.other_structures and is_readable and not is_learnt:
                yield row, answer
