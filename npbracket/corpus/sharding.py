"""Reads a corpus's parts into cached shards, on as many workers as there are.

A worker usually takes a whole part. A large part is shared: each of its workers streams through
all of it, which is quick, and encodes every nth block, which is not.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path

from npbracket.common.cache import Cache
from npbracket.common.limits import MAX_RECORD_CHARACTERS
from npbracket.common.progress import progress
from npbracket.common.reading import format_suffix, read_lines
from npbracket.corpus import raw_text, tagged_text
from npbracket.corpus.blocks import check_text, cut_into_blocks
from npbracket.corpus.documents import PARQUET, RECORD_FORMATS, read_documents
from npbracket.corpus.layouts import TEXT, WIKI_TAG, WIKIEXTRACTOR
from npbracket.corpus.shards import Shard
from npbracket.corpus.sources import Part
from npbracket.corpus.spills import is_whole_tensor_file
from npbracket.corpus.styles import unwrap
from npbracket.corpus.workers import Workers

_STAGE = "shards"
_LABEL = "Reading the corpus"
_COMPRESSION_RATIO = 5  # a generous guess, since a worker with no block to encode does no harm
_LEAST_SHARED = 1 << 20  # fewer bytes than these are encoded before a worker has started
_MOST_SHARES = 64  # beyond this, streaming takes longer than encoding


def encode_parts(parts: Sequence[Part], cache: Cache, workers: Workers) -> list[list[Path]]:
    """Return the paths of each part's shards, encoding those that the cache lacks."""
    folders = [cache.claim(_STAGE, part.key) for part in parts]
    distinct = {part.key: part for part in parts}
    shares = _plan_shares([*distinct.values()], workers.tasks_at_once)
    is_alone = len(distinct) == 1
    with ExitStack() as locks:
        tasks = []
        for key in sorted(shares):  # every job locks in one order, so none can deadlock
            folder, is_finished = locks.enter_context(cache.building(_STAGE, key))
            for share in range(0 if is_finished else shares[key]):
                tasks.append((distinct[key], folder, share, shares[key], is_alone and not share))
        workers.map(_encode_share, tasks, _LABEL)
    rest = [part for key, part in distinct.items() if key not in shares]
    rest.sort(key=_text_bytes, reverse=True)  # so that the workers finish together
    workers.map(_encode_part, [(part, cache, is_alone) for part in rest], _LABEL)
    return [sorted(folder.glob("*.shard")) for folder in folders]


def _plan_shares(parts: Sequence[Part], worker_count: int) -> dict[str, int]:
    """Return, by key, how many workers share each part that is too large for one."""
    sizes = [_text_bytes(part) for part in parts]
    large = [
        (part, size)
        for part, size in zip(parts, sizes, strict=True)
        if size
        > max(1.5 * sum(sizes) / worker_count, part.settings.shard_characters, _LEAST_SHARED)
    ]
    per_worker = sum(size for _, size in large) / worker_count
    return {
        part.key: min(
            round(size / per_worker), size // part.settings.shard_characters + 1, _MOST_SHARES
        )
        for part, size in large
    }


def _text_bytes(part: Part) -> int:
    """Estimate the size that a part would have as plain raw text."""
    total = 0
    for file in part.files:
        is_packed = part.layout.format == PARQUET or format_suffix(file) != file.suffix.lower()
        total += file.stat().st_size * (_COMPRESSION_RATIO if is_packed else 1)
    return total // (part.layout.columns.count if part.layout.columns else 1)


def _encode_part(part: Part, cache: Cache, shows_progress: bool) -> None:
    with cache.building(_STAGE, part.key) as (folder, is_finished):
        if not is_finished:
            _encode_share(part, folder, 0, 1, shows_progress)


def _encode_share(part: Part, folder: Path, share: int, shares: int, shows_progress: bool) -> None:
    """Save one in every `shares` of a part's shards, except those that an earlier run finished."""
    encoders = _block_encoders(part)
    numbered = enumerate(progress(encoders, f"{_LABEL}'s shards") if shows_progress else encoders)
    try:
        for number, encode in islice(numbered, share, None, shares):
            path = folder / f"{number:06}.shard"
            if not is_whole_tensor_file(path) and len((shard := encode()).tokens):
                shard.save(path)
    except ValueError:
        # Blocks know no line numbers, so the files are read again, slowly, to find the fault.
        for file in part.files:
            if part.layout.columns:
                tagged_text.check_lines(file, part.settings.encoding, part.layout.columns)
            elif part.layout.format != PARQUET:
                check_text(file, part.settings.encoding)
        raise


def _block_encoders(part: Part) -> Iterator[Callable[[], Shard]]:
    """Yield, for each block in turn, a function that encodes it."""
    encoding, size = part.settings.encoding, part.settings.shard_characters
    style = part.layout.style
    if columns := part.layout.columns:
        for pieces in tagged_text.read_blocks(part.files, encoding, size, columns):
            yield partial(tagged_text.encode_block, pieces, columns)
        return
    if part.layout.format == TEXT and not style.wrapped:
        blocks = raw_text.read_blocks(part.files, encoding, size)
    else:
        texts = chain.from_iterable(_plain_text(file, part) for file in part.files)
        encoded = (text.encode(errors="replace") for text in texts)
        blocks = cut_into_blocks(encoded, size, raw_text.last_safe_cut)
    for block in blocks:
        yield partial(raw_text.encode_block, block, style)


def _plain_text(path: Path, part: Part) -> Iterator[str]:
    """Yield a file as ordinary raw text, with a paragraph a line."""
    layout, encoding = part.layout, part.settings.encoding
    if layout.format in RECORD_FORMATS:
        texts = read_documents(path, layout.format, encoding, layout.text_field)
        lines = (line for text in texts for line in f"{text}\n".split("\n"))
    else:
        lines = (line for _, line in read_lines(path, encoding, MAX_RECORD_CHARACTERS))
    if layout.format == WIKIEXTRACTOR:
        lines = ("" if WIKI_TAG.fullmatch(line) else line for line in lines)
    yield from unwrap(lines) if layout.style.wrapped else (f"{line}\n" for line in lines)
    yield "\n"
