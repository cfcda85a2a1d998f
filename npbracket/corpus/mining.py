"""Noun phrases of every kind from a corpus, found by patterns over classes of words.

The patterns make mistakes. That does little harm, as a teacher will label whatever they find.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import pyarrow as pa

from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.common.progress import progress
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import FINDERS, SpacedTokens
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.language import english
from npbracket.language.tagger import ADJECTIVE, ADVERB, NOUN, tag_of

# Each token is a letter: n, j, r (noun, adjective, adverb), C (capitalised), # (number), s ('s),
# d (determiner), p (preposition), & (conjunction), v (clause word), x (other word), or its mark.
_MODIFIER = r"(?:[nC]s|j,(?=j)|\$#|#%|[njC#r])"
_RUN = rf"{_MODIFIER}*(?:C#|[nC])"
_SHAPES = {
    "run": _RUN,
    "coordination": rf"{_MODIFIER}+(?:(?:,{_MODIFIER}+){{1,2}},?)?&{_RUN}",
    "aside": rf"{_RUN}\([Cn]+\)(?:{_RUN})?",
    "preposition": rf"{_RUN}(?:pd?{_RUN}(?:&{_RUN})?){{1,2}}",
}
_PATTERNS = {
    shape: re.compile(rf"(?<=[dp.v])(?=[njC#r$]{{2}}|[njC#][s,&p(])(?:{pattern})(?=[.,()pv])")
    for shape, pattern in _SHAPES.items()
}
_TRAITS = {"s": "possessor", "#": "number", "C": "name"}
_CLOSED_CLASSES = {
    **dict.fromkeys(english.DETERMINERS - {"that"}, "d"),
    **dict.fromkeys(english.ALL_PREPOSITIONS, "p"),
    **dict.fromkeys(english.COORDINATORS - {"but"}, "&"),
    **dict.fromkeys(english.CLAUSE_WORDS, "v"),
    **dict.fromkeys(english.NUMERALS, "#"),
    **dict.fromkeys(english.DEGREE_WORDS, "r"),
    **dict.fromkeys(["'s", "’s"], "s"),
    **dict.fromkeys(".;:?!", "."),
    **{mark: mark for mark in ",()$%"},
}
_FAR_COMMONER = 20  # a capitalised form this much rarer than its lower case is no name
_TIGHT_MARK = re.compile(r" (?=['’]s\b|[,)%])|(?<=[($]) ")


def mine_shards(
    corpus: Corpus, wanted: Mapping[str, int], seed: int = 0
) -> list[list[tuple[str, ...]]]:
    """Draw up to the `wanted` number of distinct phrases of each kind, and group them by shard.

    The kinds are three words, plain, name, number, possessor, coordination, aside and preposition.
    """
    found: dict[str, dict[str, int]] = {kind: {} for kind in wanted}
    by_shard: list[list[tuple[str, ...]]] = []
    for number, shard in enumerate(progress(corpus.shards(), "Mining phrases")):
        text, forms = SpacedTokens(shard, pa.array([], pa.string())), shard.forms.to_pylist()
        classes = np.array([ord(c) for c in map(_class, forms, shard.terms.to_pylist())], np.uint8)
        for kind, start, end in _matches(text.per_token(classes, ord(".")).tobytes().decode()):
            if kind in found:
                written = " ".join([forms[token] for token in text.tokens[start:end].tolist()])
                found[kind].setdefault(written, number)
        by_shard.append([])
    random = np.random.default_rng(seed)
    for kind, count in wanted.items():
        candidates = [*found[kind].items()]
        for position in random.permutation(len(candidates))[:count].tolist():
            written, number = candidates[position]
            by_shard[number].append(tuple(_TIGHT_MARK.sub("", written).split()))
    return by_shard


def shard_counts(
    corpus: Corpus, patterns: Mapping[str, PatternCounts]
) -> Iterator[dict[str, np.ndarray]]:
    """Yield how much of each count in the corpus's `patterns`, pruned or whole, a shard gave."""
    terms = pa.array(corpus.vocabulary.terms, pa.string())
    for shard in progress(corpus.shards(), "Counting each shard"):
        text, own = SpacedTokens(shard, terms), {}
        for name, table in patterns.items():
            keys, counts = np.unique(pack_ids(*FINDERS[name](text)), return_counts=True)
            _, listed, found = np.intersect1d(table.keys, keys, True, return_indices=True)
            own[name] = np.zeros_like(table.counts)
            own[name][listed] = counts[found]
        yield own


def _class(form: str, term: str) -> str:
    if closed := _CLOSED_CLASSES.get(form.lower()):
        return "C" if form in english.NAMES_LIKE_FUNCTION_WORDS else closed
    if not term:
        return "#" if form[0].isdigit() else "C" if form.isupper() and form != "I" else "x"
    if form[0].isupper():
        return "C"
    return tag_of(term) if tag_of(term) in (NOUN, ADJECTIVE, ADVERB) else "x"


def _matches(classes: str) -> Iterator[tuple[str, int, int]]:
    for shape, pattern in _PATTERNS.items():
        for match in pattern.finditer(classes):
            length = len(own := match[0]) - sum(map(own.count, "s,()$%"))
            if 3 + (shape == "preposition") <= length <= SHORT_PHRASE_WORDS:
                plain = "three words" if length == 3 else "plain"
                trait = next((kind for sign, kind in _TRAITS.items() if sign in own), plain)
                yield trait if shape == "run" else shape, *match.span()


def common_forms(corpus: Corpus, count: int) -> list[str]:
    """Return the commonest words as they are written, less capitals that only open a sentence."""
    counts: Counter[str] = Counter()
    for shard in progress(corpus.shards(), "Counting word forms"):
        for form, own in zip(shard.forms.to_pylist(), shard.form_counts.tolist(), strict=True):
            counts[form] += own
    forms = (
        form
        for form, own in counts.most_common()
        if not form[0].isdigit() and (form.islower() or _FAR_COMMONER * own > counts[form.lower()])
    )
    return list(islice(forms, count))
