"""The marks around a typed phrase, and the plain forms of its letters."""

import re
import unicodedata
from collections.abc import Iterable

from npbracket.language.tree import Span

_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_BULLET = re.compile(r"^ ?[-–—*] ")
_DOUBLE_QUOTES, _SINGLE_QUOTES = '"“”«»', "'‘’"
_OUTER_MARKS = f" {_DOUBLE_QUOTES}{_SINGLE_QUOTES},;:!?…•"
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
        text = unicodedata.normalize("NFC", text.translate(_PLAIN_FORMS)) or text
    return text.replace("&amp;", "&")


def without_outer_marks(text: str) -> str:
    """Strip a bullet, closing punctuation and the quotes around a whole text.

    "U.S." keeps its stop and 27" its inch mark, and a quote stays if its partner is inside.
    """
    text = _BULLET.sub("", _SPACES.sub(" ", text))
    start = len(text) - len(text.lstrip(_OUTER_MARKS))
    end = max(start, len(text.rstrip(f"{_OUTER_MARKS}.")))
    before, bare, after = text[:start], text[start:end], text[end:]
    if after.startswith(".") and "." in bare.rpartition(" ")[2]:
        bare, after = f"{bare}.", after[1:]
    for quotes in (_DOUBLE_QUOTES, _SINGLE_QUOTES):
        is_opened, is_closed = before.endswith((*quotes,)), after.startswith((*quotes,))
        if not (bare and (is_opened or is_closed)):
            continue
        inner = re.findall(rf"(?<!\S)([{quotes}])(?=\w)|(?<=\S)[{quotes}](?!\w)", bare)
        opens = [bool(mark) for mark in inner]
        ends_quotation = is_closed and opens[-1:] == [True]
        is_measure = is_closed and bare[-1].isdigit() and (not is_opened or opens[:1] == [False])
        # In 'the boys' room' the outer quotes are partners, and the inner mark is none.
        if is_opened and opens[:1] == [False] and (not is_closed or ends_quotation or is_measure):
            bare = before[-1] + bare
        if ends_quotation or is_measure:
            bare += after[0]
    return bare


def word_offsets(text: str, words: Iterable[str]) -> list[Span]:
    """Return where each of the words, which were cut from the text in order, stands in it."""
    offsets, end = [], 0
    for word in words:
        start = text.index(word, end)
        offsets.append((start, end := start + len(word)))
    return offsets
