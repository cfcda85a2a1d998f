"""What a run was made from: its code, its libraries, its data and its plugins."""

import hashlib
import platform
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from npbracket.common.reading import list_files
from npbracket.common.sources import module_files

_PACKAGE = Path(__file__).resolve().parents[1]


def content_hash(*paths: Path) -> str:
    """Return the SHA-256 of a file, or that of the hashes of several files, whatever their names.

    A pipe is left unread, as the task could not read it again.
    """
    digests = []
    for file in (file for path in paths for file in list_files(path) if file.is_file()):
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


@cache
def code_origin() -> dict[str, str | None]:
    """Return npbracket's version, its commit if it runs from a checkout, and its code's hash."""
    project = _checkout_project()
    files = sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("assets/**/*")])
    return {
        "npbracket": project.get("version") or metadata.version("npbracket"),
        "commit": _commit() if project else None,
        "code": content_hash(*(f for f in files if f.is_file() and f.suffix != ".pyc")),
    }


def library_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that can sway a result."""
    optional = [name for name in ("transformers", "gensim") if sys.modules.get(name)]
    libraries = ["torch", "numpy", "scikit-learn", *optional]
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in libraries}


def plugin_hashes(named: Iterable[str]) -> dict[str, str]:
    """Hash the source of the named modules, and of those that entry points have brought in."""
    groups = [group for group in metadata.entry_points().groups if group.startswith("npbracket.")]
    installed = [point.module for group in groups for point in metadata.entry_points(group=group)]
    hashes = {}
    for name in sorted({*named, *installed}):
        if file := getattr(sys.modules.get(name), "__file__", None):
            hashes[name] = content_hash(*module_files(name, Path(file)))
    return hashes


def _checkout_project() -> dict[str, Any]:
    """Read the pyproject.toml beside the package, unless it belongs to a user's own project."""
    path = _PACKAGE.parent / "pyproject.toml"
    project = tomllib.loads(path.read_text("utf-8")).get("project", {}) if path.is_file() else {}
    return project if project.get("name") == "npbracket" else {}


def _commit() -> str | None:
    # Without --git-dir, git would look upwards and find the repository that holds a mere copy.
    command = ["git", f"--git-dir={_PACKAGE.parent / '.git'}", "rev-parse", "--verify", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
