"""The marks around a typed phrase, and the plain forms of its letters."""

import re
import unicodedata
from collections.abc import Iterable

from npbracket.language.english import ABBREVIATIONS, FINAL_ABBREVIATIONS
from npbracket.language.tree import Span

_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_BULLET = re.compile(r"^ ?(?:[-–—*]|\d{1,4}[.)]) ")  # or a list's number
_ABBREVIATION = re.compile(f"{ABBREVIATIONS}|{FINAL_ABBREVIATIONS}")
_DOUBLE_QUOTES, _SINGLE_QUOTES = '"“”„«»', "'‘’"
_QUOTES = _DOUBLE_QUOTES + _SINGLE_QUOTES
_OUTER_MARKS = f" {_QUOTES},;:!?…•"
# A mark between two letters, as in "men's", neither opens nor closes.
_QUOTE_PATTERNS = [
    re.compile(rf"(?P<opening>(?<![\w.,!?)])[{marks}](?=\S{{0,4}}\w))|[{marks}](?!\w)")
    for marks in (_DOUBLE_QUOTES, _SINGLE_QUOTES)
]
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("’‘´`ʼ′", "'")
    | dict.fromkeys("“”″", '"')
    | dict.fromkeys("‐‑", "-")
    | {"\u00ad": ""}
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
)


def plain_typography(text: str) -> str:
    """Return the text as a typewriter would have it, with its letter case and accents."""
    if not text.isascii() or "`" in text:
        text = unicodedata.normalize("NFC", text.translate(_PLAIN_FORMS)) or text  # never empty
    return text.replace("&amp;", "&")


def without_outer_marks(text: str) -> str:
    """Strip a bullet, closing punctuation and the quotes around a whole text.

    "U.S." keeps its stop and 27" its inch mark, and a quote stays if its partner does.
    """
    if text[:1].isalpha() and text[-1].isalnum() and text.isascii():  # as most phrases are
        return " ".join(text.split())
    text = _BULLET.sub("", _SPACES.sub(" ", text))
    start = len(text) - len(text.lstrip(_OUTER_MARKS))
    end = len(text.rstrip(f"{_OUTER_MARKS}."))
    if start >= end:
        return ""
    if end - start == len(text):
        return text
    pairs = quotations(text)
    last_word, next_mark = text[start:end].rpartition(" ")[2], text[end : end + 1]
    is_abbreviated = next_mark == "." and ("." in last_word or _ABBREVIATION.fullmatch(last_word))
    is_measure = last_word[-1].isdigit() and next_mark in _QUOTES and end not in pairs.values()
    kept = [start, end if is_abbreviated or is_measure else end - 1]
    for opening, closing in pairs.items():
        if start <= opening < end or start <= closing < end:
            kept += [opening, closing]
    return text[min(kept) : max(kept) + 1]


def quotations(text: str) -> dict[int, int]:
    """Return the place of each opening quote that has a partner, with the place of that partner."""
    pairs: dict[int, int] = {}
    for pattern in _QUOTE_PATTERNS:
        unclosed, last_closed = [], None
        for mark in pattern.finditer(text):
            if mark["opening"]:
                unclosed.append(mark.start())
            elif unclosed:
                last_closed = unclosed.pop()
                pairs[last_closed] = mark.start()
            elif last_closed is not None and not text[mark.start() - 1].isdigit():
                pairs[last_closed] = mark.start()  # as in 'the boys' room'
    return pairs


def word_offsets(text: str, words: Iterable[str]) -> list[Span]:
    """Return where each of the words, which were cut from the text in order, stands in it."""
    offsets, end = [], 0
    for word in words:
        start = text.index(word, end)
        offsets.append((start, end := start + len(word)))
    return offsets
