import bz2
import gzip
import lzma

import pytest

from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.errors import NpbracketError

TEXT = "Crude oil rose.\nThe café shut.\n\nFish swim.\n"
SENTENCES = ["Crude oil rose .", "The café shut .", "Fish swim ."]
COMPRESSORS = [("gz", gzip.compress), ("xz", lzma.compress), ("bz2", bz2.compress)]


@pytest.mark.parametrize(("suffix", "compress"), COMPRESSORS)
def test_compressed_files(open_corpus, sentences_of, tmp_path, suffix, compress):
    (path := tmp_path / f"text.txt.{suffix}").write_bytes(compress(TEXT.encode()))
    assert sentences_of(open_corpus(path)) == SENTENCES


@pytest.mark.parametrize(("suffix", "compress"), COMPRESSORS)
def test_a_truncated_file_never_passes_as_whole(
    open_corpus, tmp_path, random_text, suffix, compress
):
    (path := tmp_path / f"text.{suffix}").write_bytes(compress(random_text.encode() * 10)[:-20])
    for _ in range(2):
        with pytest.raises(NpbracketError, match=f"text.{suffix} is cut short"):
            _ = open_corpus(path, cache="cache", shard_characters=50_000).vocabulary


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (TEXT.encode("utf-8-sig"), {}),
        (TEXT.replace("\n", "\r\n").encode(), {}),
        (TEXT.replace("\n", "\r").encode(), {}),
        (TEXT.encode("cp1252"), {"encoding": "cp1252"}),
        (TEXT.encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_files_as_people_save_them(open_corpus, sentences_of, content, settings):
    assert sentences_of(open_corpus(content, **settings)) == SENTENCES


@pytest.mark.parametrize("good_lines", [2, 50_000])
@pytest.mark.parametrize("bad", ["café".encode("cp1252"), b"a\0b"])
def test_undecodable_text_is_reported_with_its_line(open_corpus, good_lines, bad):
    with pytest.raises(NpbracketError, match=rf"\.txt, line {good_lines + 1}: .*`encoding`"):
        _ = open_corpus(b"crude oil\n" * good_lines + bad).vocabulary


def test_an_error_in_a_worker_process_keeps_its_message(open_corpus, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    (folder / "bad.txt").write_bytes(b"crude oil\n" * 60_000 + b"\xe9")
    (folder / "good.txt").write_text(TEXT)
    with pytest.raises(NpbracketError, match=r"bad\.txt, line 60001"):
        _ = open_corpus(folder, Workers(processes=2)).vocabulary


@pytest.mark.parametrize("content", ["", " \n\n", "\ufeff", pytest.param("\n" * 70_000, id="long")])
def test_an_empty_corpus_is_refused(open_corpus, content):
    with pytest.raises(NpbracketError, match="holds no"):
        _ = open_corpus(content).vocabulary


def test_a_missing_path_and_an_empty_folder_are_refused(open_corpus, tmp_path):
    with pytest.raises(NpbracketError, match="does not exist"):
        open_corpus(tmp_path / "missing")
    with pytest.raises(NpbracketError, match="holds no text"):
        open_corpus(tmp_path)


def test_a_folder_may_mix_formats_and_hold_clutter(open_corpus, sentences_of, tmp_path):
    (folder := tmp_path / "texts" / "more").mkdir(parents=True)
    (folder.parent / "a.txt").write_text(TEXT)
    (folder / "b.vert").write_text("Banks\tNNS\tbank\n")
    (folder / "empty.txt").touch()
    (folder / ".DS_Store").write_bytes(b"\0\xff")
    assert sentences_of(open_corpus(folder.parent)) == [*SENTENCES, "Banks"]


@pytest.mark.parametrize("settings", [{"format": "xml"}, {"shard_characters": 10}])
def test_impossible_settings_are_named(settings):
    with pytest.raises(NpbracketError, match=f"corpus.{next(iter(settings))}"):
        CorpusSettings(**settings)
