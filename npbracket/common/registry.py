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
_BUILT_IN = "npbracket."


class Registry(dict[str, type[Part]]):
    """A dictionary of the classes of one `kind`, to which plugins can add.

    An installed package offers a class through an entry point in `group`, whose module is imported
    when its name is first asked for.
    """

    def __init__(self, kind: str, group: str, /, **built_in: type[Part]) -> None:
        super().__init__(built_in)
        self.kind, self.group = kind, group
        self._yielding: dict[str, type[Part]] = {}

    def register_yielding(self, name: str) -> Callable[[Class], Class]:
        """Like `register`, for a built-in class whose name users' plugins may already have.

        A plugin's class then takes the name, and the built-in one stays as `npbracket.<name>`.
        """

        def add(part: Class) -> Class:
            self._yielding[name] = part
            self.setdefault(name, part)
            return part

        return add

    def lasting_name(self, name: str) -> str:
        """Return the name under which to save the class, which no later plugin can take."""
        return f"{_BUILT_IN}{name}" if self.find(name) is self._yielding.get(name) else name

    def check_saved(self, name: str) -> str:
        """Return a saved name, unless it meant a plugin's class and a built-in one now has it."""
        if self.lasting_name(name) != name:
            raise NpbracketError(f"This model has a plugin's {self.kind} {name!r}. {PLUGIN_ADVICE}")
        return name

    def register(self, name: str) -> Callable[[Class], Class]:
        """Return a class decorator that makes the class available as `name`."""

        def add(part: Class) -> Class:
            taken = self.get(name, part)
            if taken.__module__ != part.__module__ and taken is not self._yielding.get(name):
                raise NpbracketError(
                    f"{taken.__module__} has already registered {name!r}. Rename yours."
                )
            self[name] = part
            return part

        return add

    def offers(self, name: str) -> bool:
        """Return whether a class is registered as `name`, now or by an entry point."""
        if self.get(name) is self._yielding.get(name):
            for installed in entry_points(group=self.group, name=name):
                installed.load()
        return name in self

    def find(self, name: str) -> type[Part]:
        """Return the class registered as `name`, or raise an error that says how to get it."""
        if name.startswith(_BUILT_IN) and name.removeprefix(_BUILT_IN) in self._yielding:
            return self._yielding[name.removeprefix(_BUILT_IN)]
        if not self.offers(name):
            raise NpbracketError(
                f"No {self.kind} is registered as {name!r}; there are {', '.join(self)}. "
                f"{PLUGIN_ADVICE}"
            )
        return self[name]
