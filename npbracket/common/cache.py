"""The stage cache: each costly result is built once, under a key of its inputs and settings."""

import dataclasses
import hashlib
import json
import logging
import os
import shutil
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from npbracket.common.writing import checksum, is_intact, naming_full_disk, write_json
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

# Raise when a stage would give another result for the same inputs and settings.
_CACHE_VERSION = 1
_MANIFEST = "manifest.json"
_PULSE_SECONDS, _STALE_SECONDS = 2, 60
_THIS_PROCESS = uuid.uuid4().hex
_ENTRY_PATTERN = "stages/*-" + "[0-9a-f]" * 20


def fingerprint(*inputs: Any) -> str:
    """Return a cache key for JSON values and dataclasses of them."""
    text = json.dumps([_CACHE_VERSION, *inputs], sort_keys=True, default=dataclasses.asdict)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_fingerprint(path: Path) -> str:
    """Return a key for a file's content, so that a moved file is known and an edited one is not."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


@dataclass(frozen=True)
class CacheEntry:
    """One stage's result for one key, as `npbracket cache` lists it."""

    folder: Path
    stage: str
    size: int
    finished: bool


class Cache:
    """A folder of results that any number of jobs may share. By default it is the user's own."""

    def __init__(self, root: Path | str | None = None) -> None:
        self.root = Path(root).expanduser().absolute() if root else user_cache_path("npbracket")

    def __getstate__(self) -> dict[str, Any]:
        return {"root": self.root}  # a copy makes its own claims

    def stage(self, name: str, key: str, build: Callable[[Path], object]) -> Path:
        """Return the folder that `build` filled, now or in an earlier or concurrent job.

        An entry counts only once its manifest is written. What an interrupted `build` left in
        the folder is still there on the next call, for it to resume from.
        """
        with self.building(name, key) as (folder, is_finished):
            if is_finished:
                log.info("Reusing the cached %s (%s).", name, folder.name)
            else:
                build(folder)
        return folder

    @contextmanager
    def building(self, name: str, key: str) -> Iterator[tuple[Path, bool]]:
        """Yield an entry's folder and whether it is finished. If not, the block must fill it."""
        folder = self.claim(name, key)
        if _is_whole(folder):
            yield folder, True
            return
        with naming_full_disk(folder), _locked(folder):
            if _is_whole(folder):
                yield folder, True
                return
            if (folder / _MANIFEST).exists():
                log.warning("The cached %s is damaged; building it again.", name)
                shutil.rmtree(folder)
            folder.mkdir(exist_ok=True)
            _remove_unfinished_writes(folder)
            yield folder, False
            files = sorted(file for file in folder.rglob("*") if file.is_file())
            manifest = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
            write_json(folder / _MANIFEST, manifest)

    def claim(self, name: str, key: str) -> Path:
        """Return an entry's folder, which no other process removes while this object lives."""
        folder = self.root / "stages" / f"{name}-{key}"
        with suppress(OSError):  # a finished cache may be read-only
            self._claims.add(folder.name)
        return folder

    @cached_property
    def _claims(self) -> "Claims":
        return Claims(self.root / "claims")

    def entries(self) -> list[CacheEntry]:
        return [
            CacheEntry(
                folder,
                stage=folder.name.rpartition("-")[0],
                size=_size(folder),
                finished=(folder / _MANIFEST).exists(),
            )
            for folder in sorted(self.root.glob(_ENTRY_PATTERN))
        ]

    def remove(self, entry: CacheEntry) -> bool:
        """Remove an entry and return True, unless a job is building or using it."""
        manifest, hidden = entry.folder / _MANIFEST, entry.folder / f".writing-{_MANIFEST}"
        try:
            with _lock(entry.folder).acquire(blocking=False):
                # A job that claims the entry from now on finds it unfinished, and waits.
                with suppress(FileNotFoundError):
                    manifest.rename(hidden)
                is_used = _is_claimed(self.root / "claims", entry.folder.name)
                with suppress(FileNotFoundError):
                    if is_used:
                        hidden.rename(manifest)
                    else:
                        shutil.rmtree(entry.folder)
        except Timeout:
            return False
        return not is_used


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a running job renames and removes its files
                total += Path(parent, name).stat().st_size
    return total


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


def _lock(folder: Path) -> BaseFileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.with_name(f"{folder.name}.lock"))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold an entry's lock, and touch its pulse file often, to show that work goes on."""
    lock, pulse = _lock(folder), folder.with_name(f"{folder.name}.pulse")
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(_PULSE_SECONDS):
            with suppress(OSError):
                pulse.touch()

    try:
        lock.acquire(blocking=False)
    except Timeout:
        # A warning is shown even where logging is not set up, as in a worker process.
        log.warning("Waiting for another job, which is building %s.", folder)
        _wait_for(lock, pulse)
    try:
        threading.Thread(target=beat, daemon=True).start()
        yield
    finally:
        finished.set()
        lock.release()


def _wait_for(lock: BaseFileLock, pulse: Path) -> None:
    """Take the lock, however long its holder works, unless the holder's pulse stops."""

    def last_beat() -> float | None:  # compared only with itself, as machines' clocks differ
        with suppress(OSError):
            return pulse.stat().st_mtime
        return None

    while True:
        before = last_beat()
        with suppress(Timeout):
            lock.acquire(timeout=_STALE_SECONDS)
            return
        if last_beat() == before:
            raise NpbracketError(
                f"The job that holds {lock.lock_file} has shown no sign of life for "
                f"{_STALE_SECONDS} seconds. Resume or end it. If there is none, delete that file."
            )


class Claims:
    """The entries that one `Cache` has handed out. They lapse when this object is collected.

    They are a folder with an empty file for each entry, and count for as long as the job holds the
    folder's lock, which the system releases however the job ends.
    """

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._folder = root / f"{_THIS_PROCESS}-{uuid.uuid4().hex[:8]}"
        lock = _claims_lock(self._folder)
        lock.acquire()
        weakref.finalize(self, _withdraw, self._folder, lock)

    def add(self, entry_name: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / entry_name).touch()


def _is_claimed(root: Path, entry_name: str) -> bool:
    """Return whether another process that is still running has claimed the entry."""
    for claim in list(root.glob(f"*/{entry_name}")):
        if not claim.parent.name.startswith(_THIS_PROCESS):
            lock = _claims_lock(claim.parent)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return True
            _withdraw(claim.parent, lock)
    return False


def _claims_lock(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _withdraw(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
