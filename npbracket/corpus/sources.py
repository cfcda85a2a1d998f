"""Which files make up a corpus, and reading them once into cached shards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from types import ModuleType

from npbracket.corpus import raw_text, tagged_text
from npbracket.corpus.tagger import lexicon_fingerprint
from npbracket.errors import NpbracketError, check_choice
from npbracket.progress import progress
from npbracket.storage.cache import Cache, file_fingerprint, fingerprint
from npbracket.storage.reading import (
    UTF8,
    check_decoded,
    format_suffix,
    list_files,
    open_input,
)

_READERS: dict[str, ModuleType] = {"text": raw_text, "tagged": tagged_text}
_TAGGED_SUFFIXES = {".conllu", ".vert", ".vrt"}
_PART_BYTES = 1 << 19  # smaller files share a part, so that shards are not tiny
_PEEK_CHARACTERS = 1 << 16


@dataclass
class CorpusSettings:
    path: str | None = None
    """A file or a folder, plain or compressed."""
    format: str = "auto"
    """`text`, `tagged` (CoNLL-U or WaCky), or `auto` to look at each file."""
    encoding: str = UTF8
    min_count: int = 3
    """Rarer terms are unknown words."""
    min_pattern_count: int = 1
    """Rarer bigrams and cues count as unseen. Raise it for billions of words."""
    shard_characters: int = 1 << 24

    def __post_init__(self) -> None:
        check_choice("corpus.format", self.format, ["auto", *_READERS])
        if self.shard_characters < 1000:
            raise NpbracketError("corpus.shard_characters must be at least 1000.")


@dataclass(frozen=True)
class Part:
    """Files of one format that one worker reads."""

    files: tuple[Path, ...]
    format: str
    settings: CorpusSettings
    key: str


def find_parts(settings: CorpusSettings) -> list[Part]:
    path = Path(settings.path or "").expanduser().absolute()
    openings = {file: _opening(file, settings.encoding) for file in list_files(path)}
    formats = {file: _format(file, text, settings) for file, text in openings.items() if text}
    if not formats:
        raise NpbracketError(f"The corpus {path} holds no text. Point corpus.path at text files.")
    parts = []
    for name, files in groupby(progress(formats, "Checking files"), formats.__getitem__):
        for group in _group_small(list(files)):
            contents = [file_fingerprint(file) for file in group]
            reading = settings.encoding, settings.shard_characters, lexicon_fingerprint()
            key = fingerprint(contents, name, *reading)
            parts.append(Part(group, name, settings, key))
    return parts


def encode_part(part: Part, cache: Cache) -> list[Path]:
    """The part's shards. Those that an interrupted build finished are not encoded again."""

    def build(folder: Path) -> None:
        reader, settings = _READERS[part.format], part.settings
        blocks = reader.read_blocks(part.files, settings.encoding, settings.shard_characters)
        for number, block in enumerate(blocks):
            path = folder / f"{number:06}.shard"
            if not path.exists() and len((shard := reader.encode_block(block)).tokens):
                shard.save(path)

    return sorted(cache.stage("shards", part.key, build).glob("*.shard"))


def _opening(path: Path, encoding: str) -> list[str]:
    """The first lines; none if the file is blank."""
    with open_input(path, encoding) as file:
        text = file.read(_PEEK_CHARACTERS)
    check_decoded(text, path, 1, encoding)
    is_blank = len(text) < _PEEK_CHARACTERS and not text.strip()
    return [] if is_blank else [line[:200] for line in text.split("\n", 40)[:40]]


def _format(path: Path, opening: list[str], settings: CorpusSettings) -> str:
    if settings.format != "auto":
        return settings.format
    is_tagged = format_suffix(path) in _TAGGED_SUFFIXES or tagged_text.looks_tagged(opening)
    return "tagged" if is_tagged else "text"


def _group_small(files: Sequence[Path]) -> Iterator[tuple[Path, ...]]:
    group: list[Path] = []
    size = 0
    for file in files:
        if (file_size := file.stat().st_size) >= _PART_BYTES:
            yield (file,)
            continue
        group.append(file)
        size += file_size
        if size >= 16 * _PART_BYTES:
            yield tuple(group)
            group, size = [], 0
    if group:
        yield tuple(group)
