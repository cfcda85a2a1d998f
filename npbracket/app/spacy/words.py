"""spaCy's tokens as the words that were typed, and its noun chunks as the phrases to bracket."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from spacy.tokens import Span, Token

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.language.english import COORDINATORS
from npbracket.language.typography import plain_typography, quotations

_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_NOMINAL = ("NOUN", "PROPN", "ADJ", "NUM")
_LONGEST_QUOTATION = 60  # in tokens


@dataclass(frozen=True)
class Word:
    """Tokens with no space between them, such as `long`, `-`, `term`."""

    tokens: list[Token]

    @property
    def text(self) -> str:
        """The word as it stands. A merged token, such as "New York", keeps its spaces."""
        return _joined(self.tokens)

    @property
    def is_possessor(self) -> bool:
        return len(self.tokens) > 1 and _is_possessive(self.tokens[-1])

    @property
    def is_conjunction(self) -> bool:
        return plain_typography(self.text).lower() in COORDINATORS

    def for_model(self, keeps_possessive: bool) -> str:
        """Return one word for the model to read. A merged token's last word stands for it."""
        is_cut = self.is_possessor and not keeps_possessive
        return _joined(self.tokens[:-1] if is_cut else self.tokens).rpartition(" ")[2]

    @property
    def root(self) -> Token:
        """The token nearest the root of the sentence, and the last if several are."""
        return min(reversed(self.tokens), key=lambda t: (t.is_punct, len([*t.ancestors])))


def words_of(span: Span) -> list[Word]:
    """Return the span's words, without quotation marks but with any inch mark."""
    words: list[Word] = []
    is_open = False
    for token in span:
        if not _joined([token]) or _is_quotation_mark(token):
            is_open = False
            continue
        if not is_open:
            words.append(Word([]))
        words[-1].tokens.append(token)
        is_open = not token.whitespace_
    return words


def split_at_possessives(words: list[Word]) -> list[list[Word]]:
    """Split `the oil company's annual report` in two, for a model that reads no possessive."""
    parts: list[list[Word]] = [[]]
    for word in words:
        parts[-1].append(word)
        if word.is_possessor:
            parts.append([])
    return [part for part in parts if part]


def widened(chunk: Span, starts_by_end: Mapping[int, int]) -> Span | None:
    """Return the chunk with the possessor or the conjuncts just before it, if it has any.

    A parser that reads "oil and gas prices" as two conjuncts gives the chunk "gas prices".
    `starts_by_end` says where each of the document's chunks starts.
    """
    doc, start, sentence_start = chunk.doc, chunk.start, chunk.sent.start
    if chunk[0].pos_ in ("DET", "PRON") or chunk[0].lower_ in ("the", "a", "an"):
        return None
    is_list = False
    while start - 2 >= sentence_start:
        # spaCy cuts an escaped ampersand into "&", "amp" and ";".
        end = start - 3 if doc[max(0, start - 3) : start].text == "&amp;" else start - 1
        link = doc[end]
        if link.lower_ in COORDINATORS and len(chunk) > 1 and start == chunk.start:
            is_list, end = True, end - (doc[end - 1].text == ",")
        elif not (_is_possessive(link) or (link.text == "," and is_list)):
            break
        if end <= sentence_start or not (end in starts_by_end or doc[end - 1].pos_ in _NOMINAL):
            break
        # A comma belongs to the list only if the parser has conjoined what follows it.
        if link.text == "," and not any(t.dep_ == "conj" for t in doc[start : chunk.start]):
            break
        wider = starts_by_end.get(end, doc[end - 1].left_edge.i)
        if len(words_of(doc[wider : chunk.end])) > MAX_PHRASE_WORDS:
            break
        start = wider
        if doc[start].pos_ in ("DET", "PRON"):
            break
    return doc[start : chunk.end] if start < chunk.start else None


def _is_quotation_mark(token: Token) -> bool:
    if not token.is_quote or _is_possessive(token):
        return False
    before = token.doc[max(0, token.i - _LONGEST_QUOTATION) : token.i].text_with_ws
    is_after_number = before[-1:].isdigit()
    return not is_after_number or len(before) in quotations(before + token.text).values()


def _is_possessive(token: Token) -> bool:
    if plain_typography(token.lower_) == "'s":
        return token.pos_ not in ("AUX", "VERB", "PRON")  # unlike "it's" and "let's"
    return token.text in "'’" and token.dep_ == "case"


def _joined(tokens: list[Token]) -> str:
    return _SPACES.sub(" ", "".join(token.text for token in tokens)).strip()
