"""Caching what is learnt, under a key that covers the code that learns it, as it is loaded."""

import hashlib
import inspect
import logging
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from npbracket.common.cache import Cache, fingerprint

log = logging.getLogger(__name__)

_PACKAGE = __name__.partition(".")[0]
# These carry results about without shaping them, and hold state that varies from run to run.
_FILES = ("artifacts", "cache", "checksums", "claims", "reading", "stages", "writing")
_PLUMBING = tuple(
    f"{_PACKAGE}.{name}"
    for name in ("errors", "tracking", *(f"common.{n}" for n in (*_FILES, "progress", "registry")))
)
_PLAIN = (str, bytes, int, float, type(None))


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

    The key covers the `inputs`, the type of `device`, torch's version, and the functions and
    classes in `code` with all that they use from this package. What a user's own code depends on
    cannot be known, so if `code` has any, or there is no `cache`, the folder is built afresh and
    not kept.
    """
    code = list(code)
    if cache is None or not all(map(_is_built_in, code)):
        log.info("The %s comes from your own code, so it is learnt afresh and not cached.", name)
        with tempfile.TemporaryDirectory() as scratch:
            build(Path(scratch))
            yield Path(scratch)
    else:
        version = getattr(sys.modules.get("torch"), "__version__", None)
        key = fingerprint(*inputs, device, version, code_fingerprint(code))
        yield cache.stage(name, key, build)


def code_fingerprint(code: Iterable[object]) -> str:
    """Return a key for loaded functions and classes, their helpers and the constants they read."""
    described = "\n".join(_describe(list(code), seen=set()))
    return hashlib.sha256(described.encode()).hexdigest()


def _is_built_in(part: object) -> bool:
    return str(getattr(part, "__module__", "")).partition(".")[0] == _PACKAGE


def _describe(part: Any, seen: set[object]) -> Iterator[str]:
    if isinstance(part, _PLAIN):
        yield repr(part)
    elif isinstance(part, set | frozenset):
        yield repr(sorted(item for item in map(repr, part) if " at 0x" not in item))
    elif isinstance(part, CodeType | FunctionType | type):
        yield part.co_name if isinstance(part, CodeType) else part.__qualname__
        if part not in seen:
            seen.add(part)
            yield from _describe(_ingredients(part), seen)
    elif isinstance(part, tuple | list):
        for item in part:
            yield from _describe(item, seen)
    elif type(part) is dict:
        yield from _describe(list(part.items()), seen)
    elif isinstance(part, property | cached_property):
        yield from _describe(part.fget if isinstance(part, property) else part.func, seen)
    elif hasattr(type(part), "tolist"):  # a constant array or tensor
        yield repr(part.tolist())
    elif callable(wrapped := inspect.getattr_static(part, "__wrapped__", None)):
        yield from _describe(wrapped, seen)
    elif isinstance(part, classmethod | staticmethod):
        yield from _describe(part.__func__, seen)


def _ingredients(part: CodeType | FunctionType | type) -> list[Any]:
    """Return what a piece of code is made of. Other libraries' code is not followed inwards."""
    if isinstance(part, CodeType):
        return [part.co_code, part.co_names, part.co_consts]
    if str(part.__module__).startswith(_PLUMBING):
        return []
    if isinstance(part, type):
        # Python's own entries do not bear on results, and pickling a class adds one.
        members = [(n, v) for n, v in vars(part).items() if callable(v) or not n.startswith("__")]
        return [part.__bases__, members] if _is_built_in(part) else []
    used = _globals_used(part.__code__, part.__globals__) if _is_built_in(part) else []
    wrapped = getattr(part, "__wrapped__", None)
    return [part.__code__, part.__defaults__, part.__kwdefaults__, wrapped, used]


def _globals_used(code: CodeType, namespace: Mapping[str, Any]) -> list[Any]:
    used = [namespace[name] for name in code.co_names if name in namespace]
    for module in [value for value in used if isinstance(value, ModuleType)]:
        if module.__name__.startswith(f"{_PACKAGE}."):
            used += [vars(module)[name] for name in code.co_names if name in vars(module)]
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return used + [_globals_used(constant, namespace) for constant in inner]
