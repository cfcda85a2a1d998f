"""Classes by name. A saved model or a config names its parts; it never says what to import."""

import importlib
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar

from npbracket.common.sources import class_fingerprint, is_built_in
from npbracket.errors import NpbracketError

Part = TypeVar("Part")
Class = TypeVar("Class", bound=type)
Plugins = dict[str, dict[str, str]]
"""The fingerprint of each user's class in a saved model, by entry-point group and by name."""

PLUGIN_ADVICE = (
    "Install the package that provides it, or import its module: plugins=[module] for train.py "
    "and evaluate.py, --plugin for npbracket."
)
REGISTRIES: dict[str, "Registry"] = {}
"""Every registry, by its group."""


class Registry(dict[str, type[Part]]):
    """A dictionary of the classes of one `kind`, to which plugins can add.

    An installed package offers a class through an entry point in `group`, whose module is imported
    when its name is first asked for.
    """

    def __init__(self, kind: str, group: str, /, **built_in: type[Part]) -> None:
        super().__init__(built_in)
        self.kind, self.group = kind, group
        self._sought: set[str] = set()
        self.fingerprints: dict[str, str] = {}
        """A key for the source of each user's class, as it was when it was registered."""
        REGISTRIES[group] = self

    def register(self, name: str) -> Callable[[Class], Class]:
        """Return a class decorator that makes the class available as `name`."""

        def add(part: Class) -> Class:
            taken = self.get(name, part)
            if taken.__module__ != part.__module__:
                raise NpbracketError(
                    f"{taken.__module__} has already registered {name!r}. Register the "
                    f"{self.kind} of {part.__module__} under another name."
                )
            self[name] = part
            self.fingerprints.pop(name, None)
            if not is_built_in(part) and (fingerprint := class_fingerprint(part)):
                self.fingerprints[name] = fingerprint
            return part

        return add

    def offers(self, name: str) -> bool:
        """Return whether a class is registered as `name`, now or by an entry point."""
        # A built-in name is sought too, once, so that a plugin that wants it is told to rename.
        if name not in self or name not in self._sought:
            _import_installed(self.group, name)
            self._sought.add(name)
        return name in self

    def find(self, name: str) -> type[Part]:
        """Return the class registered as `name`, or raise an error that says how to get it."""
        if not self.offers(name):
            raise NpbracketError(
                f"No {self.kind} is registered as {name!r}; there are {', '.join(self)}. "
                f"{PLUGIN_ADVICE}"
            )
        return self[name]


def check_plugins(folder: Path, plugins: Plugins) -> None:
    """Refuse a saved model if the code of one of its plugins has changed since it was saved."""
    for group, saved in plugins.items():
        for name, fingerprint in saved.items():
            if name not in REGISTRIES.get(group, {}):
                _import_installed(group, name)
            if name not in REGISTRIES.get(group, {}):
                continue  # `find` will say how to get it
            registry = REGISTRIES[group]
            if registry.fingerprints.get(name, fingerprint) != fingerprint:
                raise NpbracketError(
                    f"The {registry.kind} {name!r}, in {registry[name].__module__}, has changed "
                    f"since {folder} was saved, so the model may answer differently. Restore that "
                    'code, or train again. If the change cannot matter, delete "plugins" from '
                    "its model.json."
                )


def _import_installed(group: str, name: str) -> None:
    for installed in entry_points(group=group, name=name):
        installed.load()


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
