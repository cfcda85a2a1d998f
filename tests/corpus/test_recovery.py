"""Counting that is killed, loses a worker, or finds its inputs changed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from npbracket.corpus import cooccurrence, counting, raw_text, sharding
from npbracket.corpus.shards import Shard
from npbracket.corpus.spills import read_spill, write_spill
from npbracket.corpus.workers import Workers
from npbracket.errors import NpbracketError
from npbracket.language import tagger

KILLED_WHILE_READING = """
import os, sys
from npbracket.corpus.corpus import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.corpus import CorpusSettings
from npbracket.corpus.corpus import Shard

def save(shard, path, save=Shard.save):
    if path.stem == "000003":
        path.with_name(".writing-half").write_bytes(b"half a shard")
        os._exit(9)
    save(shard, path)

Shard.save = save
Corpus(CorpusSettings(sys.argv[1], shard_characters=3000), Cache(sys.argv[2])).vocabulary
"""


@pytest.fixture
def text_file(tmp_path, random_text):
    (path := tmp_path / "corpus.txt").write_text(random_text)
    return path


@pytest.fixture
def watch(monkeypatch):
    """Count the calls of a function that finish, and interrupt the one after `survived`."""

    def patch(module, name, survived=None):
        function, finished, interruptions = getattr(module, name), [], [KeyboardInterrupt]

        def watched(*arguments):
            if len(finished) == survived and interruptions:
                raise interruptions.pop()
            finished.append(arguments)
            return function(*arguments)

        monkeypatch.setattr(module, name, watched)
        return finished

    return patch


def test_a_killed_build_resumes_at_the_next_shard(
    open_corpus, all_counts, text_file, tmp_path, watch
):
    expected = all_counts(open_corpus(text_file))
    command = [sys.executable, "-c", KILLED_WHILE_READING, text_file, tmp_path / "cache"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
    encoded = watch(raw_text, "encode_block")
    corpus = open_corpus(text_file, cache="cache", shard_characters=3000)
    assert all_counts(corpus) == expected
    assert len(encoded) == len(list(corpus.shards())) - 3


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (counting, "count_terms"),
        (counting, "count_patterns"),
        (cooccurrence, "index_shard"),
        (cooccurrence, "count_block"),
    ],
)
def test_an_interrupted_count_repeats_no_task(
    open_corpus, all_counts, text_file, watch, monkeypatch, module, name
):
    monkeypatch.setattr(Workers, "table_bytes", 8000)
    expected = all_counts(open_corpus(text_file))
    finished = watch(module, name, survived=2)
    with pytest.raises(KeyboardInterrupt):
        all_counts(open_corpus(text_file, cache="cache", shard_characters=5000))
    assert all_counts(open_corpus(text_file, cache="cache", shard_characters=5000)) == expected
    outputs = [arguments[-1] for arguments in finished]
    assert len(outputs) == len(set(outputs)) > 2


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize(
    ("module", "name", "pattern"),
    [
        (raw_text, "encode_block", "shards-*/*.shard"),
        (counting, "count_terms", "vocabulary-*/spills/*.terms"),
        (cooccurrence, "count_block", "cooccurrences-*/rows-*"),
    ],
)
def test_a_truncated_file_in_an_unfinished_entry_is_built_again(
    open_corpus, all_counts, text_file, tmp_path, watch, monkeypatch, module, name, pattern, kept
):
    monkeypatch.setattr(Workers, "table_bytes", 8000)
    watch(module, name, survived=1)
    with pytest.raises(KeyboardInterrupt):
        all_counts(open_corpus(text_file, cache="cache", shard_characters=12_000))
    (path,) = tmp_path.glob(f"cache/stages/{pattern}")
    os.truncate(path, int(path.stat().st_size * kept))
    resumed = open_corpus(text_file, cache="cache", shard_characters=12_000)
    assert all_counts(resumed) == all_counts(open_corpus(text_file))


@pytest.mark.parametrize("line", ["{}\n", '{{"text": "{}"}}\n', "{}\tNN\tword\n</s>\n"])
def test_workers_share_one_large_file(open_corpus, sentences_of, watch, monkeypatch, line):
    text = "".join(line.format(f"word{number}") for number in range(2000))
    expected = sentences_of(open_corpus(text))
    monkeypatch.setattr(sharding, "_LEAST_SHARED", 0)
    monkeypatch.setattr(Workers, "tasks_at_once", 3)
    tasks, saved = watch(sharding, "_encode_share"), watch(Shard, "save")
    corpus = open_corpus(text, shard_characters=2000)
    assert sentences_of(corpus) == expected
    assert [task[2:4] for task in tasks] == [(0, 3), (1, 3), (2, 3)]
    assert len(saved) == len(list(corpus.shards())) > 3


def test_a_spill_is_closed_before_it_is_renamed(tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, target):
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_spill(tmp_path / "spill", key=np.arange(3))
    assert read_spill(tmp_path / "spill")["key"].to_pylist() == [0, 1, 2]


def test_a_count_can_resume_under_another_budget(
    open_corpus, all_counts, text_file, watch, monkeypatch
):
    expected = all_counts(open_corpus(text_file))
    watch(cooccurrence, "count_block", survived=2)
    monkeypatch.setattr(Workers, "table_bytes", 8000)
    with pytest.raises(KeyboardInterrupt):
        all_counts(open_corpus(text_file, cache="cache"))
    monkeypatch.setattr(Workers, "table_bytes", 11_000)
    assert all_counts(open_corpus(text_file, cache="cache")) == expected


def test_a_changed_file_is_noticed_whatever_its_size_and_date(open_corpus, tmp_path):
    (path := tmp_path / "corpus.txt").write_text("crude fish")
    before = path.stat()
    assert open_corpus(path, cache="cache").vocabulary.terms == ["crude-j", "fish-n"]
    path.write_text("crude bank")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert open_corpus(path, cache="cache").vocabulary.terms == ["bank-n", "crude-j"]


def test_a_moved_file_is_not_read_again(open_corpus, text_file, watch):
    terms = open_corpus(text_file, cache="cache").vocabulary.terms
    encoded = watch(raw_text, "encode_block")
    moved = open_corpus(text_file.rename(text_file.with_name("moved.txt")), cache="cache")
    assert (moved.vocabulary.terms, len(list(moved.shards())), encoded) == (terms, 1, [])


@pytest.mark.parametrize("stage", ["shards", "vocabulary", "patterns", "cooccurrences"])
def test_a_damaged_cache_entry_is_rebuilt(open_corpus, all_counts, text_file, tmp_path, stage):
    expected = all_counts(open_corpus(text_file, cache="cache"))
    path = max(tmp_path.glob(f"cache/stages/{stage}-*/*"), key=lambda file: file.stat().st_size)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    corpus = open_corpus(text_file, cache="cache")
    assert (all_counts(corpus), len(list(corpus.shards()))) == (expected, 1)
    assert path.read_bytes() == whole


def test_a_cluster_that_loses_a_worker_gives_the_same_counts(
    open_corpus, all_counts, text_file, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    expected = all_counts(open_corpus(text_file))
    index_shard, died = cooccurrence.index_shard, tmp_path / "died"

    def die_once(*arguments):
        if arguments[-1].name == "2" and not died.exists():
            died.touch()
            os._exit(9)
        index_shard(*arguments)

    # Or whoever asks the dead worker for a result waits for half a minute.
    with (
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "3s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
    ):
        monkeypatch.setattr(cooccurrence, "index_shard", die_once)
        workers = Workers(scheduler=cluster.scheduler_address)
        assert all_counts(open_corpus(text_file, workers, shard_characters=5000)) == expected
    assert died.exists()


@pytest.mark.parametrize("settings", [{"processes": 0}, {"memory_mb": 0}])
def test_impossible_workers_are_refused(settings):
    with pytest.raises(NpbracketError, match="at least 1"):
        Workers(**settings)


def test_a_small_budget_gets_one_process():
    assert Workers(memory_mb=800).count == 1


def test_another_lexicon_reuses_no_shard_or_count(open_corpus, text_file, watch, monkeypatch):
    first = open_corpus(text_file, cache="cache")
    assert first.vocabulary.terms
    encoded = watch(raw_text, "encode_block")
    monkeypatch.setattr(tagger, "_packed_lexicon", lambda: b"another")
    second = open_corpus(text_file, cache="cache")
    assert (second.key != first.key, len(list(second.shards())), len(encoded)) == (True, 1, 1)
