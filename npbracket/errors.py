"""The errors that users are meant to read."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


class NpbracketError(Exception):
    """A fault that the user can put right. The commands print it without a traceback."""


class DamagedError(NpbracketError):
    """A saved folder is not as it was written."""


def line_error(path: Path | str, line: int, problem: str) -> NpbracketError:
    """Make an error that names a file and a line. `problem` should end with the remedy."""
    name = "standard input" if str(path) == "-" else path
    return NpbracketError(f"{name}, line {line}: {problem}")


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise NpbracketError(f"{setting} cannot be {value!r}. Choose from: {', '.join(choices)}.")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install the named extra."""
    try:
        yield
    except ImportError as error:
        raise NpbracketError(
            f"{error}. In npbracket's source folder, run: pip install '.[{extra}]'"
        ) from None
