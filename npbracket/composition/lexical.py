"""Models in which each modifier is a matrix."""

import torch
from torch import Tensor, nn

from npbracket.common.tensors import chunks
from npbracket.composition.base import (
    Composition,
    Constituent,
    Examples,
    number_frequent_words,
    register,
)
from npbracket.composition.linear import WeightedAdd


class ModifierMatrices(nn.Module):
    """Holds each modifier u's matrix as A_u = Σ cᵢvᵢᵀ over the heads vᵢ that u was seen with.

    Ridge regression always has this dual form, which stores one vector cᵢ for each phrase where
    the matrices themselves would take gigabytes. Slot 0 and member 0 stand for nothing.
    """

    slots: Tensor
    members: Tensor
    """Each modifier's phrases, in a row for each slot that is padded with zeros."""
    member_heads: Tensor
    heads: Tensor

    def __init__(self, dimensions: int, ridge: float, bias: bool, min_phrases: int) -> None:
        super().__init__()
        self.ridge, self.min_phrases = ridge, min_phrases
        for name in ("slots", "members", "member_heads"):
            self.register_buffer(name, torch.zeros(0, dtype=torch.long))
        self.register_buffer("heads", torch.zeros(0, dimensions))
        self.coefficients = nn.Parameter(torch.zeros(0, dimensions))
        self.biases = nn.Parameter(torch.zeros(0, dimensions)) if bias else None

    def prepare(self, examples: Examples, word_count: int) -> None:
        self.slots = number_frequent_words(examples.left.head, word_count, self.min_phrases)
        owners, order = self.slots[examples.left.head].sort(stable=True)
        owners, order = owners[owners > 0], order[owners > 0]
        sizes = torch.bincount(owners, minlength=1)
        places = torch.arange(len(owners), device=owners.device) - (sizes.cumsum(0) - sizes)[owners]
        self.members = owners.new_zeros(len(sizes), max(1, int(sizes.max())))
        self.members[owners, places] = order + 1

        distinct, head_numbers = examples.right.head.unique(return_inverse=True)
        self.member_heads = nn.functional.pad(head_numbers + 1, (1, 0))
        self.heads = self.heads.new_zeros(len(distinct) + 1, self.heads.shape[1])
        self.heads[head_numbers + 1] = examples.right.vectors
        self.coefficients.data = self.heads.new_zeros(len(examples) + 1, self.heads.shape[1])
        if self.biases is not None:
            self.biases.data = self.heads.new_zeros(len(sizes), self.heads.shape[1])

    def forward(self, modifiers: Tensor, vectors: Tensor) -> Tensor:
        slots = self.slots[modifiers]
        members = self.members[slots]
        similarities = (vectors @ self.heads.T).gather(1, self.member_heads[members])
        applied = nn.functional.embedding_bag(
            members,
            self.coefficients,
            mode="sum",
            per_sample_weights=similarities.to(self.coefficients.dtype),
            padding_idx=0,
        )
        return applied if self.biases is None else applied + self.biases[slots]

    def fit(self, targets: Tensor) -> None:
        """Solve for the prepared examples' `targets`, with modifiers of like size in one batch."""
        targets = nn.functional.pad(targets, (0, 0, 1, 0))
        sizes = (self.members > 0).sum(1)
        size_classes = (2 * sizes.log2()).ceil()
        for size_class in size_classes[1:].unique():
            slots = (size_classes == size_class).nonzero()[:, 0]
            width = int(sizes[slots].max())
            for chunk in chunks(len(slots), width * (width + targets.shape[1]), targets.device):
                self._solve(slots[chunk], width, targets)

    def _solve(self, slots: Tensor, width: int, all_targets: Tensor) -> None:
        members = self.members[slots, :width]
        inputs, targets = self.heads[self.member_heads[members]], all_targets[members]
        if self.biases is not None:
            is_real = (members > 0)[..., None]
            input_mean, target_mean = (
                rows.sum(1, keepdim=True) / is_real.sum(1, keepdim=True)
                for rows in (inputs, targets)
            )
            inputs, targets = (inputs - input_mean) * is_real, (targets - target_mean) * is_real
        gram = inputs @ inputs.mT
        gram.diagonal(dim1=1, dim2=2).add_(max(self.ridge, 1e-4))
        coefficients = torch.linalg.inv_ex(gram).inverse @ targets
        self.coefficients.data[members] = coefficients
        if self.biases is not None:
            self.biases.data[slots] = (target_mean - input_mean @ inputs.mT @ coefficients)[:, 0]


class _MatrixPerModifier(Composition):
    learning_rate = 0.001
    learns_end_to_end = False  # the matrices are sums over the observed heads' vectors

    def __init__(
        self, dimensions: int, ridge: float = 0.3, bias: bool = False, min_phrases: int = 3
    ) -> None:
        super().__init__(dimensions)
        self.matrices = ModifierMatrices(dimensions, ridge, bias, min_phrases)
        self.fallback = WeightedAdd(dimensions)

    def prepare(self, examples: Examples, word_count: int) -> None:
        self.matrices.prepare(examples, word_count)
        self.fallback.fit_exact(examples)

    def falls_back(self, left: Constituent) -> Tensor:
        return (self.matrices.slots[left.words] == 0).all(1)


@register("lexfunc")
class LexicalFunction(_MatrixPerModifier):
    """p = A_u v (+ b_u), with a d × d matrix for each modifier (Baroni and Zamparelli 2010).

    A phrase has no matrix, so a step that involves one is a sum, as in Lazaridou et al. (2013).
    A modifier with fewer than `min_phrases` examples falls back to wadd.
    """

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        applied = self.matrices(left.head, right.vectors)
        inner = torch.where(self.falls_back(left)[:, None], self.fallback(left, right), applied)
        is_inner = left.word_counts + right.word_counts == 2
        return torch.where(is_inner[:, None], inner, left.vectors + right.vectors)

    def fit_exact(self, examples: Examples) -> None:
        self.matrices.fit(examples.observed)


@register("plf")
class PracticalLexicalFunction(_MatrixPerModifier):
    """p = u + A_u v (Paperno et al. 2014), where a phrase's matrix is the mean of its words'.

    That gives left-bracketed phrases a matrix. A modifier none of whose words has one falls back
    to wadd.
    """

    one_for_both_types = True  # "(crude oil) sector" needs an adjective's matrix and a noun's

    def forward(self, left: Constituent, right: Constituent) -> Tensor:
        applied = sum(self.matrices(words, right.vectors) for words in left.words.unbind(1))
        has_matrix = self.matrices.slots[left.words] > 0
        composed = left.vectors + applied / has_matrix.sum(1, keepdim=True).clamp(min=1)
        return torch.where(self.falls_back(left)[:, None], self.fallback(left, right), composed)

    def fit_exact(self, examples: Examples) -> None:
        self.matrices.fit(examples.observed - examples.left.vectors)
