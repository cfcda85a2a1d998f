"""Models with one set of parameters for all words, and a closed-form fit."""

import torch
from torch import Tensor, nn

from npbracket.composition.base import Composition, Constituent, Examples, register

_RIDGE_GRID = torch.logspace(-3, 3, 25, dtype=torch.float64)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(-1, keepdim=True)


def _two_weights(examples: Examples, over: tuple[int, ...]) -> Tensor:
    """Return the least-squares weights of u and v in the last axis, pooled `over` other axes."""
    u, v, p = examples.left.vectors, examples.right.vectors, examples.observed
    uu, uv, vv, up, vp = (
        (first * second).sum(over).double()
        for first, second in [(u, u), (u, v), (v, v), (u, p), (v, p)]
    )
    gram = torch.stack([uu, uv, uv, vv], -1).unflatten(-1, (2, 2))
    return (torch.linalg.pinv(gram) @ torch.stack([up, vp], -1)[..., None])[..., 0]


@register("add")
class Add(Composition):
    """p = u + v (Mitchell and Lapata 2010)."""

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return left.vectors + right.vectors


@register("mult")
class Multiply(Composition):
    """p = u ⊙ v (Mitchell and Lapata 2010)."""

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return left.vectors * right.vectors


@register("wadd")
class WeightedAdd(Composition):
    """p = αu + βv, with scalar α and β (Mitchell and Lapata 2010)."""

    def __init__(self, dimensions: int) -> None:
        super().__init__(dimensions)
        self.weights = nn.Parameter(torch.full((2,), 0.5))

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return self.weights[0] * left.vectors + self.weights[1] * right.vectors

    def fit_exact(self, examples: Examples) -> None:
        self.weights.data.copy_(_two_weights(examples, over=(0, 1)))


@register("vadd")
class VectorWeightedAdd(Composition):
    """p = a ⊙ u + b ⊙ v, with a weight for each dimension (Dima et al. 2019)."""

    def __init__(self, dimensions: int) -> None:
        super().__init__(dimensions)
        self.weights = nn.Parameter(torch.full((dimensions, 2), 0.5))

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        return self.weights[:, 0] * left.vectors + self.weights[:, 1] * right.vectors

    def fit_exact(self, examples: Examples) -> None:
        self.weights.data.copy_(_two_weights(examples, over=(0,)))


@register("dil")
class Dilation(Composition):
    """p = ‖u‖²v + (λ − 1)(u·v)u: v stretched along u (Mitchell and Lapata 2010)."""

    learning_rate = 0.03

    def __init__(self, dimensions: int) -> None:
        super().__init__(dimensions)
        self.stretch = nn.Parameter(torch.tensor(2.0))

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        u, v = left.vectors, right.vectors
        return _dot(u, u) * v + (self.stretch - 1) * _dot(u, v) * u

    def fit_exact(self, examples: Examples) -> None:
        u, v = examples.left.vectors, examples.right.vectors
        along, missing = _dot(u, v) * u, examples.observed - _dot(u, u) * v
        self.stretch.data.copy_(1 + (along * missing).sum() / along.square().sum().clamp(min=1e-30))


@register("fulladd")
class FullAdd(Composition):
    """p = W₁u + W₂v (+ b), with d × d matrices (Guevara 2010).

    The exact fit is ridge regression with an unpenalised b. If `ridge` is None, generalised
    cross-validation chooses it.
    """

    learning_rate = 0.002

    def __init__(self, dimensions: int, ridge: float | None = None, bias: bool = False) -> None:
        super().__init__(dimensions)
        self.ridge = ridge
        self.weights = nn.Parameter(torch.eye(dimensions).repeat(2, 1) / 2)
        self.bias = nn.Parameter(torch.zeros(dimensions)) if bias else None

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        composed = torch.cat([left.vectors, right.vectors], 1) @ self.weights
        return composed if self.bias is None else composed + self.bias

    def fit_exact(self, examples: Examples) -> None:
        inputs = torch.cat([examples.left.vectors, examples.right.vectors], 1)
        outputs = examples.observed
        if self.bias is None:
            self.weights.data.copy_(ridge_regression(inputs, outputs, self.ridge))
        else:
            input_mean, output_mean = inputs.mean(0), outputs.mean(0)
            weights = ridge_regression(
                inputs - input_mean, outputs - output_mean, self.ridge, is_centred=True
            )
            self.weights.data.copy_(weights)
            self.bias.data.copy_(output_mean - input_mean @ self.weights.data)


def ridge_regression(
    inputs: Tensor, outputs: Tensor, ridge: float | None, is_centred: bool = False
) -> Tensor:
    """Return the ridge weights, at the given strength or the one that cross-validates best.

    One eigendecomposition gives the fit, and its error, for every strength on the grid.
    """
    spectrum, axes = torch.linalg.eigh((inputs.T @ inputs).double())
    spectrum, rotated = spectrum.clamp(min=0), axes.T @ (inputs.T @ outputs).double()
    grid = _RIDGE_GRID.to(spectrum) if ridge is None else spectrum.new_full((1,), max(ridge, 1e-9))
    shrinkage = 1 / (spectrum + grid[:, None])
    explained = (shrinkage * (2 - spectrum * shrinkage)) @ rotated.square().sum(1)
    freedom = len(inputs) - is_centred - shrinkage @ spectrum
    errors = (outputs.square().sum() - explained) / freedom.square()
    return axes @ (shrinkage.index_select(0, errors.argmin()[None]).T * rotated)
