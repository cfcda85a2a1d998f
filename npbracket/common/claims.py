"""How a running job tells other processes which cache entries it still needs.

A job's claims are a folder with an empty file for each entry. They count for as long as the job
holds the folder's lock, which the system releases however the job ends.
"""

import shutil
import uuid
import weakref
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_THIS_PROCESS = uuid.uuid4().hex


class Claims:
    """The entries that one `Cache` has handed out. They lapse when this object is collected."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._folder = root / f"{_THIS_PROCESS}-{uuid.uuid4().hex[:8]}"
        lock = _lock(self._folder)
        lock.acquire()
        weakref.finalize(self, _withdraw, self._folder, lock)

    def add(self, entry_name: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / entry_name).touch()


def is_claimed(root: Path, entry_name: str) -> bool:
    """Return whether another process that is still running has claimed the entry."""
    for claim in list(root.glob(f"*/{entry_name}")):
        if not claim.parent.name.startswith(_THIS_PROCESS):
            lock = _lock(claim.parent)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return True
            _withdraw(claim.parent, lock)
    return False


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _withdraw(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
