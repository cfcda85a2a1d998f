"""What every test of meaning rates: a composition model, a bracketing model, or an encoder."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from npbracket.bracketing.bracketer import Bracketer
from npbracket.common.encoder import load_encoder
from npbracket.common.progress import progress
from npbracket.composition.fitted import FittedComposition
from npbracket.errors import NpbracketError, quoted
from npbracket.language.phrase import by_length
from npbracket.language.tagger import word_of
from npbracket.language.tree import Tree, is_binary
from npbracket.space.encoded import mean_states
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Words = tuple[str, ...]
Found = dict[Words, np.ndarray]
"""The unit vector of each phrase that a model covers."""

_TREES: dict[int, Tree] = {1: 0, 2: (0, 1)}  # a composition model cannot bracket more words
_PHRASES_AT_ONCE = 2048
_TRIAL_WORDS = 20


@dataclass(frozen=True)
class PhraseVectors:
    """A source of vectors for words and phrases, all of one width."""

    find: Callable[[Sequence[Words]], Found]
    space: Space
    """It gives the words and the observed phrases that these vectors are compared with."""
    composition: FittedComposition | None = None
    """The model that composes the vectors, if they lie in `space` itself."""

    @classmethod
    def of_composition(cls, model: FittedComposition) -> "PhraseVectors":
        """Cover the words that the model's space knows, and every pair of them."""
        return cls(partial(_composed, model), model.space, model)

    @classmethod
    def of_model(cls, bracketer: Bracketer) -> "PhraseVectors":
        """Take the vectors of `Bracketer.compose`, for phrases whose words the model knows."""
        space = bracketer.space
        trials = _bracketed(bracketer, words_at(space, space.targets[:_TRIAL_WORDS]))
        lies_in_space = bool(trials) and all(
            len(vector) == space.dimensions and np.allclose(vector, space.vector(word), atol=1e-5)
            for (word,), vector in trials.items()
        )
        composition = FittedComposition(space, bracketer.composer) if lies_in_space else None
        return cls(partial(_bracketed, bracketer), space, composition)

    @classmethod
    def of_encoder(
        cls, source: str, revision: str | None = None, device: str | torch.device = "cpu"
    ) -> "PhraseVectors":
        """Average a Hugging Face encoder's last layer over each phrase. It covers them all."""
        space = Space.load(None, device)
        tokeniser, model = load_encoder(source, revision=revision)
        model = model.to(space.device, torch.float32).eval()

        def find(phrases: Sequence[Words]) -> Found:
            texts = [" ".join(words) for words in phrases]
            vectors = mean_states(texts, tokeniser, model, space.device).cpu().numpy()
            return dict(zip(phrases, vectors, strict=True))

        return cls(find, space)

    def __call__(self, phrases: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
        """Return a row for each phrase, and which phrases are covered. The others get zeros."""
        if not (found := self.find(list(dict.fromkeys(phrases)))):
            raise NpbracketError(
                f"The model has a vector for none of the phrases, such as "
                f"{quoted(' '.join(phrases[0]))}. It must know their words, and a composition "
                "model takes at most two."
            )
        zeros = np.zeros_like(next(iter(found.values())))
        vectors = np.stack([found.get(words, zeros) for words in phrases])
        return vectors, np.array([words in found for words in phrases])


def words_at(space: Space, rows: torch.Tensor) -> list[Words]:
    """Spell out rows of the space as phrases: one row for each, or a pair of rows."""
    words = [word_of(key) for key in space.keys]
    return [tuple(words[row] for row in own) for own in rows.reshape(len(rows), -1).tolist()]


def _composed(model: FittedComposition, phrases: Sequence[Words]) -> Found:
    if long := sum(len(words) not in _TREES for words in phrases):
        log.info("A composition model does not cover the %d phrases of over two words.", long)
    parsed = []
    for length, positions in by_length(phrases).items():
        if length in _TREES:
            group = [phrases[n] for n in positions]
            are_known = model.space.finder.find(group).is_known.all(1)
            parsed += [(group[n], _TREES[length]) for n in np.flatnonzero(are_known)]
    return dict(zip((words for words, _ in parsed), model.compose_trees(parsed), strict=True))


def _bracketed(bracketer: Bracketer, phrases: Sequence[Words]) -> Found:
    model = bracketer.model
    found: Found = {}
    for start in progress(range(0, len(phrases), _PHRASES_AT_ONCE), "Composing"):
        batch = phrases[start : start + _PHRASES_AT_ONCE]
        answers = bracketer.bracket(map(" ".join, batch), noun_phrases=True)
        # These go to the model as they are: `Bracketer.compose` would read their parentheses.
        covered = {
            words: model.split(answer.phrase)
            for words, answer in zip(batch, answers, strict=True)
            if answer.structure is not None and is_binary(answer.structure) and not answer.unknown
        }
        if covered:
            found |= dict(zip(covered, model.compose([*covered.values()]), strict=True))
    return found
