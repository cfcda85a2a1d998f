"""What earlier releases saved, in the terms of this one."""

from typing import Any

import numpy as np

from npbracket.errors import NpbracketError


def migrate(
    kind: str, version: int, settings: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Bring a saved artifact's settings and arrays up to the current format, in place."""
    if kind == "model" and version < 3:
        settings["family"] = "recursive" if "network" in settings else "paper"
        _rename_gated(settings.get("composition", {}))
        if "network" in settings:
            _rename_gated(settings["network"]["composition"])
            _migrate_recursive(settings, arrays)


def _migrate_recursive(settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Format 2 saved the settings of training too, and a detector that passed any single word."""
    old = settings["network"]
    shape = ("composition", "width", "context_layers", "vectors")
    settings["network"] = {name: old[name] for name in shape}
    if "encoder_files" in old:
        settings["encoder"] = {
            "files": old["encoder_files"],
            "context_words": old["context_words"],
            "mixed_precision": False,
        }
    settings["judges_single_words"] = settings["reads_no"] = False
    for name in [name for name in arrays if name.startswith("screen.")]:
        arrays[name.replace("screen", "detector", 1)] = arrays.pop(name)


def _rename_gated(spec: dict[str, Any]) -> None:
    """Formats 1 and 2 called the built-in model `npbracket.gated`, and only a plugin's `gated`."""
    for key in ("name", "adjective", "noun") if spec.get("name") == "hybrid" else ("name",):
        if spec.get(key) == "gated":
            raise NpbracketError(
                "This model has a plugin's composition model 'gated', and a built-in one now has "
                "that name. Register yours under another name, and put that in place of 'gated' "
                "in the model's model.json."
            )
        if spec.get(key) == "npbracket.gated":
            spec[key] = "gated"
