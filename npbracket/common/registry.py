"""Classes by name. A saved model or a config names its parts; it never says what to import."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import TypeVar

from npbracket.errors import NpbracketError

Part = TypeVar("Part")
Class = TypeVar("Class", bound=type)

PLUGIN_ADVICE = (
    "Install the package that provides it, or import its module: plugins=[module] for train.py "
    "and evaluate.py, --plugin for npbracket."
)


class Registry(dict[str, type[Part]]):
    """A dictionary of the classes of one `kind`, to which plugins can add.

    An installed package offers a class through an entry point in `group`, whose module is imported
    when its name is first asked for.
    """

    def __init__(self, kind: str, group: str, /, **built_in: type[Part]) -> None:
        super().__init__(built_in)
        self.kind, self.group = kind, group
        self._sought: set[str] = set()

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
            return part

        return add

    def offers(self, name: str) -> bool:
        """Return whether a class is registered as `name`, now or by an entry point."""
        # A built-in name is sought too, once, so that a plugin that wants it is told to rename.
        if name not in self or name not in self._sought:
            for installed in entry_points(group=self.group, name=name):
                installed.load()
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
