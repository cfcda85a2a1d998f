"""The stage cache: each costly result is built once, under a key of its inputs and settings."""

import dataclasses
import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from npbracket.storage.checksums import checksum, is_intact
from npbracket.storage.writing import write_json

log = logging.getLogger(__name__)

# Raise when a stage would give another result for the same inputs and settings.
_CACHE_VERSION = 1
_MANIFEST = "manifest.json"
_ENTRY_PATTERN = "stages/*-" + "[0-9a-f]" * 20


def fingerprint(*inputs: Any) -> str:
    """A key for JSON values and dataclasses of them."""
    text = json.dumps([_CACHE_VERSION, *inputs], sort_keys=True, default=dataclasses.asdict)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_fingerprint(path: Path) -> str:
    """A key for a file's content, so that a moved file is known and an edited one is not."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


@dataclass(frozen=True)
class Entry:
    folder: Path
    stage: str
    size: int
    finished: bool


class Cache:
    def __init__(self, root: Path | str | None = None) -> None:
        self.root = Path(root).expanduser().absolute() if root else user_cache_path("npbracket")

    def stage(self, name: str, key: str, build: Callable[[Path], object]) -> Path:
        """The folder that `build` filled, now or in an earlier or concurrent job.

        An entry counts only once its manifest is written. What an interrupted `build` left in
        the folder is still there on the next call, for it to resume from.
        """
        folder = self.root / "stages" / f"{name}-{key}"
        if _is_whole(folder):
            return _reused(name, folder)
        with _locked(folder):
            if _is_whole(folder):
                return _reused(name, folder)
            if (folder / _MANIFEST).exists():
                log.warning("The cached %s is damaged; building it again.", name)
                shutil.rmtree(folder)
            folder.mkdir(exist_ok=True)
            _remove_unfinished_writes(folder)
            build(folder)
            files = sorted(file for file in folder.rglob("*") if file.is_file())
            manifest = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
            write_json(folder / _MANIFEST, manifest)
        return folder

    def entries(self) -> list[Entry]:
        return [
            Entry(
                folder,
                stage=folder.name.rpartition("-")[0],
                size=sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()),
                finished=(folder / _MANIFEST).exists(),
            )
            for folder in sorted(self.root.glob(_ENTRY_PATTERN))
        ]

    def remove(self, entry: Entry) -> bool:
        """Remove an entry, unless a job is building it."""
        try:
            with _lock(entry.folder).acquire(blocking=False):
                shutil.rmtree(entry.folder)
        except Timeout:
            return False
        return True


def _reused(name: str, folder: Path) -> Path:
    log.info("Reusing the cached %s (%s).", name, folder.name)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        return all(is_intact(folder / name, value) for name, value in manifest.items())
    except (OSError, ValueError, AttributeError):
        return False


def _remove_unfinished_writes(folder: Path) -> None:
    for path in list(folder.rglob(".writing-*")):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _lock(folder: Path) -> FileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.with_name(f"{folder.name}.lock"))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = _lock(folder)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another job to build %s.", folder.name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
