import csv
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from npbracket.assets import DATASET_SOURCES
from npbracket.datasets import downloads
from npbracket.datasets.downloads import TERMS, download
from npbracket.errors import NpbracketError

HELLO_BLOB_ID = "ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin
FILES = ["coarse/test.tsv", "fine/test.tsv"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder from which a local server, standing in for the real host, gives the files."""
    folder = tmp_path / "site/owner/repo/abc/data"
    rows = ["name\trepository\tcommit\tpath\tgit_blob"]
    for name in FILES:
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(b"hello\n")
        rows.append(f"tratz\towner/repo\tabc\tdata/{name}\t{HELLO_BLOB_ID}")
    (tmp_path / "sources.tsv").write_text("\n".join(rows))

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(downloads, "_SITE", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(downloads, "DATASET_SOURCES", tmp_path / "sources.tsv")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_files_are_fetched_once_and_again_if_damaged(site, tmp_path, caplog):
    folder = download("tratz", tmp_path)
    (folder / FILES[0]).write_bytes(b"hel")
    download("tratz", tmp_path)
    shutil.rmtree(site)
    with caplog.at_level("INFO"):
        assert download("tratz", tmp_path) == folder
    assert [(folder / name).read_bytes() for name in FILES] == [b"hello\n"] * 2
    assert "evaluation only" in caplog.text


def test_a_failed_download_resumes_at_the_next_file(site, tmp_path):
    (site / FILES[1]).unlink()
    with pytest.raises(NpbracketError, match=r"404.*dataset\.path"):
        download("tratz", tmp_path)
    (site / FILES[0]).rename(site / FILES[1])
    assert len(list(download("tratz", tmp_path).glob("*/*"))) == 2


def test_altered_content_is_refused_and_not_kept(site, tmp_path):
    (site / FILES[0]).write_text("other")
    with pytest.raises(NpbracketError, match="checksum"):
        download("tratz", tmp_path)
    assert not list(tmp_path.glob("stages/*/tratz/*/*"))


def test_unknown_name(site, tmp_path):
    with pytest.raises(NpbracketError, match="ewt, craft, gum"):
        download("wsj", tmp_path)


def test_every_dataset_has_files_terms_and_a_preset():
    rows = csv.DictReader(DATASET_SOURCES.read_text().splitlines(), delimiter="\t")
    presets = (Path(__file__).parents[2] / "conf/dataset").glob("*.yaml")
    downloaded = {yaml.safe_load(path.read_text()).get("download") for path in presets}
    assert {row["name"] for row in rows} == set(TERMS) == downloaded - {None}
