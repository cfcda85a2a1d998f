"""Which stretches of a sentence are worth bracketing, and which of their parts can be terms."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from npbracket.common.limits import MAX_PHRASE_WORDS, SHORT_PHRASE_WORDS
from npbracket.language import english
from npbracket.language.tagger import is_plural, plain_form, term_of
from npbracket.language.terms import Terms
from npbracket.language.tree import Span
from npbracket.terminology.edges import (
    BASE_PHRASE,
    LAST,
    LINK,
    MODIFIER,
    NOUN,
    OUTSIDE,
    base_phrases,
)
from npbracket.terminology.sentences import Token

_ARTICLE = "d"  # a further role, for "the" in "state of the art"
_CHAIN = re.compile(f"{BASE_PHRASE}(?:{LINK}{_ARTICLE}?{BASE_PHRASE})*")
_AMOUNT = re.compile(r"[$£€]\d.*|[\d.,/-]+%?")
_PREPOSITIONS = {*english.ALL_PREPOSITIONS} - {"as"}
_OPENING_NO_TERM = {
    *english.DETERMINERS,
    *english.COORDINATORS,
    *english.NUMERALS,
    *english.QUANTIFIERS,
    *_PREPOSITIONS,
}


class Candidate(NamedTuple):
    """A noun phrase as it stands in a document, with any that prepositions link to it."""

    tokens: Sequence[Token]
    roles: str
    opens_sentence: bool

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    def part(self, start: int, end: int) -> "Candidate":
        """Return the candidate that some of these words make."""
        opens_sentence = self.opens_sentence and start == 0
        return Candidate(self.tokens[start:end], self.roles[start:end], opens_sentence)

    def base_parts(self) -> list["Candidate"]:
        """Return the phrases of several words that stand between the prepositions."""
        return [self.part(start, end) for start, end in base_phrases(self.roles) if end - start > 1]

    def is_term(self) -> bool:
        """Say whether this constituent can name something, as "highly sensitive" cannot."""
        words = self.words
        ends_in_noun = self.roles[-1] in (NOUN, LAST) and not words[-1].endswith(("'s", "'"))
        return ends_in_noun and self.roles[0] != LINK and _can_open_term(words, self.roles, 0)


def find_candidates(tokens: Sequence[Token], roles: str, known: Terms) -> Iterator[Candidate]:
    """Yield a sentence's candidates of two or more words, given the roles of its words."""
    words = [token.word for token in tokens]
    sentence = Candidate(tokens, _with_terms_whole(_narrowed(words, roles), words, known), True)
    for chain in _CHAIN.finditer(sentence.roles):
        whole = sentence.part(*chain.span())
        for candidate in _short_chains(whole):
            if 1 < len(candidate.tokens) <= MAX_PHRASE_WORDS:
                yield candidate


def known_spans(words: Sequence[str], known: Terms) -> frozenset[Span]:
    """Return the places of the known terms, even of one that takes up all the words."""
    return known.spans_in([*words, ""])


def _narrowed(words: Sequence[str], found: str) -> str:
    """Take marks and quantifiers out of the phrases, and unlink the likes of "a number of"."""
    roles: list[str] = []
    for position, (word, role) in enumerate(zip(words, found, strict=True)):
        before = roles[-1] if roles else OUTSIDE
        if before == LINK and word.lower() == "the":
            role = _ARTICLE
        elif role == LINK:
            is_after_portion = words[position - 1].lower() in english.PORTIONS
            is_alone = roles[-2:-1] != [NOUN]
            if word.lower() not in _PREPOSITIONS or (is_after_portion and is_alone):
                role = OUTSIDE
        elif role != OUTSIDE:
            is_inner = before in (MODIFIER, NOUN)
            is_word = word[0].isalnum() or word == "&"
            if not (is_word and (is_inner or _can_open_term(words, found, position))):
                role = OUTSIDE
        roles.append(role)
    return "".join(roles)


def _with_terms_whole(roles: str, words: Sequence[str], known: Terms) -> str:
    for start, end in known_spans(words, known):
        last = NOUN if roles[end - 1] in (NOUN, MODIFIER) else LAST
        roles = roles[:start] + NOUN * (end - start - 1) + last + roles[end:]
    return roles


def _short_chains(chain: Candidate) -> Iterator[Candidate]:
    """Cut a long chain at prepositions, and last of all at "of", which binds tightest."""
    links = [n for n, role in enumerate(chain.roles) if role == LINK]
    length = len(chain.roles)
    if length <= SHORT_PHRASE_WORDS or not links:
        yield chain
        return
    cut = min(links, key=lambda n: (chain.tokens[n].word.lower() == "of", abs(2 * n - length)))
    rest = cut + 2 if chain.roles[cut + 1] == _ARTICLE else cut + 1
    yield from _short_chains(chain.part(0, cut))
    yield from _short_chains(chain.part(rest, length))


def _can_open_term(words: Sequence[str], roles: str, position: int) -> bool:
    word = words[position].lower()
    if word in english.NUMERALS - {"one"} and (end := roles.find(LAST, position)) > position + 1:
        # Before a singular it counts nothing: "two factor authentication".
        return not is_plural(plain_form(words[end]), term_of(words[end]))
    return word not in _OPENING_NO_TERM and not _AMOUNT.fullmatch(word)
