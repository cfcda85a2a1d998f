"""A fitted composition model that takes phrases as text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from npbracket.common.cache import Cache
from npbracket.common.limits import MAX_TREE_DEPTH
from npbracket.common.options import make_settings, make_spec
from npbracket.composition.base import Composition, Constituent
from npbracket.composition.composer import Composer, Spec
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.errors import NpbracketError, quoted
from npbracket.language.tree import Tree, is_binary, last_word, read_spans, tree_of_spans
from npbracket.space.space import Space

Option = bool | int | float | str | Sequence["Option"] | Mapping[str, "Option"] | None
"""The value of a model's option. It is saved as JSON."""


@dataclass(frozen=True, eq=False, repr=False)
class FittedComposition:
    """A composition model together with the space that it was fitted to."""

    space: Space
    composer: Composer
    """The torch module. `composer.models` has the model of each type of phrase."""
    cost: dict[str, Any] = field(default_factory=dict)
    """The fit's `method`, `phrases`, `parameters`, `seconds`, `memory_mb` and loss `curves`."""
    training: TrainingSettings = field(default_factory=TrainingSettings)
    """The settings that it was fitted with."""

    def __repr__(self) -> str:
        return f"FittedComposition({self.composer.spec['name']}, {self.space!r})"

    def __sklearn_clone__(self) -> "FittedComposition":
        return self

    def compose(self, phrases: str | Iterable[str]) -> np.ndarray:
        """Return the unit vector of a phrase, or for a list of phrases a matrix with a row each.

        A phrase of more than two words needs its brackets, as in "(live fish) transporter". A
        word that the space lacks raises `NpbracketError`.
        """
        if isinstance(phrases, str):
            return self.compose([phrases])[0]
        return self.compose_trees([_parse(text) for text in phrases])

    @torch.no_grad()
    def compose_trees(self, parsed: Sequence[tuple[Sequence[str], Tree]]) -> np.ndarray:
        """Return a row for each phrase, given its words and its binary tree."""
        by_shape = defaultdict(list)
        for position, (_, tree) in enumerate(parsed):
            by_shape[tree].append(position)
        vectors = np.zeros((len(parsed), self.space.dimensions), np.float32)
        for tree, positions in by_shape.items():
            words = [parsed[position][0] for position in positions]
            found = self.space.finder.find(words)
            if unknown := dict.fromkeys(np.array(words)[~found.is_known].tolist()):
                raise NpbracketError(f"The space has no vector for: {', '.join(unknown)}.")
            rows, is_adjective = (
                torch.as_tensor(array, device=self.space.device)
                for array in (found.rows, found.is_adjective)
            )
            vectors[positions] = self._compose(tree, rows, is_adjective).vectors.cpu().numpy()
        return vectors

    def _compose(self, tree: Tree, rows: Tensor, is_adjective: Tensor) -> Constituent:
        if isinstance(tree, int):
            return Constituent.of_words(self.space.table, rows[:, tree])
        left, right = (self._compose(child, rows, is_adjective) for child in tree)
        return self.composer(left, right, is_adjective[:, last_word(tree[0])])


def fit_composition(
    space: Space,
    model: str | Spec | Composition = "wadd",
    *,
    training: TrainingSettings | Mapping[str, Any] | None = None,
    seed: int = 0,
    cache_dir: Path | str | None = None,
    **options: Option,
) -> FittedComposition:
    """Fit a composition model to the observed phrase vectors of a space.

    `model` is a registered name, with its `options`, or an instance of your own `Composition`,
    which is copied and left as it is. `training` holds the `training` keys of
    docs/settings.md, such as `{"loss": "contrastive"}`. A model given by name is cached.

    >>> space = Space.load()
    >>> model = fit_composition(space, "lexfunc", ridge=1)
    >>> model.compose(["red car", "(live fish) transporter"]).shape
    (2, 300)
    """
    settings = make_settings("training", TrainingSettings, training)
    spec = composition_spec(model, options)
    composer, cost = fit_composer(space, spec, settings, Cache(cache_dir), seed)
    return FittedComposition(space, composer, cost, settings)


def composition_spec(
    model: str | Spec | Composition, options: Mapping[str, Any]
) -> Spec | Composition:
    """Return what `Composer` takes, given a model's name, spec or instance and further options."""
    if isinstance(model, type):
        raise NpbracketError(f"Give an instance, as in {model.__name__}(space.dimensions).")
    if not isinstance(model, Composition):
        return make_spec("composition", model, **options)
    if options:
        raise NpbracketError(f"Give {', '.join(options)} to {type(model).__name__} itself.")
    return model


def _parse(text: str) -> tuple[list[str], Tree]:
    """Return the words and the binary tree of a phrase such as "(live fish) transporter"."""
    try:
        words, spans = read_spans(text if isinstance(text, str) else "")
    except NpbracketError:
        raise NpbracketError(f"The brackets of {quoted(text)} do not match.") from None
    if not (
        0 < len(words) <= MAX_TREE_DEPTH and is_binary(tree := tree_of_spans(spans, len(words)))
    ):
        raise NpbracketError(
            f"Cannot compose {text!r}: each step joins two parts. Bracket a longer phrase, as in "
            "'(live fish) transporter'; Bracketer.bracket can do that."
        )
    return words, tree
