"""The term of a word: its lower-cased lemma and a coarse tag, as in `pressure-n` or `crude-j`.

Each form has one term wherever it stands, so corpus words and typed words always meet.
"""

import hashlib
import lzma
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from npbracket import assets
from npbracket.language import english

NOUN, ADJECTIVE, VERB, ADVERB = "n", "j", "v", "r"
NO_TERM = ""  # function words, numbers and punctuation

_TAGGED = re.compile(r".-[njvr]$")
_WORD = re.compile(r"[^\W\d_]")
_NUMBER = re.compile(rf"[\d.,:/-]+(?:{english.ORDINAL_AND_DECADE_ENDINGS})?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_MARKS = str.maketrans("’‘‐‑", "''--", "\u00ad\u200b")


@cache
def _packed_lexicon() -> bytes:
    return assets.LEXICON.read_bytes()


@cache
def lexicon_text() -> str:
    """Return the lexicon, which has a line of `form<TAB>term` for each listed word."""
    return lzma.decompress(_packed_lexicon()).decode()


@cache
def _lexicon() -> dict[str, str]:
    return dict(line.split("\t") for line in lexicon_text().splitlines())


def lexicon_fingerprint() -> str:
    """Return a cache key for the lexicon that this process tags with."""
    return hashlib.sha256(_packed_lexicon()).hexdigest()


def plain_form(word: str) -> str:
    """Return the word in lower case, without accents or typographic marks."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.translate(_PLAIN_MARKS)))
    return unicodedata.normalize("NFC", bare).lower()


def is_listed(word: str) -> bool:
    """Say whether the lexicon has the word, so that its term is no guess."""
    return plain_form(word) in _lexicon()


@lru_cache(maxsize=1 << 18)
def term_of(word: str) -> str:
    """Return a word's term, such as `phone-n` for "Phones", or NO_TERM if it has no content."""
    form = plain_form(word)
    listed = _lexicon().get(form)
    return _guess_term(form) if listed is None else listed


def _guess_term(form: str) -> str:
    # tagging.py applies the suffix rules to arrays, and a test checks that the two agree.
    if not _WORD.search(form) or _NUMBER.fullmatch(form):
        return NO_TERM
    start, hyphen, last = form.rpartition("-")
    if hyphen and (last_term := term_of(last)).endswith(f"-{NOUN}"):
        return f"{start}-{last_term}"
    if hyphen or form.endswith(english.ADJECTIVE_ENDINGS):
        return f"{form}-{ADJECTIVE}"
    if form.endswith(english.ADVERB_ENDING):
        return f"{form}-{ADVERB}"
    if len(form) > 3 and not form.endswith(english.SINGULAR_ENDINGS):
        for plural, singular in english.PLURAL_ENDINGS:
            if form.endswith(plural):
                return f"{form.removesuffix(plural)}{singular}-{NOUN}"
    return f"{form}-{NOUN}"


def is_term(key: str) -> bool:
    return _TAGGED.search(key) is not None


def lemma_of(term: str) -> str:
    return term[:-2]


def word_of(key: str) -> str:
    """Return the word for a key of a space, which is a term or else an imported word."""
    return lemma_of(key) if is_term(key) else key


def tag_of(term: str) -> str:
    return term[-1:]


def is_plural(form: str, term: str) -> bool:
    return tag_of(term) == NOUN and lemma_of(term) != form


def lemmas(words: Sequence[str]) -> tuple[str, ...]:
    """Return the words without their inflections and capitals."""
    return tuple(lemma_of(term_of(word)) or plain_form(word) for word in words)
