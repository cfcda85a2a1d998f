"""Dependency treebanks: CoNLL-U, or a word, its tag and its head on each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from npbracket.datasets.source import Place, Source
from npbracket.storage.reading import format_suffix

ROOT = -1
_SUFFIXES = {".conllu", ".conll"}
_FIRST_WORD_LINE = re.compile(r"1(\t[^\t]+){5}\t\d+(\t[^\t]+){3}")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_RANGE = re.compile(r"(\d+)-(\d+)\s")
_NO_SPACE = "SpaceAfter=No"
_TEXT = re.compile(r"#\s*text\s*=\s*(.*\S)")


@dataclass(frozen=True)
class Token:
    word: str
    tag: str
    head: int
    """A position from 0, or ROOT."""
    relation: str = ""
    fine_tag: str = ""
    """The treebank's own tag, such as POS for a possessive ending."""
    is_spaced: bool = True
    """Whether a space follows it in the text."""


@dataclass(frozen=True)
class Sentence:
    tokens: list[Token]
    text: str

    def dependents(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.tokens]
        for position, token in enumerate(self.tokens):
            if token.head != ROOT:
                found[token.head].append(position)
        return found


def is_conllu(source: Source) -> bool:
    has_words = any(_FIRST_WORD_LINE.match(line) for line in source.lines[:100])
    return has_words or format_suffix(source.path) in _SUFFIXES


def read_dependency_trees(source: Source) -> Iterator[Sentence]:
    read_token = _conllu_token if is_conllu(source) else _word_tag_head_token
    for block in _blocks(source):
        placed: list[tuple[Place, Token]] = []
        for place, line in block:
            if token := read_token(line, len(placed), place):
                placed.append((place, token))
        if placed:
            _check_heads(placed)
            tokens = _with_multiword_spacing([token for _, token in placed], block)
            text = next((found[1] for _, line in block if (found := _TEXT.match(line))), None)
            yield Sentence(tokens, text or " ".join(token.word for token in tokens))


def _with_multiword_spacing(tokens: list[Token], block: list[tuple[Place, str]]) -> list[Token]:
    """Join the parts of each multiword token, such as "dog's", whose own line has its spacing."""
    for _, line in block:
        if found := _RANGE.match(line):
            first, last = int(found[1]) - 1, int(found[2]) - 1
            for position in range(first, min(last + 1, len(tokens))):
                is_spaced = position == last and _NO_SPACE not in line
                tokens[position] = replace(tokens[position], is_spaced=is_spaced)
    return tokens


def _blocks(source: Source) -> Iterator[list[tuple[Place, str]]]:
    block = []
    for place, line in source.numbered():
        if line := line.strip():
            block.append((place, line))
        else:
            yield block
            block = []
    yield block


def _conllu_token(line: str, position: int, place: Place) -> Token | None:
    # Tabs are the standard, which lets a word hold spaces; editors turn them into spaces.
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    if line.startswith("#") or _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
        return None
    if len(cells) != 10:
        raise place.error(
            f"CoNLL-U has 10 columns, and this line has {len(cells)}. Separate them with tabs, "
            "with _ for an empty one, and start a comment with #."
        )
    number, word, _, tag, fine_tag, _, head, relation, _, notes = cells
    if number != str(position + 1):
        raise place.error(
            f"word {position + 1} is numbered {number!r}. Number each sentence from 1, with an "
            "empty line between sentences and none inside one."
        )
    return Token(word, tag, _head_position(head, place), relation, fine_tag, _NO_SPACE not in notes)


def _word_tag_head_token(line: str, position: int, place: Place) -> Token | None:
    cells = line.split()
    if line.startswith("#") and not (len(cells) in (3, 4) and cells[2].isdecimal()):
        return None  # a comment, unlike the pound sign of the Wall Street Journal
    if len(cells) not in (3, 4):
        raise place.error(
            "expected a word, its tag and the number of its head. Write one word a line, with "
            "an empty line between sentences, or give a CoNLL-U file."
        )
    return Token(cells[0], cells[1], _head_position(cells[2], place))


def _head_position(number: str, place: Place) -> int:
    if not re.fullmatch(r"\d{1,9}", number):
        raise place.error(f"the head is {number!r}. Give the head's number, or 0 for the root.")
    return int(number) - 1


def _check_heads(placed: list[tuple[Place, Token]]) -> None:
    for place, token in placed:
        if token.head >= len(placed):
            raise place.error(
                f"the head is word {token.head + 1}, but the sentence has {len(placed)} words. "
                "Correct it, or copy the file again if it is cut short."
            )
    rooted = {ROOT}
    for position, (place, _) in enumerate(placed):
        path = set()
        while position not in rooted:
            if position in path:
                raise place.error("this word's heads form a loop. Give the root word the head 0.")
            path.add(position)
            position = placed[position][1].head
        rooted |= path
