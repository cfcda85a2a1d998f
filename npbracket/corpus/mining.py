"""Three-word noun phrases from a corpus, and its counts as they would be without them.

A mined phrase is in the corpus, so both of its bigrams have been seen, as a user's may not have.
A model that learns from such phrases must be shown counts that leave their sentences out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ARTICLES, FINDERS, PREPOSITIONS, Text
from npbracket.corpus.patterns import PatternCounts, pack_ids
from npbracket.progress import progress

Place = tuple[int, int]  # a shard's number, and a sentence's in it

_OPENERS = [*ARTICLES, *PREPOSITIONS, "'s", "’s", "some", "any", "no", "many", "several", "as"]
_CLOSERS = [".", ",", ";", ":", ")", "(", "of", "in", "for", "on", "at", "with", "from", "which"]
_CLOSERS += ["is", "are", "was", "were", "has", "have", "had", "will", "would", "can", "may"]


def mine_phrases(corpus: Corpus) -> dict[tuple[str, ...], Place]:
    """Each lower-case run of two modifiers and a noun that is a whole phrase, and where it is."""
    found: dict[tuple[str, ...], Place] = {}
    for number, shard in enumerate(progress(corpus.shards(), "Mining phrases")):
        text = Text(shard, pa.array([], pa.string()))
        is_word = pc.match_substring_regex(shard.forms, "^[a-z][a-z]+(-[a-z]+)*$")
        fits = text.per_token(is_word) & text.is_nominal
        starts = np.flatnonzero(text.is_any_of(_OPENERS)) + 1
        starts = starts[fits[starts] & fits[starts + 1] & fits[starts + 2]]
        starts = starts[text.is_noun[starts + 2] & text.is_any_of(_CLOSERS)[starts + 3]]
        words = [shard.forms.take(text.tokens[starts + n]).to_pylist() for n in range(3)]
        sentences = np.cumsum(text.tokens < 0)[starts] - 1
        for *phrase, sentence in zip(*words, sentences.tolist(), strict=True):
            found.setdefault(tuple(phrase), (number, sentence))
    return found


def counts_without(
    corpus: Corpus, patterns: Mapping[str, PatternCounts], places: Iterable[Place]
) -> dict[str, PatternCounts]:
    sentences = defaultdict(list)
    for shard_number, sentence in places:
        sentences[shard_number].append(sentence)
    terms = pa.array(corpus.vocabulary.terms, pa.string())
    counts = {name: table.counts.copy() for name, table in patterns.items()}
    for number, shard in enumerate(progress(corpus.shards(), "Leaving out mined sentences")):
        is_kept = np.isin(shard.token_sentences, sentences[number])
        starts = np.flatnonzero(np.diff(shard.token_sentences[is_kept], prepend=-1))
        text = Text(replace(shard, tokens=shard.tokens[is_kept], sentence_starts=starts), terms)
        for name, table in patterns.items():
            keys = pack_ids(*FINDERS[name](text))
            np.subtract.at(counts[name], np.searchsorted(table.keys, keys[keys >= 0]), 1)
    return {
        name: PatternCounts(patterns[name].keys, left).where(left > 0)
        for name, left in counts.items()
    }
