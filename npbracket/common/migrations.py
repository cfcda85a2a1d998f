"""What earlier releases saved, in the terms of this one."""

from typing import Any

import numpy as np


def migrate(
    kind: str, version: int, settings: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Bring a saved artifact's settings and arrays up to the current format, in place."""
    if kind == "model" and version < 3:
        settings["family"] = "recursive" if "network" in settings else "paper"
