"""Fetching the open treebanks, each at a fixed commit and checked before use."""

import hashlib
import logging
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from npbracket.common.cache import Cache, fingerprint
from npbracket.common.limits import MAX_UNPACKED_BYTES
from npbracket.common.reading import UTF8
from npbracket.common.writing import atomic_folder
from npbracket.datasets.brackets import parse_brackets
from npbracket.datasets.source import read_files
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
_BY_HAND = "Try again, or download the treebank yourself and set dataset.path to it."


@dataclass(frozen=True)
class GitFiles:
    """Files of a git repository, each checked by its blob id."""

    url: str
    blob_ids: dict[str, str]

    def fetch(self, folder: Path) -> None:
        for name, blob_id in self.blob_ids.items():
            url = f"{self.url}/{name}"
            content = _retrieve(url, folder / name).read_bytes()
            blob = b"blob %d\0%b" % (len(content), content)
            _check(url, hashlib.sha1(blob).hexdigest(), blob_id)


@dataclass(frozen=True)
class ArchivedTrees:
    """Penn trees in a repository's archive. GitHub may pack one commit into different bytes, so
    the checksum is of the trees."""

    url: str
    inner_folder: str
    checksum: str

    def fetch(self, folder: Path) -> None:
        archive = _retrieve(self.url, folder / "archive.tar.gz")
        try:
            self._unpack(archive, folder)
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise NpbracketError(f"{self.url} arrived damaged ({error}). {_BY_HAND}") from None
        archive.unlink()
        _check(self.url, trees_checksum(folder), self.checksum)

    def _unpack(self, archive: Path, folder: Path) -> None:
        size = 0
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:
                path = PurePosixPath(member.name)
                if not (member.isfile() and path.match(f"{self.inner_folder}/*.tree")):
                    continue
                if (size := size + member.size) > MAX_UNPACKED_BYTES:
                    raise tarfile.TarError(f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
                if file := tar.extractfile(member):
                    (folder / path.name).write_bytes(file.read())
        if not size:
            raise tarfile.TarError(f"it has no trees in {self.inner_folder}")


TREEBANKS: dict[str, GitFiles | ArchivedTrees] = {
    "ewt": GitFiles(
        "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/"
        "15d613d8447b3478787d4c278730a1e48a945efb",
        {
            "en_ewt-ud-train.conllu": "34731d23bafeeff233fdcee18ffc0254b1aa0e28",
            "en_ewt-ud-dev.conllu": "a994b6990643429070ecc6e236d26ad6a04bfefb",
            "en_ewt-ud-test.conllu": "c59667960ae967636606f47bc35f132a5557ad39",
        },
    ),
    "craft": ArchivedTrees(
        "https://github.com/UCDenver-ccp/CRAFT/archive/"
        "2abe82b8bb8089448b84937d5f61d8c218011322.tar.gz",
        "structural-annotation/treebank/penn",
        "0b75e9819e20bcccecfc98d62e490a862a1caed01070de6a0e6b744a9ba6c3b3",
    ),
}


def download(name: str, cache_root: Path) -> Path:
    """Return the folder of a treebank's files, fetching them if the cache lacks a whole copy."""
    if name not in TREEBANKS:
        raise NpbracketError(f"There is no download {name!r}. Choose {' or '.join(TREEBANKS)}.")
    treebank = TREEBANKS[name]

    def build(entry: Path) -> None:
        with atomic_folder(entry / name) as scratch:
            treebank.fetch(scratch)

    return Cache(cache_root).stage("treebank", fingerprint(treebank), build) / name


def trees_checksum(path: Path) -> str:
    """Return the SHA-256 of a set of Penn trees, whatever their files, order and spacing."""
    trees = sorted(
        hashlib.sha256(ascii(tree).encode()).digest()
        for source in read_files(path, UTF8)
        for _, tree in parse_brackets(source.numbered())
    )
    return hashlib.sha256(b"".join(trees)).hexdigest()


def _retrieve(url: str, path: Path) -> Path:
    import pooch  # slow to import, and seldom needed

    log.info("Downloading %s", url)
    # pooch.retrieve knows neither kind of checksum.
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    try:
        downloader(url, str(path), None)
    except OSError as error:
        raise NpbracketError(f"Cannot download {url} ({error}). {_BY_HAND}") from None
    return path


def _check(url: str, found: str, expected: str) -> None:
    if found != expected:
        raise NpbracketError(f"{url} has the checksum {found}, not {expected}. {_BY_HAND}")
