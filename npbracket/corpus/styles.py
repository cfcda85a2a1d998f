"""How raw text was prepared for distribution: lower-cased, hard-wrapped or tokenised."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

SAMPLE_CHARACTERS = 1 << 14

_LETTER_AFTER_STOP = re.compile(r"[a-z]{4} ?[.!?][\"'”’)]*\s+[\"'“‘(]*([A-Za-z])")
_ESCAPE = re.compile(r"-[LR][RSC]B-|-[lr][rsc]b-|@[-,.]@|&(?:amp|nbsp|apos|quot|lt|gt);|<unk>|</s>")
_NARROWEST_WRAP, _WIDEST_WRAP = 30, 200
_PENN_BRACKETS = dict(zip(b"LRB RRB LSB RSB LCB RCB".split(), b"( ) [ ] { }".split(), strict=True))


@dataclass(frozen=True)
class Style:
    """The ways in which a file departs from ordinary prose with a paragraph or sentence a line."""

    lower_cased: bool = False
    """No capital shows where a sentence starts."""
    wrapped: bool = False
    """Lines break at a fixed width, inside sentences."""
    escaped: bool = False
    """A tokeniser or an extractor wrote marks as `-LRB-`, `@-@` or `&quot;`."""


PROSE = Style()


def looks_lower_cased(sample: str) -> bool:
    """Return whether most full stops that end no abbreviation are followed by a small letter."""
    letters = _LETTER_AFTER_STOP.findall(sample)
    small = sum(map(str.islower, letters))
    return small > len(letters) / 2 and (small > 1 or sample.islower())


def looks_tokenised(sample: str) -> bool:
    """Return whether the text has escapes, or the spaced commas of text that may have some."""
    return sample.count(" , ") > sample.count(",") / 2 or bool(_ESCAPE.search(sample))


def looks_wrapped(sample: str) -> bool:
    """Return whether most lines of punctuated text stop in mid-sentence, at about one width."""
    lines = [line.rstrip() for line in sample.split("\n")]
    joins = [
        (line, following.split()[0]) for line, following in pairwise(lines) if line and following
    ]
    if len(joins) < 2 or len(_LETTER_AFTER_STOP.findall(sample)) < len(joins) / 20:
        return False
    width = sorted(len(line) for line, _ in joins)[len(joins) * 9 // 10]
    broken = sum(
        len(line) + 1 + len(word) > 0.85 * width and (line[-1].isalnum() or line[-1] in ",-")
        for line, word in joins
    )
    runs_on = any(word[0].islower() for _, word in joins)
    return _NARROWEST_WRAP <= width <= _WIDEST_WRAP and runs_on and broken > len(joins) / 2


def unwrap(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines so that, once joined, each paragraph is one line with a blank one after."""
    for line in map(str.strip, lines):
        ends_inside_word = line.endswith("-") and line[-2:-1].isalpha()
        yield "\n\n" if not line else line if ends_inside_word else f"{line} "


def unescape(text: bytes | bytearray) -> bytes:
    """Undo the escapes of the Penn Treebank, Moses, WikiText and HTML."""
    text = re.sub(rb"-([LRlr][RSCrsc][Bb])-", lambda m: _PENN_BRACKETS[m[1].upper()], text)
    text = re.sub(rb" @([-,.])@ ", rb"\1", text)
    text = re.sub(rb"&#?\w+;", lambda m: html.unescape(m[0].decode()).encode(), text)
    text = text.replace(b"<unk>", b"_").replace(b"<s>", b" ").replace(b"</s>", b" ")
    # A closing mark stays in the sentence that it closes.
    return re.sub(rb"\. (?=''|\)|\" *\n)", b".", text)
