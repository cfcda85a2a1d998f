"""Documents as sentences of tokens that know their places.

A heading, an item of a list and a cell of a table each count as a sentence.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from npbracket.common.reading import check_decoded, open_input
from npbracket.language.english import ABBREVIATIONS
from npbracket.language.tagger import is_listed
from npbracket.language.typography import plain_typography

BLOCK_CHARACTERS = 1 << 16
_MAX_TOKENS = 200  # a longer sentence is cut, so that its cost stays bounded
_MAX_WORD_CHARACTERS = 60
_WRAPPING_WIDTHS = range(25, 200)
_FULL_LINE = 0.85  # of the width, as letters differ in breadth

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u00ad])++"
_JOINT = r"[-‐‑&/'’_]|[-‐\u00ad][ ]*\n[ ]*|(?<=\u00ad)\n|(?<=\d)[.,:](?=\d)|\.(?=[a-z])"
_BETWEEN_CELLS = re.compile(r"\||(?<=\S)(?:[ ]*+\t|[ ]{3})[ \t]*+(?=\S)")
_TOKEN = re.compile(
    rf"""
    (?P<gap>{_BETWEEN_CELLS.pattern}|</?[A-Za-z][^<>\n]{{0,200}}>|\\[nrt](?![a-z]))
    | (?P<address>(?:https?://|www\.)[^\s<>|)]*[\w/]|[\w.+-]{{1,64}}+@[\w.-]*\w)
    | (?:[A-Za-z]\.){{2,}} | (?:[A-Z]|{ABBREVIATIONS})\.(?=\s)    # U.S.  J.  Mr.
    | &amp;
    | [$£€]?{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*+
      (?:%|\+\+|(?<=s)['’](?=\s\w)|-(?=,?\s(?:and|or)\s))?    # 5%  C++  users'  pre- and post-war
    | \S
    """,
    re.VERBOSE,
)
_PARAGRAPH = re.compile(r"(?:[^\n]*\S[^\n]*(?:\n|\Z))+|[^\n]*\n?")
_ITEM = re.compile(r"\s*(?:[-–*+•#=|]|\(?(?:[\d.]{1,8}|[a-z])[.)]\s)")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*(?:\s|\Z)")
_BROKEN_WORD = re.compile(r"(\w+)([-‐\u00ad]) *\n *(\w+)")
_CUTS = [re.compile(f"(?s:.*){end}") for end in (r"\n[ \t]*\n", r"\w{5}[.!?]\s", r"\n", r"\s")]


class Token(NamedTuple):
    """A word or a mark in plain typography, and the characters that it stands for."""

    word: str
    start: int
    end: int


def read_pieces(path: Path, encoding: str) -> Iterator[str]:
    """Yield a file's text a piece at a time, however long its lines are."""
    line = 1
    with open_input(path, encoding) as file:
        while piece := file.read(BLOCK_CHARACTERS):
            check_decoded(piece, path, line, encoding)
            line += piece.count("\n")
            yield piece


def split_sentences(pieces: Iterable[str]) -> Iterator[list[Token]]:
    """Yield the sentences of one document, which may come in pieces that are cut anywhere."""
    for offset, block in _blocks(pieces):
        for paragraph in _PARAGRAPH.finditer(block):
            start = offset + paragraph.start()
            for passage in _passages(paragraph[0]):
                yield from _sentences(passage, start)
                start += len(passage)


def tokenise(text: str) -> list[Token]:
    """Return the tokens of one sentence."""
    return [_token(match, 0) for match in _TOKEN.finditer(text) if not match["gap"]]


def _blocks(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the text and where it starts, cut between paragraphs or else as gently as it can be."""
    offset, text = 0, ""
    for piece in pieces:
        text += piece
        start = 0
        while len(text) - start > BLOCK_CHARACTERS:
            end = start + BLOCK_CHARACTERS
            cuts = (pattern.match(text, start, end) for pattern in _CUTS)
            end = next((cut.end() for cut in cuts if cut), end)
            yield offset + start, text[start:end]
            start = end
        offset, text = offset + start, text[start:]
    yield offset, text


def _passages(paragraph: str) -> Iterator[str]:
    """Cut a paragraph at each line break, except those that only wrap its sentences."""
    lines = paragraph.splitlines(keepends=True)
    is_plain_list = not (_SENTENCE_END.search(paragraph) or _ITEM.match(paragraph))
    if len(lines) < 2 or is_plain_list:
        yield from lines
        return
    width = sorted(len(line.rstrip()) for line in lines)[len(lines) * 3 // 4]
    passage = lines[0]
    for line, following in pairwise(lines):
        next_word = "".join(following.split()[:1])
        is_full = len(line.rstrip()) + 1 + len(next_word) > _FULL_LINE * width
        stands_alone = line.startswith("#") or _BETWEEN_CELLS.search(line)
        if stands_alone or _ITEM.match(following) or not (is_full and width in _WRAPPING_WIDTHS):
            yield passage
            passage = ""
        passage += following
    yield passage


def _sentences(passage: str, offset: int) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(passage):
        if not match["gap"]:
            tokens.append(_token(match, offset))
        if tokens and (match["gap"] or match[0] in ".!?" or len(tokens) == _MAX_TOKENS):
            yield tokens
            tokens = []
    if tokens:
        yield tokens


def _token(match: re.Match[str], offset: int) -> Token:
    word = match[0]
    if match["address"] or len(word) > _MAX_WORD_CHARACTERS:
        word = "@"  # as a mark, it is in no term
    elif "\n" in word:
        word = _BROKEN_WORD.sub(_mended, word)
    return Token(plain_typography(word), offset + match.start(), offset + match.end())


def _mended(broken: re.Match[str]) -> str:
    """Join a word that a line break parts: "informa-tion" loses its hyphen, but not "real-time"."""
    first, hyphen, last = broken.groups()
    is_compound = is_listed(first) and is_listed(last) and not is_listed(first + last)
    return first + hyphen + last if is_compound else first + last
