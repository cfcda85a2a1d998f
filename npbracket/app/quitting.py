"""How the commands start quickly, and end when something stops them."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from npbracket.errors import NpbracketError, explaining_device_errors


def import_quickly(name: str) -> ModuleType:
    """Import a module with the garbage collector kept off the objects that torch makes.

    They last as long as the process, and searching them takes a fifth of a short command's time.
    """
    if "torch" in sys.modules or not gc.isenabled():  # another program has called main
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def describe(error: Exception) -> str:
    """Say what went wrong and what to do, for an error that needs no traceback."""
    if isinstance(error, NpbracketError):
        return str(error)
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror or error}{place}. Check the path, its permissions and free space."
    return f"Out of memory. {error} Use a smaller space or model."


def quit_with(error: Exception) -> NoReturn:
    sys.exit(f"Error: {describe(error)}")


@contextmanager
def quitting_quietly() -> Iterator[None]:
    """End the program without a traceback on Ctrl-C, a closed pipe or an error that users can mend.

    The first two exit with the codes of a program that SIGINT or SIGPIPE has killed.
    """
    try:
        with explaining_device_errors():
            yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        sys.exit(141)
    except (NpbracketError, OSError, MemoryError) as error:
        quit_with(error)
