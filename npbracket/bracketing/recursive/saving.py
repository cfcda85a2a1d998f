"""A network as JSON settings and arrays, with any encoder in a folder of its own."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from npbracket.bracketing.recursive.composing import make_composition
from npbracket.bracketing.recursive.encoder import WordEncoder
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.common.artifacts import Arrays
from npbracket.common.tensors import module_arrays, restore_module
from npbracket.common.writing import checksum
from npbracket.errors import NpbracketError
from npbracket.space.space import Space

Module = TypeVar("Module", bound=nn.Module)

_ENCODER = "encoder"


def write_network(network: Network, folder: Path) -> tuple[dict[str, Any], Arrays]:
    """Write any encoder under `folder`, and return the rest for the model's own files."""
    settings = {"composition": network.composition_spec, **asdict(network.settings)}
    if network.encoder:
        settings["context_words"] = network.encoder.context_words
        network.encoder.write(folder / _ENCODER)
        settings["encoder_files"] = _checksums(folder / _ENCODER)
    arrays = module_arrays(network)
    return settings, {name: a for name, a in arrays.items() if not name.startswith(_ENCODER)}


def read_network(folder: Path, saved: dict[str, Any], arrays: Arrays, space: Space) -> Network:
    """Make the network that `write_network` described, ready to predict on the space's device."""
    composition, files = saved.pop("composition"), saved.pop("encoder_files", None)
    settings = RecursiveSettings(**saved)
    _check_declared_size(composition, settings, arrays)
    encoder = None
    if files is not None:
        if files != _checksums(folder / _ENCODER):
            raise ValueError("an encoder's file is missing, cut short or altered")
        encoder = WordEncoder(str(folder.absolute() / _ENCODER), 1, settings.context_words)
        arrays = arrays | {f"{_ENCODER}.{k}": a for k, a in module_arrays(encoder).items()}
    form_dimensions = arrays["spelling.form_levels"].shape[1]
    network = Network(composition, settings, space.dimensions, form_dimensions, encoder)
    return restored(network, arrays, space.device)


def restored(module: Module, arrays: Arrays, device: torch.device) -> Module:
    """Give a new module its saved weights, and return it ready to predict on `device`."""
    restore_module(module, arrays)
    return module.to(device).eval().requires_grad_(False)


def _checksums(folder: Path) -> dict[str, int]:
    return {file.name: checksum(file) for file in sorted(folder.glob("[!.]*"))}


def _check_declared_size(
    composition: dict[str, Any], settings: RecursiveSettings, arrays: Arrays
) -> None:
    """Refuse, before any memory is taken, settings that are larger than the saved weights."""
    declared = settings.width**2 * (1 + settings.context_layers)
    # A user's model may not build without real tensors.
    with suppress(NpbracketError), torch.device("meta"):
        model = make_composition(composition, settings.width)[1]
        declared += sum(weights.numel() for weights in model.parameters())
    if declared > (held := sum(array.size for array in arrays.values())):
        raise ValueError(f"its network declares {declared:,} weights and holds {held:,}")
