"""Which files make up a corpus, and how they are grouped into parts for the workers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbracket.common.cache import file_fingerprint, fingerprint
from npbracket.common.progress import progress
from npbracket.common.reading import UTF8, list_files
from npbracket.corpus.layouts import FORMATS, TEXT, Layout, find_layout, report_guesses
from npbracket.errors import NpbracketError, check_choice
from npbracket.language.tagger import lexicon_fingerprint

_PART_BYTES = 1 << 19  # smaller files share a part, so that shards are not tiny


@dataclass
class CorpusSettings:
    """Where a corpus is, how its files are read, and what is too rare to keep."""

    path: str | None = None
    """A file or a folder, plain or compressed."""
    format: str = "auto"
    """`text`, `tagged`, `jsonl`, `csv`, `parquet`, `wikiextractor`, or `auto` to look at each."""
    encoding: str = UTF8
    min_count: int = 3
    """Rarer terms are unknown words."""
    min_pattern_count: int = 1
    """Rarer bigrams and cues count as unseen. Raise it for billions of words."""
    shard_characters: int = 1 << 24
    text_field: str | None = None
    """Where a JSON, CSV or Parquet record holds its text. By default, in `text`."""
    wrapped: bool | None = None
    """Whether lines break inside sentences. By default, each file's opening lines show it."""

    def __post_init__(self) -> None:
        check_choice("corpus.format", self.format, ["auto", *FORMATS])
        if self.shard_characters < 1000:
            raise NpbracketError("corpus.shard_characters must be at least 1000.")


@dataclass(frozen=True)
class Part:
    """Files of one layout whose shards are cached together, under `key`."""

    files: tuple[Path, ...]
    layout: Layout
    settings: CorpusSettings
    key: str


def find_parts(settings: CorpusSettings) -> list[Part]:
    """Return the corpus's files in parts, each with a key for its content and how it is read."""
    path = Path(settings.path or "").expanduser().absolute()
    options = settings.format, settings.encoding, settings.text_field, settings.wrapped
    layouts, contents, alike = {}, {}, defaultdict(list)
    for file in progress(list_files(path), "Checking files"):
        if layout := find_layout(file, *options):
            layouts[file], contents[file] = layout, file_fingerprint(file)
            alike[layout].append(file)
    if not layouts:
        raise NpbracketError(f"The corpus {path} holds no text. Point corpus.path at text files.")
    report_guesses(layouts, settings.wrapped)
    parts = []
    for layout, files in alike.items():
        name = TEXT if layout == Layout(TEXT) else layout
        reading = name, settings.encoding, settings.shard_characters, lexicon_fingerprint()
        for group in _group_small(files):
            key = fingerprint([contents[file] for file in group], *reading)
            parts.append(Part(group, layout, settings, key))
    return parts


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
