"""Keys for source code, which tell when a cached result or a saved model came from other code."""

import ast
import hashlib
import inspect
import linecache
import pickle
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

_PACKAGE = __name__.partition(".")[0]
_ROOT = Path(__file__).parents[1]
_LEARNING_NOTHING = (_ROOT / "app", _ROOT / "evaluation")
_STARTED = time.time()
_UNREADABLE = (ImportError, OSError, SyntaxError, ValueError)
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef)


def is_built_in(part: Any) -> bool:
    """Say whether a class or function is npbracket's, and not a user's."""
    return part.__module__.partition(".")[0] == _PACKAGE


def code_fingerprint(code: Iterable[Any]) -> str | None:
    """Return a cache key for classes and functions, or None if no file tells what they do.

    It covers npbracket's sources, and a user's module with its constants and all of the user's
    that it imports. No file tells for a notebook's class, or if one was edited after it was loaded.
    """
    files = {f for f in _ROOT.rglob("*.py") if not any(map(f.is_relative_to, _LEARNING_NOTHING))}
    names, constants = [], []
    for part in code:
        file = _file_of(part)
        if file is None or _is_from_script(part) or "<locals>" in part.__qualname__:
            return None
        names.append(part.__qualname__)
        if is_built_in(part):
            files.update(file.parent.glob("*.py"))
            continue
        modules = {part.__module__: file}
        try:
            _add_imports(ast.parse(file.read_bytes()), part.__module__, file, modules)
        except _UNREADABLE:
            return None
        files.update(modules.values())
        holders = [sys.modules[name] for name in modules if name in sys.modules]
        holders += [base for base in getattr(part, "__mro__", ()) if base.__module__ in modules]
        if any(_is_from_script(value) for holder in holders for value in vars(holder).values()):
            return None  # a notebook has patched it
        constants += [constant for holder in holders for constant in _constants(holder)]
    if any(file.stat().st_mtime > _STARTED for file in files):
        return None
    return _digest([repr(names).encode(), *constants, *sorted(map(Path.read_bytes, files))])


def class_fingerprint(part: type) -> str | None:
    """Return a key for what defines a user's class, or None if its source cannot be found.

    It covers the class, what that uses from its own file, and the user's modules that those
    import. Comments, docstrings, layout and the rest of the file do not count.
    """
    modules: dict[str, Path] = {}
    try:
        tree = ast.parse(_source_of(part))
        used = ast.Module(_statements_behind(part.__qualname__.partition(".")[0], tree), [])
        _add_imports(used, part.__module__, _file_of(part), modules)
    except _UNREADABLE:
        return None
    trees = [s for s in used.body if not isinstance(s, ast.Import | ast.ImportFrom)]
    helpers = [ast.parse(file.read_bytes()) for file in modules.values()]
    return _digest([*map(_bare_code, trees), *sorted(map(_bare_code, helpers))])


def module_files(module: str, file: Path) -> list[Path]:
    """Return a user's module's file, and the files of the user's modules that it imports."""
    found = {module: file}
    with suppress(*_UNREADABLE):
        _add_imports(ast.parse(file.read_bytes()), module, file, found)
    return [found[name] for name in sorted(found)]


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:20]


def _is_from_script(part: Any) -> bool:
    return getattr(part, "__module__", None) in ("__main__", "__mp_main__")


def _file_of(part: Any) -> Path | None:
    file = Path(getattr(sys.modules.get(part.__module__), "__file__", None) or "")
    return file if file.suffix == ".py" and file.is_file() else None


def _source_of(part: type) -> str | bytes:
    """Return the file, or the notebook's cell, in which a class is written."""
    if file := _file_of(part):
        return file.read_bytes()
    for method in filter(inspect.isfunction, vars(part).values()):
        if lines := linecache.getlines(inspect.unwrap(method).__code__.co_filename):
            return "".join(lines)
    raise OSError(f"{part.__name__} has no source")


def _constants(holder: Any) -> Iterator[bytes]:
    """Yield a module's or class's values, which may come from a file or have been set since."""
    for name, value in list(vars(holder).items()):
        if not (name.startswith("__") or callable(value)):
            with suppress(Exception):  # such as a module, a property or an open file
                yield pickle.dumps((name, value))


def _add_imports(tree: ast.AST, module: str, file: Path | None, found: dict[str, Path]) -> None:
    """Add to `found` the user's modules that `tree` imports, directly or not, with their files."""
    is_package = file is not None and file.stem == "__init__"
    for name in _imported_names(tree, module if is_package else module.rpartition(".")[0]):
        if name not in found and (imported := _users_file(name, module)):
            found[name] = imported
            _add_imports(ast.parse(imported.read_bytes()), name, imported, found)


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            yield (source := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{source}.{alias.name}" for alias in node.names)


def _users_file(name: str, importer: str) -> Path | None:
    """Find a module's file without importing it, unless it is npbracket's or another library's."""
    top, *inner = name.split(".")
    if top in (_PACKAGE, "__main__", *sys.stdlib_module_names) or not (spec := find_spec(top)):
        return None
    places = [Path(folder, *inner) for folder in spec.submodule_search_locations or []]
    files = [file for p in places for file in (p / "__init__.py", p.with_suffix(".py"))]
    if not inner and spec.origin:
        files = [Path(spec.origin)]
    for file in files:
        is_library = {"site-packages", "dist-packages"} & {*file.parts}
        if file.suffix == ".py" and file.is_file():
            return None if is_library and top != importer.partition(".")[0] else file
    return None


def _statements_behind(name: str, module: ast.Module) -> list[ast.stmt]:
    """Return the statements of a module that define `name`, or anything that those read."""
    names = [(statement, *_names_set_and_read(statement)) for statement in module.body]
    wanted = {name, "*"}
    while more := {n for _, sets, reads in names if sets & wanted for n in reads} - wanted:
        wanted |= more
    return [statement for statement, sets, _ in names if sets & wanted]


def _names_set_and_read(statement: ast.stmt) -> tuple[set[str], set[str]]:
    sets: set[str] = set()
    reads: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (reads if isinstance(node.ctx, ast.Load) else sets).add(node.id)
        elif isinstance(node, ast.alias):
            sets.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            sets.add(node.arg)
        elif isinstance(node, _DEFINITIONS):
            sets.add(node.name)
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            sets.add(ast.unparse(node.value))  # as in OPTIONS["share"] = 2
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}, reads - sets  # its other names are local
    return sets, reads


def _bare_code(tree: ast.AST) -> bytes:
    """Write code out afresh, with no comments or docstrings."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree).encode()
