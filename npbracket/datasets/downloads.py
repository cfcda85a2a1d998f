"""Fetching open datasets by name, each at a fixed commit and checked before use."""

import csv
import hashlib
import logging
import posixpath
from pathlib import Path

from npbracket.assets import DATASET_SOURCES
from npbracket.common.cache import Cache, fingerprint
from npbracket.common.progress import progress
from npbracket.common.writing import atomic_file
from npbracket.errors import NpbracketError, check_choice

log = logging.getLogger(__name__)

TERMS = {
    "ewt": "UD English EWT (Silveira et al. 2014), CC BY-SA 4.0",
    "craft": "The CRAFT treebank (Verspoor et al. 2012), CC BY 3.0",
    "gum": "A third of UD English GUM (Zeldes 2017), CC BY-NC-SA 4.0: not for commercial use",
    "tratz": "Compound relations (Tratz 2011; Shwartz and Waterson 2018), for evaluation only",
    "bird": "BiRD (Asaadi, Mohammad and Kiritchenko 2019), for evaluation only",
    "men": "MEN (Bruni, Tran and Baroni 2014), CC BY 2.0",
    "simlex": "SimLex-999 (Hill, Reichart and Korhonen 2014), for evaluation only",
}
_SITE = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60
_ADVICE = "Run again to resume, or download the dataset yourself and set dataset.path to it."


def download(name: str, cache_root: Path) -> Path:
    """Return the folder of a dataset's files, after fetching those that the cache lacks."""
    check_choice("dataset.download", name, TERMS)
    log.info("Dataset %s: %s.", name, TERMS[name])
    with DATASET_SOURCES.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["name"] == name]
    shared_folder = posixpath.commonpath([posixpath.dirname(row["path"]) for row in rows])

    def build(entry: Path) -> None:
        for row in progress(rows, f"Downloading {name}"):
            path = entry / name / Path(row["path"]).relative_to(shared_folder)
            if not (path.is_file() and _blob_id(path) == row["git_blob"]):
                url = f"{_SITE}/{row['repository']}/{row['commit']}/{row['path']}"
                _fetch(url, path, row["git_blob"])

    return Cache(cache_root).stage("dataset", fingerprint(rows), build) / name


def _fetch(url: str, path: Path, blob_id: str) -> None:
    import pooch  # slow to import, and seldom needed

    log.info("Downloading %s", url)
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, file, None)
        except OSError as error:
            raise NpbracketError(f"Cannot download {url} ({error}). {_ADVICE}") from None
        if (found := _blob_id(scratch)) != blob_id:
            raise NpbracketError(f"{url} has the checksum {found}, not {blob_id}. {_ADVICE}")


def _blob_id(path: Path) -> str:
    """Return the name that git gives to a file's content."""
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
