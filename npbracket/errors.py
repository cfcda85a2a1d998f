"""The errors that users are meant to read."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


class NpbracketError(Exception):
    """Something the user can put right. The commands print it without a traceback."""


class DamagedError(NpbracketError):
    """A saved folder is not as it was written."""


def line_error(path: Path | str, line: int, problem: str) -> NpbracketError:
    """An error at a place in a file. `problem` should end with the remedy."""
    return NpbracketError(f"{path}, line {line}: {problem}")


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise NpbracketError(f"{setting} cannot be {value!r}. Choose from: {', '.join(choices)}.")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise NpbracketError(f"{error}. Run: pip install 'npbracket[{extra}]'") from None
