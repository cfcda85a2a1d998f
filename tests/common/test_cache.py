import errno
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from filelock import FileLock

from npbracket.common import cache as cache_module
from npbracket.common.cache import Cache, file_fingerprint, fingerprint
from npbracket.errors import NpbracketError

KEY = fingerprint("corpus", {"window": 2})


class Builder:
    calls = 0

    def __call__(self, folder):
        self.calls += 1
        time.sleep(0.05)  # long enough for rivals to arrive
        (folder / "counts").write_text("whole")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("counts", "who"),
        ("counts", "wholE"),
        ("counts", None),
        ("manifest.json", '{"cou'),
        ("manifest.json", "[]"),
    ],
)
def test_a_damaged_entry_is_rebuilt(tmp_path, name, content):
    cache, build = Cache(tmp_path), Builder()
    file = cache.stage("counts", KEY, build) / name
    if content is None:
        file.unlink()
    else:
        file.write_text(content)
    assert (cache.stage("counts", KEY, build) / "counts").read_text() == "whole"
    assert build.calls == 2


def test_concurrent_jobs_build_once(tmp_path):
    build, together = Builder(), threading.Barrier(4)

    def job(_):
        together.wait()
        return (Cache(tmp_path).stage("counts", KEY, build) / "counts").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == ["whole"] * 4
    assert build.calls == 1


def test_an_interrupted_build_resumes_without_its_half_written_files(tmp_path):
    def interrupted(folder):
        for name in ["shards/0", "shards/.writing-1", ".writing-folder/2"]:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).touch()
        raise KeyboardInterrupt

    cache = Cache(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        cache.stage("counts", KEY, interrupted)
    assert [entry.finished for entry in cache.entries()] == [False]
    folder = cache.stage("counts", KEY, Builder())
    assert {path.name for path in folder.rglob("*")} == {"shards", "0", "counts", "manifest.json"}


def test_entries_are_removed_unless_being_built(tmp_path):
    cache, removed = Cache(tmp_path), []
    cache.stage("word-counts", KEY, lambda _: removed.append(cache.remove(cache.entries()[0])))
    (entry,) = cache.entries()
    assert (entry.stage, entry.finished, removed) == ("word-counts", True, [False])
    assert cache.remove(entry)
    assert cache.entries() == []


def test_keys_follow_content(tmp_path):
    assert fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1}) != fingerprint({"a": 1})
    for name, text in {"a": "oil", "moved": "oil", "edited": "oak"}.items():
        (tmp_path / name).write_text(text)
    original, moved, edited = (file_fingerprint(tmp_path / n) for n in ["a", "moved", "edited"])
    assert original == moved != edited


USE_AN_ENTRY = """
import sys
from npbracket.common import cache as cache_module
from npbracket.errors import NpbracketError
from filelock import FileLock
from npbracket.common.cache import Cache
cache = Cache(sys.argv[1])
print(cache.stage("counts", sys.argv[2], print), flush=True)
input()
"""


def test_an_entry_is_spared_until_the_job_that_uses_it_dies(tmp_path):
    cache, build = Cache(tmp_path), Builder()
    for name in ["counts", "unused"]:
        cache.stage(name, KEY, build)
    command = [sys.executable, "-c", USE_AN_ENTRY, tmp_path, KEY]
    with Popen(command, stdin=PIPE, stdout=PIPE, cwd=Path(__file__).parents[2]) as job:
        job.stdout.readline()
        assert [cache.remove(entry) for entry in cache.entries()] == [False, True]
        cache.stage("counts", KEY, build)
        job.kill()
    assert ([cache.remove(entry) for entry in cache.entries()], build.calls) == ([True], 2)
    del cache
    assert not list(tmp_path.glob("claims/*"))


def test_a_wait_says_what_it_waits_for(tmp_path, caplog):
    with ThreadPoolExecutor(1) as pool, Cache(tmp_path).building("counts", KEY) as (folder, _):
        pool.submit(Cache(tmp_path).stage, "counts", KEY, Builder())
        deadline = time.monotonic() + 10
        while not caplog.records and time.monotonic() < deadline:
            time.sleep(0.01)
    assert caplog.messages[0] == f"Waiting for another job, which is building {folder}."
    assert caplog.records[0].levelname == "WARNING"


def test_a_wait_ends_only_if_the_other_job_shows_no_sign_of_life(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "_PULSE_SECONDS", 0.01)
    monkeypatch.setattr(cache_module, "_STALE_SECONDS", 0.4)
    with ThreadPoolExecutor(1) as pool, Cache(tmp_path).building("counts", KEY) as (folder, _):
        waiting = pool.submit(Cache(tmp_path).stage, "counts", KEY, Builder())
        time.sleep(0.6)
    assert waiting.result() == folder
    with (
        FileLock(folder.with_name(f"other-{KEY}.lock")),
        pytest.raises(NpbracketError, match=rf"other-{KEY}\.lock has shown no sign of life"),
    ):
        Cache(tmp_path).stage("other", KEY, Builder())


def test_a_full_disk_names_the_entry(tmp_path):
    with (
        pytest.raises(OSError, match=f"No space.*counts-{KEY}"),
        Cache(tmp_path).building("counts", KEY),
    ):
        raise OSError(errno.ENOSPC, "as a failed write gives it, with no file name")
