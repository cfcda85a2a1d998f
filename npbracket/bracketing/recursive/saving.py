"""A network as JSON settings and arrays."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from npbracket.bracketing.recursive.composing import make_composition
from npbracket.bracketing.recursive.encoder import TunedEncoder
from npbracket.bracketing.recursive.network import Network, Shape
from npbracket.common.artifacts import Arrays
from npbracket.common.tensors import restore_module
from npbracket.errors import NpbracketError
from npbracket.space.space import Space

Module = TypeVar("Module", bound=nn.Module)


def network_arrays(network: Network) -> Arrays:
    """Return all that the network has learnt."""
    return {name: value.detach().cpu().numpy() for name, value in network.learnt_state().items()}


def restore_network(network: Network, arrays: Arrays) -> None:
    """Give a network what `network_arrays` returned, whose sizes training may have decided."""
    for name, value in network.learnt_state().items():
        value.data = torch.tensor(arrays[name], dtype=value.dtype, device=value.device)


def write_network(network: Network, folder: Path) -> tuple[dict[str, Any], Arrays]:
    """Return the settings and arrays to save. A whole encoder is written under `folder`."""
    settings, arrays = {"network": asdict(network.shape)}, network_arrays(network)
    if network.encoder:
        settings["encoder"] = network.encoder.save(folder)
        for name in [name for name in arrays if name.startswith("encoder.")]:
            tuned = arrays.pop(name)
            if not network.encoder.is_saved_whole:
                arrays[name] = tuned.astype(np.float16)
    return settings, arrays


def read_network(folder: Path, settings: dict[str, Any], arrays: Arrays, space: Space) -> Network:
    """Make the network that `write_network` described, ready to predict on the space's device."""
    shape = Shape(**settings["network"])
    _check_declared_size(shape, arrays)
    encoder = TunedEncoder.open(folder, settings["encoder"]) if "encoder" in settings else None
    network = Network(shape, space.dimensions, arrays["spelling.form_levels"].shape[1], encoder)
    restore_network(network, arrays)
    return on_device(network, space.device).finish_training()


def restored(module: Module, arrays: Arrays, device: torch.device) -> Module:
    """Give a new module its saved weights, and return it ready to predict on `device`."""
    restore_module(module, arrays)
    return on_device(module, device).eval().requires_grad_(False)


def on_device(module: Module, device: torch.device) -> Module:
    """Move a module that was copied or restored, which scatters the weights of its LSTMs."""
    for part in module.to(device).modules():
        if isinstance(part, nn.LSTM):
            part.flatten_parameters()
    return module


def _check_declared_size(shape: Shape, arrays: Arrays) -> None:
    """Refuse, before any memory is taken, settings that are larger than the saved weights."""
    declared = shape.width**2 * (1 + shape.context_layers)
    # A user's model may not build without real tensors.
    with suppress(NpbracketError), torch.device("meta"):
        model = make_composition(shape.composition, shape.width)
        declared += sum(weights.numel() for weights in model.parameters())
    if declared > (held := sum(array.size for array in arrays.values())):
        raise ValueError(f"its network declares {declared:,} weights and holds {held:,}")
