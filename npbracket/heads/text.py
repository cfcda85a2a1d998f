"""A corpus as ids of word forms. Function words stay, punctuation goes, and no tag is read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from npbracket.common.cache import fingerprint
from npbracket.common.progress import progress
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.raw_text import tokens_of
from npbracket.errors import NpbracketError, quoted
from npbracket.language.tagger import plain_form
from npbracket.space.sparse_matrix import tally

BOUNDARY, RARE = 0, 1
FIRST_WORD = 2
_RESERVED = ["<boundary>", "<rare>"]
_PUNCTUATION = -1
_WORD = re.compile(r"[^\W_]|[%&]")
_PENN_BRACKET = re.compile(r"-[LR][RCS]B-")
_NUMBER = re.compile(r"\d(?:[\d.,:/\\]*\d)?")


def is_word(token: str) -> bool:
    """Tell words, numbers, % and & from punctuation."""
    return bool(_WORD.search(token)) and not _PENN_BRACKET.fullmatch(token)


def split_words(sentence: str) -> list[str]:
    """Split a sentence as corpus text is split, and drop the punctuation."""
    if not (words := [token for token in tokens_of(sentence) if is_word(token)]):
        raise NpbracketError(f'{quoted(sentence)} holds no word. Give some, such as "green car".')
    return words


def form_of(token: str) -> str:
    """Write the token in lower case, with 0 in place of every number."""
    return _NUMBER.sub("0", plain_form(token))


class Forms:
    """A numbered list of word forms. Any form that is not listed gets the id RARE."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._ids = {name: n for n, name in enumerate(names) if n >= FIRST_WORD}

    def __len__(self) -> int:
        return len(self.names)

    def ids(self, tokens: Iterable[str]) -> np.ndarray:
        return np.array([self._ids.get(form_of(token), RARE) for token in tokens], np.int64)


class FormStream:
    """The words of a corpus and then of some extra sentences, read a shard at a time as ids."""

    def __init__(self, corpus: Corpus, extra: Sequence[Sequence[str]], max_words: int) -> None:
        self.corpus, self._max_words = corpus, max_words
        self._extra = [list(sentence) for sentence in extra if sentence]
        self.key = fingerprint(corpus.key, self._extra, max_words)

    @cached_property
    def token_counts(self) -> Counter[str]:
        """How often each word occurs, spelled and capitalised as it was written."""
        counts: Counter[str] = Counter()
        for spellings, tokens, _ in self._parts("Counting word forms"):
            # In order of first use, so that ties in `forms` depend on the text alone.
            used, firsts, tallies = np.unique(tokens, return_index=True, return_counts=True)
            for n in firsts.argsort():
                if is_word(spelling := spellings[used[n]]):
                    counts[spelling] += int(tallies[n])
        return counts

    @cached_property
    def forms(self) -> Forms:
        """The commonest forms, and all those of the extra sentences, by falling frequency."""
        counts: Counter[str] = Counter()
        for token, count in self.token_counts.items():
            counts[form_of(token)] += count
        if len(counts) < 2:
            raise NpbracketError("The corpus has under two distinct words. Use a larger one.")
        kept = {form_of(token) for sentence in self._extra for token in sentence}
        ranked = enumerate(counts.most_common())
        return Forms(_RESERVED + [f for n, (f, _) in ranked if n < self._max_words or f in kept])

    @cached_property
    def capital_counts(self) -> np.ndarray:
        """How often each form is written with a capital first letter."""
        capitalised = {token: n for token, n in self.token_counts.items() if token[0].isupper()}
        return np.bincount(self.forms.ids(capitalised), [*capitalised.values()], len(self.forms))

    @cached_property
    def bigrams(self) -> sparse.csr_array:
        """How often each form, or the boundary, comes just before each other."""
        shape = (len(self.forms), len(self.forms))
        total = sparse.csr_array(shape)
        for ids in self.blocks("Counting bigrams"):
            total += tally(ids[:-1], ids[1:], shape)
        return total

    def blocks(self, label: str) -> Iterator[np.ndarray]:
        """Yield runs of whole sentences as ids, with one BOUNDARY around each sentence."""
        for spellings, tokens, starts in self._parts(label):
            lookup = np.where(
                list(map(is_word, spellings)), self.forms.ids(spellings), _PUNCTUATION
            )
            ids = np.insert(lookup[tokens], np.append(starts, len(tokens)), BOUNDARY)
            ids = ids[ids != _PUNCTUATION]
            yield ids[np.append(True, (ids[1:] != BOUNDARY) | (ids[:-1] != BOUNDARY))]

    def _parts(self, label: str) -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
        """Yield each shard's spellings, tokens (as indexes into them) and sentence starts."""
        for shard in progress(self.corpus.shards(), label):
            yield shard.forms.to_pylist(), shard.tokens, shard.sentence_starts
        if self._extra:
            spellings = [token for sentence in self._extra for token in sentence]
            starts = np.cumsum([0, *map(len, self._extra[:-1])])
            yield spellings, np.arange(len(spellings)), starts
