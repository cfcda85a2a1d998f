"""A corpus's counts as they would be without some of its sentences.

A mined phrase is in the corpus, so all of its bigrams have been seen, as a user's may not have.
A model that learns from such phrases must be shown counts that leave their sentences out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from npbracket.common.progress import progress
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import FINDERS, SpacedTokens
from npbracket.corpus.patterns import PatternCounts, pack_ids

Place = tuple[int, int]
"""A shard's number, and a sentence's in it."""


def counts_without(
    corpus: Corpus, patterns: Mapping[str, PatternCounts], places: Iterable[Place]
) -> dict[str, PatternCounts]:
    """Subtract the sentences at `places` from the corpus's `patterns`, pruned or whole."""
    sentences = defaultdict(list)
    for shard_number, sentence in places:
        sentences[shard_number].append(sentence)
    terms = pa.array(corpus.vocabulary.terms, pa.string())
    counts = {name: table.counts.copy() for name, table in patterns.items()}
    for number, shard in enumerate(progress(corpus.shards(), "Leaving out mined sentences")):
        is_kept = np.isin(shard.token_sentences, sentences[number])
        starts = np.flatnonzero(np.diff(shard.token_sentences[is_kept], prepend=-1))
        left_out = replace(shard, tokens=shard.tokens[is_kept], sentence_starts=starts)
        text = SpacedTokens(left_out, terms)
        for name, table in patterns.items():
            pairs = FINDERS[name](text)
            keys = pack_ids(*pairs)[table(*pairs) > 0]
            np.subtract.at(counts[name], np.searchsorted(table.keys, keys), 1)
    return {
        name: PatternCounts(patterns[name].keys, left).where(left > 0)
        for name, left in counts.items()
    }
