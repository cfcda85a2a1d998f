"""Reading users' files, plain or compressed."""

import csv
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from npbracket.common.limits import MAX_LINE_CHARACTERS, MAX_RECORD_CHARACTERS
from npbracket.errors import NpbracketError, Place

log = logging.getLogger(__name__)

UTF8 = "utf-8-sig"  # UTF-8, with or without a byte-order mark
STANDARD_INPUT = Path("-")
_COMPRESSED_SUFFIXES = {".bz2", ".gz", ".xz", ".zst"}
# xopen takes whichever decompressors are installed, so their errors are known only by name.
_DECOMPRESSORS = re.compile("gzip|isal|lzma|zlib|zstd")
_PACKAGED_SUFFIXES = {".doc", ".docx", ".numbers", ".ods", ".odt", ".pdf", ".xls", ".xlsx", ".zip"}
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def list_files(path: Path) -> list[Path]:
    """Return the file itself, or the files under a folder, sorted and without hidden ones.

    Links are followed. A folder that several of them lead to is listed once.
    """
    if not path.exists():
        raise NpbracketError(f"{path} does not exist. Check the path (from {Path.cwd()}).")
    return sorted(_files_under(path, seen=set())) if path.is_dir() else [path]


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files_under(path, seen)
        elif path.is_file():
            yield path
        elif not path.exists():
            log.warning("Leaving out %s, a link that leads nowhere.", path)


def format_suffix(path: Path) -> str:
    """Return the suffix that names the format: `.tsv` for `Phrases.TSV.gz`."""
    if path.suffix.lower() in _COMPRESSED_SUFFIXES:
        path = path.with_suffix("")
    return path.suffix.lower()


@contextmanager
def open_input(path: Path, encoding: str | None) -> Iterator[IO[Any]]:
    """Open as text, or as bytes if `encoding` is None. Pass text to `check_decoded`."""
    from xopen import xopen  # it loads every decompressor, which most commands never need

    source = sys.stdin.buffer if path == STANDARD_INPUT else path
    try:
        if encoding is None:
            file: IO[Any] = xopen(source, "rb", threads=0)
        else:
            file = xopen(source, "rt", threads=0, encoding=encoding, errors="surrogateescape")
    except LookupError:
        raise NpbracketError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except (OSError, ImportError) as error:
        reason = getattr(error, "strerror", error)
        raise NpbracketError(f"Cannot open {path}: {reason}. Check the path.") from None
    try:
        with file:
            # gzip reads an empty file as an archive of nothing.
            if path.suffix.lower() == ".gz" and path.is_file() and not path.stat().st_size:
                raise EOFError("it is empty")
            yield file
    except UnicodeError as error:
        raise NpbracketError(f"{path} is not {encoding} ({error}). Name its encoding.") from None
    except Exception as error:
        if not _is_archive_fault(error):
            raise
        raise NpbracketError(f"{path} is cut short or damaged ({error}). Copy it again.") from None


def _is_archive_fault(error: Exception) -> bool:
    if isinstance(error, OSError):
        return not error.errno  # with a number, it is the system's fault
    return isinstance(error, EOFError) or bool(_DECOMPRESSORS.search(type(error).__module__))


def check_decoded(text: str, path: Path, first_line: int, encoding: str) -> None:
    """Refuse text from `open_input` that held bytes which its encoding does not allow."""
    if (text.isascii() and "\0" not in text) or not (found := _UNDECODED.search(text)):
        return
    if (suffix := format_suffix(path)) in _PACKAGED_SUFFIXES:
        raise NpbracketError(
            f"{path} is a {suffix} file, not text. Save what it holds as CSV or plain text."
        )
    raise Place(path, first_line + text.count("\n", 0, found.start())).error(
        f"this is not {'UTF-8' if encoding == UTF8 else encoding} text. Save it as UTF-8, or "
        "set its encoding (such as cp1252 or utf-16) with the `encoding` setting or flag. "
        "If it is no text at all, leave it out.",
    )


def read_lines(
    path: Path, encoding: str = UTF8, max_characters: int = MAX_LINE_CHARACTERS
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, and its text without the line ending."""
    if format_suffix(path) == ".json":  # a whole array is often one line
        max_characters = MAX_RECORD_CHARACTERS
    with open_input(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(max_characters + 1), ""), 1):
            yield (
                number,
                checked_line(line.removesuffix("\n"), path, number, encoding, max_characters),
            )


def checked_line(line: str, path: Path, number: int, encoding: str, max_characters: int) -> str:
    """Refuse an undecoded or overlong line, and drop the byte-order mark of a joined file."""
    check_decoded(line, path, number, encoding)
    if len(line) > max_characters:
        raise Place(path, number).error(
            f"the line is over {max_characters:,} characters. Split it."
        )
    return line.lstrip("\ufeff")


def read_csv(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Split lines into rows. Quotes that break the rules raise csv.Error. Callers limit sizes."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
