import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from npbracket.datasets import downloads
from npbracket.datasets.downloads import ArchivedTrees, GitFiles, download, trees_checksum
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError

HELLO_BLOB_ID = "ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin
TREES = ["( (NP (NML (NN olive) (NN oil)) (NN bottle)) )", "( (NP (JJ big) (JJ red) (NN bus)) )"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder of a local server, which stands in for every real host."""
    folder = tmp_path / "site"
    (folder / "repo/penn").mkdir(parents=True)
    (folder / "a.conllu").write_bytes(b"hello\n")
    for name, tree in zip("ba", TREES, strict=True):
        (folder / f"repo/penn/{name}.tree").write_text(tree.replace(" (", "\n  ("))
    (folder / "repo/other.tree").write_text("not wanted")
    shutil.make_archive(folder / "repo", "gztar", folder, "repo")
    (tmp_path / "joined.tree").write_text("\n".join(TREES))

    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    treebanks = {
        "ewt": GitFiles(url, {"a.conllu": HELLO_BLOB_ID}),
        "craft": ArchivedTrees(
            f"{url}/repo.tar.gz", "penn", trees_checksum(tmp_path / "joined.tree")
        ),
    }
    monkeypatch.setattr(downloads, "TREEBANKS", treebanks)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_files_are_fetched_once_and_again_if_damaged(site, tmp_path):
    file = download("ewt", tmp_path) / "a.conllu"
    file.write_bytes(b"hel")
    download("ewt", tmp_path)
    shutil.rmtree(site)
    assert download("ewt", tmp_path) == file.parent
    assert file.read_bytes() == b"hello\n"


def test_an_archive_gives_only_its_trees(site, tmp_path):
    folder = download("craft", tmp_path)
    assert sorted(file.name for file in folder.iterdir()) == ["a.tree", "b.tree"]
    assert [phrase.text for phrase in read_phrases(folder)] == ["big red bus", "olive oil bottle"]


@pytest.mark.parametrize(("name", "file"), [("ewt", "a.conllu"), ("craft", "repo/penn/a.tree")])
def test_altered_content_is_refused_and_not_kept(site, tmp_path, name, file):
    (site / file).write_text("(NN other)")
    shutil.make_archive(site / "repo", "gztar", site, "repo")
    with pytest.raises(NpbracketError, match="checksum"):
        download(name, tmp_path)
    assert not list(tmp_path.glob("stages/*/*"))


def test_a_cut_archive_is_refused(site, tmp_path):
    archive = site / "repo.tar.gz"
    archive.write_bytes(archive.read_bytes()[:100])
    with pytest.raises(NpbracketError, match="arrived damaged"):
        download("craft", tmp_path)


def test_a_failed_request_names_the_way_round(site, tmp_path):
    (site / "a.conllu").unlink()
    with pytest.raises(NpbracketError, match=r"404.*dataset\.path"):
        download("ewt", tmp_path)


def test_unknown_name(site, tmp_path):
    with pytest.raises(NpbracketError, match="ewt or craft"):
        download("wsj", tmp_path)
