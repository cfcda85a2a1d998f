"""Importing the modules that register users' own models, losses, features and classifiers."""

import importlib
import sys
from collections.abc import Iterable

from npbracket.errors import NpbracketError


def import_plugins(names: Iterable[str]) -> None:
    """Import each module, from the current folder or an installed package."""
    for name in names:
        if "" not in sys.path:
            sys.path.append("")  # an installed command does not look in the current folder
        try:
            importlib.import_module(name)
        except (ImportError, TypeError, ValueError) as error:
            raise NpbracketError(
                f"Cannot import the plugin {name!r}: {error}. Give a module's name without .py, "
                "from the current folder or an installed package."
            ) from None
