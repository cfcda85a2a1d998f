"""Choosing the words and phrases that get a vector. Every kind of space has the same ones."""

from dataclasses import dataclass

import numpy as np

from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ADJACENT
from npbracket.errors import NpbracketError
from npbracket.language.tagger import ADJECTIVE, NOUN
from npbracket.space.settings import SpaceSettings


@dataclass(frozen=True)
class Rows:
    """The rows of a space: the corpus's commonest `word_count` terms, and then `phrases`."""

    word_count: int
    targets: np.ndarray
    """The rows of the commonest nouns and adjectives, of which phrases are made."""
    phrases: np.ndarray
    """The rows of each phrase's modifier and head, commonest phrase first."""
    phrase_counts: np.ndarray


def choose_rows(corpus: Corpus, settings: SpaceSettings) -> Rows:
    """Choose the commonest terms, and the commonest pairs of a target word and a target noun."""
    tags = corpus.vocabulary.tags[: settings.words]
    nouns = np.flatnonzero(tags == NOUN)[: settings.nouns]
    targets = np.union1d(nouns, np.flatnonzero(tags == ADJECTIVE)[: settings.adjectives])
    if len(nouns) < 2:
        raise NpbracketError(
            f"The corpus has only {len(nouns)} nouns that occur {corpus.settings.min_count} times. "
            "A useful space needs millions of words; leave out corpus.path to use the bundled one."
        )
    adjacent = corpus.patterns([])[ADJACENT]
    frequent = adjacent.where(adjacent.counts >= settings.min_phrase_count)
    modifiers, heads = frequent.pairs()
    eligible = np.flatnonzero(np.isin(modifiers, targets) & np.isin(heads, nouns))
    chosen = eligible[np.argsort(-frequent.counts[eligible], kind="stable")[: settings.phrases]]
    phrases = np.stack([modifiers[chosen], heads[chosen]], axis=1)
    return Rows(len(tags), targets, phrases, frequent.counts[chosen])
