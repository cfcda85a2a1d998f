"""spaCy's tokens as the words that were typed, and the dependency arcs between those words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from spacy.tokens import Span, Token

from npbracket.datasets.phrase import Tree, last_word

_SPACES = re.compile(r"[\s\u200b\ufeff]")


@dataclass(frozen=True)
class Word:
    """Tokens with no space between them, such as `long`, `-`, `term`."""

    tokens: list[Token]

    @property
    def text(self) -> str:
        return _joined(self.tokens)

    @property
    def is_possessor(self) -> bool:
        return len(self.tokens) > 1 and _is_possessive(self.tokens[-1])

    @property
    def bare_text(self) -> str:
        return _joined(self.tokens[:-1]) if self.is_possessor else self.text

    @property
    def root(self) -> Token:
        """The token nearest the root of the sentence, and the last if several are."""
        return min(reversed(self.tokens), key=lambda t: (t.is_punct, len([*t.ancestors])))


def split_at_possessives(chunk: Span) -> list[list[Word]]:
    """`the oil company's` and `annual sales report` are phrases to bracket apart."""
    parts: list[list[Word]] = [[]]
    for word in _words(chunk):
        parts[-1].append(word)
        if word.is_possessor:
            parts.append([])
    return [part for part in parts if part]


def correct_arcs(chunk: Span, words: list[Word], tree: Tree) -> None:
    """Attach each modifier to the last word of its sister in `tree`. Labels stay."""
    places = {token.i: place for place, word in enumerate(words) for token in word.tokens}
    parsed = [places.get(word.root.head.i, -1) for word in words[:-1]]
    # In "Windows 95 users" or a coordination the head is not last, and the tree cannot say so.
    if any(head <= place for place, head in enumerate(parsed)):
        return
    moves = [(place, head) for place, head in _arcs(tree) if parsed[place] != head]
    roots = [word.root for word in words]
    for place, head in moves:
        for token in words[place].tokens:
            if places.get(token.head.i) != place:
                token.head = roots[head]
    if moves:  # an arc from a determiner into the middle could cross the new ones
        for token in chunk.doc[chunk.start : words[0].tokens[0].i]:
            if 0 < places.get(token.head.i, 0) < len(words) - 1:
                token.head = roots[-1]


def _arcs(tree: Tree) -> Iterator[tuple[int, int]]:
    if not isinstance(tree, int):
        yield from ((last_word(child), last_word(tree)) for child in tree[:-1])
        for child in tree:
            yield from _arcs(child)


def _words(chunk: Span) -> list[Word]:
    words: list[Word] = []
    is_open = False
    for token in chunk:
        if not _joined([token]) or (token.is_quote and not _is_possessive(token)):
            is_open = False
            continue
        if not is_open:
            words.append(Word([]))
        words[-1].tokens.append(token)
        is_open = not token.whitespace_
    return words


def _is_possessive(token: Token) -> bool:
    return token.lower_ in ("'s", "’s") or (token.text in "'’" and token.dep_ == "case")


def _joined(tokens: list[Token]) -> str:
    return _SPACES.sub("", "".join(token.text for token in tokens))
