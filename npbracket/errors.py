"""The errors that users are meant to read."""

from pathlib import Path


class NpbracketError(Exception):
    """Something the user can put right. The commands print it without a traceback."""


class DamagedError(NpbracketError):
    """A saved folder is not as it was written."""


def line_error(path: Path | str, line: int, problem: str) -> NpbracketError:
    """An error at a place in a file. `problem` should end with the remedy."""
    return NpbracketError(f"{path}, line {line}: {problem}")
