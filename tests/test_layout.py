import ast
import tomllib
from pathlib import Path

import npbracket

PACKAGE = Path(npbracket.__file__).parent
# A folder imports only from those before it. Modules beside the folders serve them all.
FOLDERS = ["assets", "storage", "corpus", "datasets", "space", "composition", "heads"]
FOLDERS += ["bracketing", "evaluation", "app"]


def imports_in(paths):
    names = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape this test"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def folders_among(names):
    return {name.split(".")[1] for name in names if name.startswith("npbracket.")} & {*FOLDERS}


def test_imports_go_one_way():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*FOLDERS}
    for position, folder in enumerate(FOLDERS):
        used = folders_among(imports_in((PACKAGE / folder).rglob("*.py")))
        assert used <= {*FOLDERS[: position + 1]}, folder
    shared = (path for path in PACKAGE.glob("*.py") if path.name != "__init__.py")
    assert folders_among(imports_in(shared)) <= {"storage"}


def test_only_the_app_knows_hydra():
    outside = (path for path in PACKAGE.rglob("*.py") if PACKAGE / "app" not in path.parents)
    assert not {name.split(".")[0] for name in imports_in(outside)} & {"hydra", "omegaconf"}


def test_the_wheel_lists_every_package():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))
    found = (path.parent.relative_to(PACKAGE.parent) for path in PACKAGE.rglob("__init__.py"))
    assert {".".join(path.parts) for path in found} <= {*project["tool"]["setuptools"]["packages"]}
