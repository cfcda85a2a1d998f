"""Streams a corpus file as UTF-8, and cuts the stream into blocks that workers can encode alone."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from npbracket.common.reading import check_decoded, open_input

PIECE_BYTES = 1 << 18  # a piece is checked and copied while it is in the processor's cache


def read_utf8(path: Path, encoding: str, size: int = PIECE_BYTES) -> Iterator[bytes]:
    """Yield a file's text in pieces of about `size` bytes, with `\\n` for every line ending.

    A file that is UTF-8 already is not decoded, as readers need only decode each distinct word.
    If that fails, `check_text` finds the line.
    """
    if not is_utf8(encoding):
        yield from (text.encode() for text in _read_decoded(path, encoding, size))
        return
    with open_input(path, None) as file:
        piece = file.read(size).removeprefix(codecs.BOM_UTF8)
        while piece:
            if b"\0" in piece:
                check_text(path, encoding)
            if b"\r" in piece:
                while piece.endswith(b"\r") and (following := file.read(1)):
                    piece += following
                piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield piece
            piece = file.read(size)


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def check_text(path: Path, encoding: str) -> None:
    """Raise an error that names the first line which cannot be decoded, if there is one."""
    for _ in _read_decoded(path, encoding, PIECE_BYTES):
        pass


def _read_decoded(path: Path, encoding: str, size: int) -> Iterator[str]:
    line = 1
    with open_input(path, encoding) as file:
        while text := file.read(size):
            check_decoded(text, path, line, encoding)
            line += text.count("\n")
            yield text


def cut_into_blocks(
    pieces: Iterable[bytes], size: int, find_cut: Callable[[bytearray], int]
) -> Iterator[bytearray]:
    """Join pieces until they make `size` bytes, and then yield all that lies before `find_cut`."""
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= size:
            cut = find_cut(block)
            rest = block[cut:]
            del block[cut:]
            yield block
            block = rest
    yield block
