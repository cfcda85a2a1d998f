"""Labelling mined phrases with a teacher that is too slow to ship."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy.special import expit

from npbracket.bracketing.bracketer import Bracketer
from npbracket.corpus.tagger import ADJECTIVE, lemma_of, tag_of, term_of
from npbracket.progress import progress

Phrase = tuple[str, ...]

_TWO_ADJECTIVES_SHARE = 0.3  # such phrases are common, and nearly all branch to the right
_BATCH = 2048


def choose_phrases(
    mined: Iterable[Phrase], gold: Collection[Phrase], count: int, seed: int = 0
) -> list[Phrase]:
    """A sample in which no phrase has the lemmas of a gold phrase, or of another in it."""
    random, taken = np.random.default_rng(seed), set(map(_lemmas, gold))
    candidates, chosen = sorted(mined), []
    for position in random.permutation(len(candidates)):
        words = candidates[position]
        is_easy = tag_of(term_of(words[1])) == ADJECTIVE
        if _lemmas(words) in taken or (is_easy and random.random() > _TWO_ADJECTIVES_SHARE):
            continue
        taken.add(_lemmas(words))
        chosen.append(words)
        if len(chosen) == count:
            break
    return chosen


def label_phrases(teacher: Bracketer, phrases: Sequence[Phrase]) -> np.ndarray:
    """Each phrase's probability of branching to the left."""
    starts = progress(range(0, len(phrases), _BATCH), "Labelling mined phrases")
    logits = [teacher.log_odds(phrases[start : start + _BATCH])[:, 0] for start in starts]
    return expit(np.concatenate(logits))


def _lemmas(words: Phrase) -> Phrase:
    return tuple(lemma_of(term_of(word)) or word for word in words)
