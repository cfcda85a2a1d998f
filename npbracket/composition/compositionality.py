"""How far a phrase means what its words mean: the cosine of its composed and observed vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from npbracket.common.cache import Cache
from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.composition.base import Constituent
from npbracket.composition.fitted import FittedComposition
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ADJACENT
from npbracket.corpus.raw_text import tokens_of
from npbracket.corpus.sources import CorpusSettings
from npbracket.errors import NpbracketError
from npbracket.space.observed import Observed, observe, stored_phrases
from npbracket.space.space import Space


@dataclass
class CompositionalitySettings:
    """Which phrases are common enough to get a score."""

    min_count: int = 5
    """A phrase that the corpus has fewer times than this is named as too rare."""

    def __post_init__(self) -> None:
        if self.min_count < 1:
            raise NpbracketError("compositionality.min_count must be at least 1.")


@dataclass(frozen=True)
class Compositionality:
    """The score of one phrase. Without a `cosine`, `problem` says why."""

    phrase: str
    cosine: float | None
    """High for a literal phrase, and low for an idiom."""
    occurrences: int | None
    problem: str | None = None
    observed: np.ndarray | None = field(default=None, repr=False, compare=False)
    """The phrase's observed vector, of unit length."""


@torch.no_grad()
def score_compositionality(
    model: FittedComposition,
    phrases: Iterable[str] | str,
    corpus: Corpus | Path | str | None = None,
    min_count: int = CompositionalitySettings.min_count,
    cache_dir: Path | str | None = None,
) -> list[Compositionality]:
    """Compare each phrase's composed vector with the one observed in `corpus`.

    `corpus` is a file or folder of text. Without it, only the phrases that the model's space holds
    get a score. The content words of a longer phrase are composed from the right.

    >>> import npbracket as nb
    >>> model = nb.fit_composition(nb.Space.load(), "add")
    >>> literal, idiom = nb.score_compositionality(model, ["olive oil", "hot dog"])
    >>> literal.cosine > idiom.cosine
    True
    """
    space, min_count = model.space, CompositionalitySettings(min_count).min_count
    texts = [phrases] if isinstance(phrases, str) else list(phrases)
    texts = [text if isinstance(text, str) else "" for text in texts]  # None and NaN
    if not texts:
        return []
    if isinstance(corpus, Path | str):
        corpus = Corpus(CorpusSettings(str(corpus)), Cache(cache_dir))
    tokens = [tokens_of(text) for text in texts]
    content = [[word for word in words if space.vocabulary.term_for(word)] for words in tokens]
    lexicon = _Lexicon(space, [word for words in content for word in words])
    if corpus:
        # A word that the space lacks is observed too, so that rare words stop no phrase.
        seen = observe(space, corpus, [*(words or [""] for words in tokens), *zip(lexicon.unknown)])
        lexicon.learn(seen.vectors[len(texts) :], seen.occurrences[len(texts) :] >= min_count)
    else:
        seen = _stored(space, tokens)
    observed = seen.vectors[: len(texts)].cpu().numpy()
    composed = lexicon.compose(model, content)

    results = []
    for number, (text, words) in enumerate(zip(texts, content, strict=True)):
        count, vector = int(seen.occurrences[number]), observed[number]
        if len(words) < 2:
            problem = "fewer than two content words"
        elif len(tokens[number]) > SHORT_PHRASE_WORDS:
            problem = f"too long: the limit is {SHORT_PHRASE_WORDS} words"
        elif not corpus and not vector.any():
            problem = "the space has no observed vector for it: give a corpus"
        elif corpus and count < min_count:
            problem = f"too rare: seen {count} of the {min_count} times needed"
        elif not vector.any():
            problem = "no word of the space shares its sentences"
        elif unknown := [word for word in words if word in lexicon.unknown]:
            problem = f"no vector for: {', '.join(unknown)}"
        else:
            cosine = float(composed[number] @ vector)
            results.append(Compositionality(text, cosine, count, observed=vector))
            continue
        results.append(Compositionality(text, None, count if corpus else None, problem))
    return results


def _stored(space: Space, phrases: Sequence[Sequence[str]]) -> Observed:
    """Fetch the space's own observed vectors, which it has for common two-word phrases only."""
    words = space.finder.find([words if len(words) == 2 else ("", "") for words in phrases])
    return Observed(stored_phrases(space, words.rows)[0], space.patterns[ADJACENT](*words.terms.T))


class _Lexicon:
    """The words of some phrases, with their vectors."""

    def __init__(self, space: Space, words: Iterable[str]) -> None:
        self._places = {word: place for place, word in enumerate(dict.fromkeys(["", *words]))}
        found = space.finder.find([[word] for word in self._places])[:, 0]
        rows = torch.as_tensor(found.rows, device=space.device)
        self._words = Constituent.of_words(space.table, rows)
        self._is_adjective = torch.as_tensor(found.is_adjective, device=space.device)
        self.unknown = {w: n for w, n in self._places.items() if w and not found.is_known[n]}

    def learn(self, vectors: Tensor, is_usable: np.ndarray) -> None:
        """Take a vector for each of the `unknown` words where it is usable."""
        is_usable = is_usable & vectors.any(1).cpu().numpy()
        for word, vector, usable in zip([*self.unknown], vectors, is_usable, strict=True):
            if usable:
                self._words.vectors[self.unknown.pop(word)] = vector

    def compose(self, model: FittedComposition, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        """Compose each phrase from the right. One of no usable length gets zeros."""
        vectors = np.zeros((len(phrases), model.space.dimensions), np.float32)
        lengths = np.array([*map(len, phrases)])
        for length in {*lengths.tolist()} & {*range(2, SHORT_PHRASE_WORDS + 1)}:
            members = np.flatnonzero(lengths == length)
            places = [[self._places[word] for word in phrases[n]] for n in members.tolist()]
            *modifiers, head = torch.tensor(places, device=model.space.device).T
            whole = self._words[head]
            for column in reversed(modifiers):
                whole = model.composer(self._words[column], whole, self._is_adjective[column])
            vectors[members] = whole.vectors.cpu().numpy()
        return vectors
