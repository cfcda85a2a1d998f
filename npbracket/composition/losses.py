"""What minibatch training minimises, by the names that `training.loss` takes."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from npbracket.common.options import check_options
from npbracket.common.registry import Registry
from npbracket.common.tensors import unit
from npbracket.errors import NpbracketError


class Loss:
    """Scores composed vectors against the observed vectors of the same phrases.

    A subclass's arguments are the keys of `training.loss_options`. It has no weights to learn.
    """

    def __call__(self, composed: Tensor, observed: Tensor) -> Tensor:
        """Return one loss for each row of two (batch, dimensions) tensors.

        The observed vectors are of unit length, and the composed ones are not.
        """
        raise NotImplementedError


LOSSES: Registry[Loss] = Registry("loss", "npbracket.losses")
register_loss = LOSSES.register


@register_loss("squared")
class Squared(Loss):
    """‖p − o‖², for a composed vector p and its observed vector o. Exact fits minimise this."""

    def __call__(self, composed: Tensor, observed: Tensor) -> Tensor:
        return (composed - observed).square().sum(1)


@register_loss("cosine")
class Cosine(Loss):
    """1 − cos(p, o), for a composed vector p and its observed vector o (Dima et al. 2019)."""

    def __call__(self, composed: Tensor, observed: Tensor) -> Tensor:
        return 1 - torch.cosine_similarity(composed, observed)


@register_loss("contrastive")
class Contrastive(Loss):
    """−log softmaxⱼ(cos(pᵢ, oⱼ) / temperature) at j = i, also known as InfoNCE.

    A composed vector must pick out its own observed vector from those of the whole batch.
    """

    def __init__(self, temperature: float = 0.05) -> None:
        if temperature <= 0:
            raise NpbracketError("training.loss_options.temperature must be above 0.")
        self.temperature = temperature

    def __call__(self, composed: Tensor, observed: Tensor) -> Tensor:
        cosines = unit(composed) @ observed.T
        own = torch.arange(len(cosines), device=cosines.device)
        return nn.functional.cross_entropy(cosines / self.temperature, own, reduction="none")


def make_loss(name: str, options: Mapping[str, Any]) -> Loss:
    """Return the loss that is registered as `name`, made with `options`."""
    loss = LOSSES.find(name)
    check_options(f"the {name} loss", loss, options)
    return loss(**options)
