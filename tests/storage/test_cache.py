import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from npbracket.storage.cache import Cache, file_fingerprint, fingerprint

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
