"""What every composition model is given, and what it must do."""

import inspect
from dataclasses import dataclass
from functools import wraps
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from npbracket.common.registry import Registry

NO_WORD = -1


@dataclass(frozen=True)
class Constituent:
    """A batch of words or phrases."""

    vectors: Tensor
    """Their vectors, of shape (batch, dimensions) and of unit length."""
    words: Tensor
    """Their words as rows of the space, padded with NO_WORD. The last column is the head."""

    @classmethod
    def of_words(cls, table: Tensor, rows: Tensor) -> "Constituent":
        """Return single words, given `Space.table` and their rows in it."""
        return cls(table[rows], rows[:, None])

    @property
    def head(self) -> Tensor:
        return self.words[:, -1]

    @property
    def word_counts(self) -> Tensor:
        return (self.words != NO_WORD).sum(1)

    def __getitem__(self, index: Any) -> "Constituent":
        return Constituent(self.vectors[index], self.words[index])


@dataclass(frozen=True)
class Examples:
    """Two-word phrases with the vectors observed for them."""

    left: Constituent
    right: Constituent
    observed: Tensor

    def __len__(self) -> int:
        return len(self.observed)

    def __getitem__(self, index: Any) -> "Examples":
        return Examples(self.left[index], self.right[index], self.observed[index])


class Composition(nn.Module):
    """Maps a modifier u and a head v to the vector p of their phrase.

    A subclass takes `dimensions` and then its options, which are the keys of its YAML file.
    """

    loss: ClassVar[str] = "squared"
    """The name of the loss that minibatch training uses unless another is chosen."""
    learning_rate: ClassVar[float] = 0.01
    """The learning rate of minibatch training, unless another is chosen."""
    one_for_both_types: ClassVar[bool] = False
    """Whether adjective-noun and noun-noun phrases share parameters."""
    learns_end_to_end: ClassVar[bool] = True
    """Whether it can serve a recursive model, whose vectors change as it learns."""
    reads_words: ClassVar[bool] = True
    """Whether it reads `Constituent.words`. If not, a recursive model saves making them."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.dimensions = dimensions
        self._options: dict[str, Any] = {}

    def __init_subclass__(cls, **keywords: Any) -> None:
        """Have each instance note its options, so that a saved model can make it again."""
        super().__init_subclass__(**keywords)
        if construct := vars(cls).get("__init__"):

            @wraps(construct)
            def noting(self: Composition, /, *arguments: Any, **options: Any) -> None:
                construct(self, *arguments, **options)
                _, first, *names = [*inspect.signature(construct).parameters, ""]
                options.pop(first, None)
                self._options = dict(zip(names, arguments[1:], strict=False)) | options

            cls.__init__ = noting  # type: ignore[assignment]

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        """Return the phrases' vectors, (batch, dimensions). The caller scales them to length 1."""
        raise NotImplementedError

    def prepare(self, examples: Examples, word_count: int) -> None:
        """Size the parameters that belong to particular words, before either kind of fitting."""

    def fit_exact(self, examples: Examples) -> None:
        """Set the parameters to the least-squares solution, if the model has a closed form."""
        raise NotImplementedError

    def falls_back(self, left: Constituent) -> Tensor:
        """Return which modifiers had too few phrases to get parameters of their own."""
        return torch.zeros_like(left.head, dtype=torch.bool)

    @property
    def has_exact_fit(self) -> bool:
        return type(self).fit_exact is not Composition.fit_exact


MODELS: Registry[Composition] = Registry("composition model", "npbracket.compositions")
register = MODELS.register
model_class = MODELS.find


def number_frequent_words(rows: Tensor, word_count: int, min_count: int) -> Tensor:
    """Give a slot from 1 up to each word that is common enough in `rows`, and slot 0 to the rest.

    One more entry at the end gives NO_WORD slot 0.
    """
    is_frequent = torch.bincount(rows, minlength=word_count + 1) >= max(1, min_count)
    return is_frequent.cumsum(0) * is_frequent
