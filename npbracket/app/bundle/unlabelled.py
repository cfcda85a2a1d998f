"""The phrases that the teachers label for the student: mined from a corpus, or recombined."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.recursive.inputs import Words
from npbracket.common.artifacts import (
    Arrays,
    nest,
    pack_strings,
    read_artifact,
    replacing,
    unnest,
    unpack_strings,
    write_artifact,
)
from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.mining import common_forms, mine_shards, shard_counts
from npbracket.corpus.patterns import ADJACENT, PatternCounts
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import ADJECTIVE, NOUN, tag_of, term_of
from npbracket.language.tree import Span
from npbracket.space.space import Space

_KIND = "mined"


@dataclass(frozen=True)
class Mined:
    """All that the build needs of the corpus. It can be moved to a machine that lacks the text.

    A mined phrase's bigrams have always been seen, and a user's often have not. So each phrase is
    shown with the counts of the corpus less the shard that it came from.
    """

    shard_count: int
    arrays: Arrays

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        space: Space,
        wanted: Mapping[str, int],
        form_count: int,
        excluded: LearntPhrases,
        seed: int,
    ) -> "Mined":
        """Mine phrases that share their lemmas with none that is `excluded`."""
        if space.vocabulary.terms != corpus.vocabulary.terms:
            raise NpbracketError("The space is not of this corpus. Leave out --space.")
        arrays = {"forms": pack_strings(common_forms(corpus, form_count))}
        by_shard = mine_shards(corpus, wanted, seed)
        for number, counts in enumerate(shard_counts(corpus, space.patterns)):
            texts = sorted(map(" ".join, excluded.others(by_shard[number])))
            arrays[f"{number}.phrases"] = pack_strings(texts)
            arrays |= nest(
                f"{number}.counts",
                {name: own.clip(max=255).astype(np.uint8) for name, own in counts.items()},
            )
        return cls(len(by_shard), arrays)

    def save(self, folder: Path) -> None:
        with replacing(folder, _KIND) as scratch:
            write_artifact(scratch, _KIND, {"shards": self.shard_count}, self.arrays, compress=True)

    @classmethod
    def load(cls, folder: Path) -> "Mined":
        with read_artifact(folder, _KIND) as (settings, arrays):
            return cls(settings["shards"], arrays)

    def forms(self) -> list[str]:
        """Return the corpus's commonest words as they are written."""
        return unpack_strings(self.arrays["forms"])

    def phrases(self, shard: int) -> list[Words]:
        return [text.split() for text in unpack_strings(self.arrays[f"{shard}.phrases"])]

    def counts_without(self, shard: int, space: Space) -> dict[str, PatternCounts]:
        """Return the space's counts as they would be without the shard.

        At most 255 is taken off a count, as a pair that common stays common.
        """
        own = unnest(f"{shard}.counts", self.arrays)
        left = {n: PatternCounts(t.keys, t.counts - own[n]) for n, t in space.patterns.items()}
        return pruned(left, space)


def pruned(patterns: Mapping[str, PatternCounts], space: Space) -> dict[str, PatternCounts]:
    """Drop the pairs that were seen once, except those that tell most about a noun phrase."""
    tags, kept = space.vocabulary.tags, {}
    for name, table in patterns.items():
        is_telling = np.full(len(table.keys), name == "hyphenated")
        if name == ADJACENT:
            firsts, seconds = table.pairs()
            is_telling = np.isin(tags, [NOUN, ADJECTIVE])[firsts] & (tags == NOUN)[seconds]
        kept[name] = table.where(table.counts > np.where(is_telling, 0, 1))
    return kept


def recombined(phrases: Sequence[Phrase], count: int, seed: int) -> list[Words]:
    """Make up to `count` new phrases, each by giving one phrase a like part of another.

    A corpus of prose has no queries or product titles, and few of the rarer constructions.
    """
    parts = defaultdict(list)
    for phrase in phrases:
        for span in _parts(phrase):
            parts[_role(phrase, span)].append(phrase.words[span[0] : span[1]])
    made = set()
    for own, part, other in np.random.default_rng(seed).random((count, 3)).tolist():
        phrase = phrases[int(own * len(phrases))]
        spans = [*_parts(phrase)]
        start, end = spans[int(part * len(spans))]
        like = parts[_role(phrase, (start, end))]
        made.add(phrase.words[:start] + like[int(other * len(like))] + phrase.words[end:])
    return [*sorted(words for words in made if 3 <= len(words) <= MAX_PHRASE_WORDS)]


def _parts(phrase: Phrase) -> Iterator[Span]:
    yield from sorted(phrase.spans)
    yield from ((position, position + 1) for position in range(len(phrase.words)))


def _role(phrase: Phrase, span: Span) -> tuple[object, ...]:
    """Return what a part must share with another to take its place."""
    first, last = phrase.words[span[0]], phrase.words[span[1] - 1]
    edges = span[0] == 0, span[1] == len(phrase.words), span[0] <= (phrase.head or 0) < span[1]
    marks = first[0] == "(", first[0].isupper(), "" if last[-1].isalnum() else last[-1]
    return *edges, *marks, _word_class(first), _word_class(last)


def _word_class(word: str) -> str:
    bare = word.strip("(),")
    return "#" if bare[:1].isdigit() else tag_of(term_of(bare)) or bare.lower()
