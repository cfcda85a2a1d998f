"""Models trained by gradient descent on cosine loss, as compared by Dima et al. (2019)."""

import torch
from torch import Tensor, nn

from npbracket.composition.base import (
    Composition,
    Constituent,
    Examples,
    number_frequent_words,
    register,
)
from npbracket.errors import check_choice

_ACTIVATIONS = {"identity": nn.Identity, "relu": nn.ReLU, "tanh": nn.Tanh}


@register("matrix")
class Matrix(Composition):
    """p = g(W[u; v] + b), with W of d × 2d (Socher et al. 2010). It starts as the mean."""

    loss = "cosine"
    learning_rate = 0.002

    def __init__(self, dimensions: int, activation: str = "tanh") -> None:
        super().__init__(dimensions)
        check_choice("composition.activation", activation, _ACTIVATIONS)
        self.weights = nn.Parameter(torch.eye(dimensions).repeat(2, 1) / 2)
        self.bias = nn.Parameter(torch.zeros(dimensions))
        self.activation = _ACTIVATIONS[activation]()

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return self.combine(left.vectors, right.vectors)

    def combine(self, u: Tensor, v: Tensor) -> Tensor:
        return self.activation(torch.addmm(self.bias, torch.cat([u, v], 1), self.weights))


class WordParameters(nn.Module):
    """Holds a tensor for each word with enough examples, and zeros for every other word."""

    slots: Tensor

    def __init__(self, shape: tuple[int, ...], min_phrases: int) -> None:
        super().__init__()
        self.min_phrases = min_phrases
        self.register_buffer("slots", torch.zeros(0, dtype=torch.long))
        self.values = nn.Parameter(torch.zeros(0, *shape))

    def prepare(self, rows: Tensor, word_count: int) -> None:
        self.slots = number_frequent_words(rows, word_count, self.min_phrases)
        self.values.data = self.values.new_zeros(int(self.slots.max()) + 1, *self.values.shape[1:])

    def forward(self, rows: Tensor) -> Tensor:
        values = nn.functional.embedding(self.slots[rows], self.values.flatten(1), padding_idx=0)
        return values.unflatten(1, self.values.shape[1:])


class _LexicalisedMatrix(Matrix):
    """A matrix model in which words have parameters too. A phrase uses those of its head."""

    def __init__(self, shape: tuple[int, ...], activation: str, min_phrases: int) -> None:
        super().__init__(shape[-1], activation)
        self.as_modifier = WordParameters(shape, min_phrases)
        self.as_head = WordParameters(shape, min_phrases)

    def prepare(self, examples: Examples, word_count: int) -> None:
        self.as_modifier.prepare(examples.left.head, word_count)
        self.as_head.prepare(examples.right.head, word_count)

    def falls_back(self, left: Constituent) -> Tensor:
        return self.as_modifier.slots[left.head] == 0


@register("wmask")
class WordMask(_LexicalisedMatrix):
    """p = g(W[u ⊙ m_u; v ⊙ h_v] + b), with masks for each word that start at one (Dima 2015)."""

    _MASK_SCALE = 10  # a mask is seldom updated, so it needs longer steps than W

    def __init__(self, dimensions: int, activation: str = "tanh", min_phrases: int = 2) -> None:
        super().__init__((dimensions,), activation, min_phrases)

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return self.combine(
            left.vectors * (1 + self._MASK_SCALE * self.as_modifier(left.head)),
            right.vectors * (1 + self._MASK_SCALE * self.as_head(right.head)),
        )


@register("fulllex")
class FullLexical(_LexicalisedMatrix):
    """p = g(W[A_v u; A_u v] + b), where A = I + XᵀY with X, Y of rank × d (Socher et al. 2012)."""

    def __init__(
        self, dimensions: int, activation: str = "tanh", min_phrases: int = 3, rank: int = 2
    ) -> None:
        super().__init__((2, rank, dimensions), activation, min_phrases)
        self.shared_inputs = nn.Parameter(torch.rand(rank, dimensions) * 2 / dimensions**0.5)

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return self.combine(
            self._transform(self.as_head(right.head), left.vectors),
            self._transform(self.as_modifier(left.head), right.vectors),
        )

    def _transform(self, factors: Tensor, vectors: Tensor) -> Tensor:
        # With X and Y both at zero neither would have a gradient, so Y has a shared part.
        outputs, inputs = factors[:, 0], factors[:, 1] + self.shared_inputs
        return vectors + (outputs * (inputs * vectors[:, None]).sum(2, keepdim=True)).sum(1)


@register("transweight")
class TransWeight(Composition):
    """p = W · ReLU(T[u; v] + B) + b (Dima et al. 2019).

    T holds `transformations` affine maps of d × 2d, and W weighs all of their outputs at once.
    """

    loss = "cosine"
    learning_rate = 0.001

    def __init__(self, dimensions: int, transformations: int = 10, dropout: float = 0.3) -> None:
        super().__init__(dimensions)
        self.layers = nn.Sequential(
            nn.Linear(2 * dimensions, transformations * dimensions),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(transformations * dimensions, dimensions),
        )

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        # The layers are initialised for values near one, and a unit vector's are far smaller.
        return self.layers(torch.cat([left.vectors, right.vectors], 1) * self.dimensions**0.5 / 4)


@register("gated")
class Gated(Composition):
    """p = LayerNorm(σ(g) ⊙ u + σ(k) ⊙ v + tanh(n)), with g, k and n linear in [u; v].

    The gates choose what the phrase keeps of each part, and n adds what neither part has.
    """

    loss = "cosine"
    learning_rate = 0.002
    reads_words = False

    def __init__(self, dimensions: int) -> None:
        super().__init__(dimensions)
        self.gates = nn.Linear(2 * dimensions, 3 * dimensions)
        self.norm = nn.LayerNorm(dimensions)

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        parts = torch.cat([left.vectors, right.vectors], 1) * self.dimensions**0.5
        (u, v), (g, k, n) = parts.chunk(2, 1), self.gates(parts).chunk(3, 1)
        # tanh(n) is 2σ(2n) - 1, which a CPU computes far faster. The norm cancels the constant.
        gated = (g.sigmoid() * u).addcmul_(k.sigmoid(), v)
        return self.norm(gated.add_((n + n).sigmoid_(), alpha=2))
