"""A small network that finds where noun phrases start and end in a sentence.

The lexicon gives a word one class wherever it stands, so it takes "monitors" for a noun in "the
system monitors user activity". The network reads those classes in their context.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from npbracket import assets
from npbracket.common.artifacts import (
    TIGHTLY,
    pack_strings,
    read_artifact,
    replacing,
    unpack_strings,
    write_artifact,
)
from npbracket.common.progress import progress
from npbracket.language.phrase import by_length
from npbracket.language.tagger import is_listed, is_plural, lemma_of, plain_form, tag_of, term_of
from npbracket.language.tree import Span

OUTSIDE, MODIFIER, NOUN, LAST, LINK = ROLES = "ojnhp"
"""A word stands outside noun phrases, or in one as a noun, another modifier or the last word, or
it is a preposition that links a noun phrase to the one before."""
BASE_PHRASE = f"[{MODIFIER}{NOUN}]*[{NOUN}{LAST}]"

_KIND = "edges"
_DIMENSIONS, _WIDTH = 48, 64
_BATCH, _LEARNING_RATE = 32, 0.006
_LEAST_FEATURE_COUNT = 5
_SHARE_OF_WORDS_HIDDEN = 0.15
_OWN_FEATURES = 2  # the form and the lemma, which an unknown word lacks


class EdgeFinder(nn.Module):
    """Gives each word of a sentence one of the `ROLES`."""

    def __init__(self, features: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {feature: number for number, feature in enumerate(features, 1)}
        self.embedding = nn.Embedding(len(features) + 1, _DIMENSIONS, padding_idx=0)
        self.context = nn.LSTM(_DIMENSIONS, _WIDTH, 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.15)
        self.verdict = nn.Linear(2 * _WIDTH, len(ROLES))
        self.embedding.weight.data *= 0.1

    def forward(self, features: Tensor) -> Tensor:
        """Score each role of each word, in a batch of sentences of one length."""
        words = self.dropout(self.embedding(features).sum(2))
        return self.verdict(self.dropout(self.context(words)[0]))

    @torch.no_grad()
    def roles(self, sentences: Sequence[Sequence[str]]) -> list[str]:
        """Return a letter for each word of each sentence."""
        found = [""] * len(sentences)
        for positions in by_length(sentences).values():
            best = self(self._describe([sentences[n] for n in positions])).argmax(2)
            for position, row in zip(positions, best.tolist(), strict=True):
                found[position] = "".join([ROLES[number] for number in row])
        return found

    def _describe(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        rows: dict[str, int] = {}
        places = [[rows.setdefault(word, len(rows)) for word in words] for words in sentences]
        table = [[self.numbers.get(feature, 0) for feature in _features(word)] for word in rows]
        return torch.from_numpy(np.array(table)[places])

    @classmethod
    def train_on(
        cls, sentences: Sequence[Sequence[str]], roles: Sequence[str], epochs: int
    ) -> "EdgeFinder":
        """Learn from sentences and their words' roles. The caller seeds torch."""
        counts = Counter(f for words in sentences for word in words for f in _features(word))
        finder = cls([f for f, count in counts.items() if count >= _LEAST_FEATURE_COUNT])
        groups = [
            (
                finder._describe([sentences[n] for n in positions]),
                torch.tensor([[*map(ROLES.index, roles[n])] for n in positions]),
            )
            for positions in by_length(sentences).values()
        ]
        optimiser = torch.optim.AdamW(finder.parameters(), weight_decay=0.02, fused=True)
        for epoch in progress(range(epochs), "Learning edges"):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - epoch / epochs)
            for features, wanted in _shuffled_batches(groups):
                is_hidden = torch.rand(wanted.shape) < _SHARE_OF_WORDS_HIDDEN
                features[is_hidden, :_OWN_FEATURES] = 0
                scores = finder(features).transpose(1, 2)
                optimiser.zero_grad()
                nn.functional.cross_entropy(scores, wanted, reduction="sum").backward()
                optimiser.step()
        return finder.eval()

    def save(self, path: Path) -> None:
        """Save the network as a folder, in half precision."""
        arrays = {name: weights.half().numpy() for name, weights in self.state_dict().items()}
        arrays["features"] = pack_strings([*self.numbers])
        with replacing(path, _KIND) as folder:
            write_artifact(folder, _KIND, {}, arrays, TIGHTLY)

    @staticmethod
    @cache
    def load(path: Path = assets.EDGE_FINDER) -> "EdgeFinder":
        """Open the bundled network, or one that `save` wrote."""
        with read_artifact(path, _KIND) as (_, arrays), torch.random.fork_rng([]):
            finder = EdgeFinder(unpack_strings(arrays.pop("features")))
            finder.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
            return finder.eval()


def base_phrases(roles: str) -> list[Span]:
    """Return the noun phrases that some roles mark, without determiners or prepositions."""
    return [match.span() for match in re.finditer(BASE_PHRASE, roles)]


def _shuffled_batches(groups: Sequence[tuple[Tensor, Tensor]]) -> Iterator[tuple[Tensor, Tensor]]:
    batches = [(g, rows) for g in groups for rows in torch.randperm(len(g[0])).split(_BATCH)]
    for number in torch.randperm(len(batches)).tolist():
        (features, roles), rows = batches[number]
        yield features[rows], roles[rows]


@lru_cache(maxsize=1 << 16)
def _features(word: str) -> tuple[str, ...]:
    form, term = plain_form(word), term_of(word)
    lemma = lemma_of(term) or form
    stem = lemma.removesuffix("e")
    can_be_verb = any(is_listed(f"{start}ing") for start in (stem, lemma, lemma + lemma[-1:]))
    shape = re.sub("[a-z]+", "x", re.sub("[A-Z]+", "X", re.sub(r"\d+", "9", word)))
    return (
        f"form {form}",
        f"lemma {lemma}",
        f"class {tag_of(term)} {is_plural(form, term)} {can_be_verb} {is_listed(form)}",
        f"shape {shape}",
        f"ending {form[-2:]}",
        f"long ending {form[-4:]}",
    )
