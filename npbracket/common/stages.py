"""Caching what is learnt, under a key that covers the code that learns it."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from npbracket.common.cache import Cache, fingerprint
from npbracket.common.sources import code_fingerprint

log = logging.getLogger(__name__)


@contextmanager
def learnt_stage(
    cache: Cache | None,
    name: str,
    build: Callable[[Path], object],
    *,
    code: Iterable[object],
    inputs: Iterable[Any],
    device: str,
) -> Iterator[Path]:
    """Yield the folder that `build` filled, now or in an earlier run with the same key.

    The key covers the `inputs`, the type of `device`, torch's version, and the sources behind the
    functions and classes in `code`. With no such key or no `cache`, the folder is not kept.
    """
    if cache and (key := _key(code, inputs, device)):
        yield cache.stage(name, key, build)
        return
    log.info(
        "The %s is learnt afresh and not cached. Only a model chosen by name, from a module that "
        "has not been edited since Python started, can be.",
        name,
    )
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        yield Path(scratch)


def _key(code: Iterable[object], inputs: Iterable[Any], device: str) -> str | None:
    sources = code_fingerprint(code)
    try:
        return sources and fingerprint(*inputs, device, torch.__version__, sources)
    except TypeError:  # a user's option, such as a function, that JSON cannot hold
        return None
