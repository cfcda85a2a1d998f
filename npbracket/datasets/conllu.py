"""Dependency treebanks: CoNLL-U, or a word, its tag and its head on each line."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from npbracket.common.reading import UTF8, format_suffix
from npbracket.datasets.source import CONLLU_SUFFIXES, Source, read_files
from npbracket.errors import NpbracketError, Place, quoted

log = logging.getLogger(__name__)

ROOT = -1
_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_DECLARED_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")  # CoNLL-U Plus
_CONTENT_TAGS = ("NOUN", "PROPN", "VERB")
_OLD_RELATIONS = {"nn": "compound"}  # in Stanford dependencies
# Any other subtype counts as its type, as flat:name does.
_DISTINCT_SUBTYPES = re.compile(r"nmod:(poss|unmarked|desc|npmod|tmod)|compound:prt|cc:preconj")
_FIRST_WORD_LINE = re.compile(r"1(\t[^\t]+){5}\t\d+(\t[^\t]+){3}")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_RANGE = re.compile(r"(\d+)-(\d+)\s")
_NO_SPACE = "SpaceAfter=No"
_TEXT = re.compile(r"#\s*text\s*=\s*(.*\S)")
_OLDER_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC CONJ",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO PRT",
    "PRON": "PRP PRP$ WP WP$ EX",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' ( ) -LRB- -RRB- HYPH NFP",
    "SCONJ": "",
    "SYM": "",  # $ and # stay, because work on grammar induction counts them as punctuation
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "FW LS GW ADD XX",
}
_UNIVERSAL = {older: tag for tag, names in _OLDER_TAGS.items() for older in (tag, *names.split())}
# Penn's tags do not draw these distinctions, but the relations do.
_BY_RELATION = {("IN", "mark"): "SCONJ", ("TO", "case"): "ADP", ("TO", "prep"): "ADP"}
# Work on grammar induction also removes the currency signs.
_PUNCTUATION_TAGS = {"PUNCT", ",", ".", ":", "``", "''", "-LRB-", "-RRB-", "(", ")", "$", "#"}
_PUNCTUATION_TAGS |= {"HYPH", "NFP"}


@dataclass(frozen=True)
class Token:
    """A word of a sentence, with the arc to its head."""

    word: str
    tag: str
    """From CoNLL-U, a universal tag."""
    head: int
    """A position from 0, or ROOT."""
    relation: str = ""
    fine_tag: str = ""
    """The treebank's own tag, such as POS for a possessive ending."""
    is_spaced: bool = True
    """Whether a space follows it in the text."""


@dataclass(frozen=True)
class Sentence:
    """A sentence of a dependency treebank."""

    tokens: list[Token]
    text: str
    place: Place

    def dependents(self) -> list[list[int]]:
        """Return, for each word, the positions of the words that it heads."""
        found: list[list[int]] = [[] for _ in self.tokens]
        for position, token in enumerate(self.tokens):
            if token.head != ROOT:
                found[token.head].append(position)
        return found


def subtree(dependents: Sequence[Sequence[int]], *roots: int) -> list[int]:
    """Return the positions of the roots and of every word below them."""
    members = list(roots)
    for member in members:
        members.extend(dependents[member])
    return members


def is_conllu(source: Source) -> bool:
    has_words = any(
        _FIRST_WORD_LINE.match(line) or _DECLARED_COLUMNS.match(line) for line in source.lines[:100]
    )
    return has_words or format_suffix(source.path) in CONLLU_SUFFIXES


def read_dependency_trees(source: Source) -> Iterator[Sentence]:
    """Yield the sentences of a CoNLL-U file, or of a file of words, tags and heads."""
    is_tagged = not is_conllu(source)
    read_token = _word_tag_head_token if is_tagged else partial(_conllu_token, _columns(source))
    last: tuple[Place, Token] | None = None
    for block in _blocks(source):
        placed: list[tuple[Place, Token]] = []
        for place, line in block:
            if token := read_token(line, len(placed), place):
                placed.append((place, token))
        if placed:
            _check_heads(placed)
            tokens = _with_multiword_spacing([token for _, token in placed], block)
            text = next((found[1] for _, line in block if (found := _TEXT.match(line))), None)
            yield Sentence(tokens, text or " ".join(token.word for token in tokens), placed[0][0])
            is_tagged = is_tagged or any(token.tag in _CONTENT_TAGS for token in tokens)
            last = placed[0]
    if last and not is_tagged:
        log.warning(
            "%s: no word is tagged as a noun or verb in the tag columns, UPOS and XPOS, which hold "
            "the like of %r. Noun phrases are found only by universal or Penn tags.",
            last[0],
            last[1].tag,
        )


def _columns(source: Source) -> Sequence[str]:
    """Return the ten usual columns, or those that a CoNLL-U Plus file declares."""
    for place, line in islice(source.numbered(), 100):
        if found := _DECLARED_COLUMNS.match(line):
            columns = found[1].upper().split()
            if missing := [name for name in ("FORM", "HEAD") if name not in columns]:
                raise place.error(f"there is no {missing[0]} column. Give a file that has trees.")
            return columns
    return _COLUMNS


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


def _conllu_token(columns: Sequence[str], line: str, position: int, place: Place) -> Token | None:
    # Tabs are the standard, which lets a word hold spaces; editors turn them into spaces.
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    row = dict(zip(columns, cells, strict=False))
    number = row.get("ID", str(position + 1))
    is_comment = line.startswith("#") and (columns[0] == "ID" or len(cells) != len(columns))
    if is_comment or _RANGE_OR_EMPTY_NODE.fullmatch(number):
        return None
    if len(cells) != len(columns):
        raise place.error(
            f"CoNLL-U has {len(columns)} columns, and this line has {len(cells)}. Separate them "
            "with tabs, with _ for an empty one, and start a comment with #. Name any other "
            "columns in a first line such as: # global.columns = ID FORM UPOS HEAD DEPREL"
        )
    if number != str(position + 1):
        raise place.error(
            f"word {position + 1} is numbered {quoted(number)}. Number each sentence from 1, "
            "with an empty line between sentences and none inside one."
        )
    relation = row.get("DEPREL", "").lower()
    if not _DISTINCT_SUBTYPES.fullmatch(relation):
        relation = relation.partition(":")[0]
    tag, fine_tag = _universal_tag(row.get("UPOS", "_"), row.get("XPOS", "_"), relation)
    head, is_spaced = _head_position(row["HEAD"], place), _NO_SPACE not in row.get("MISC", "")
    return Token(
        row["FORM"], tag, head, _OLD_RELATIONS.get(relation, relation), fine_tag, is_spaced
    )


def _universal_tag(coarse: str, fine: str, relation: str) -> tuple[str, str]:
    """Return a word's universal and fine tags, from its two tag columns in CoNLL-U.

    A tag that is neither universal nor Penn's is returned as it is.
    """
    if coarse in _OLDER_TAGS:
        return coarse, fine
    given = next((tag for tag in (coarse.upper(), fine.upper()) if tag in _UNIVERSAL), None)
    if given is None:
        return fine if coarse == "_" else coarse, fine
    tag = _BY_RELATION.get((given, relation), _UNIVERSAL[given])
    is_auxiliary = tag == "VERB" and relation.startswith(("aux", "cop"))
    return "AUX" if is_auxiliary else tag, given if fine == "_" else fine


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
        raise place.error(
            f"the head is {quoted(number)}. Give the head's number, or 0 for the root."
        )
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


@dataclass(frozen=True)
class ParsedSentence:
    words: tuple[str, ...]
    heads: tuple[int, ...]
    """Positions from 0, and -1 for the root."""
    is_punctuation: tuple[bool, ...]

    def pairs(self) -> list[tuple[int, int]]:
        """The (dependent, head) positions of each arc with no punctuation at either end."""
        return [
            (position, head)
            for position, head in enumerate(self.heads)
            if head != ROOT and not (self.is_punctuation[position] or self.is_punctuation[head])
        ]

    def without_punctuation(self) -> "ParsedSentence":
        """A word whose head is removed attaches to its nearest remaining ancestor."""
        kept = [position for position, is_mark in enumerate(self.is_punctuation) if not is_mark]
        new_positions = {ROOT: ROOT} | {old: new for new, old in enumerate(kept)}

        def new_head(position: int) -> int:
            while (position := self.heads[position]) not in new_positions:
                pass
            return new_positions[position]

        words = tuple(self.words[position] for position in kept)
        return ParsedSentence(words, tuple(map(new_head, kept)), (False,) * len(kept))


def read_sentences(path: Path, encoding: str = UTF8) -> list[ParsedSentence]:
    """The sentences of CoNLL-U or word-tag-head files, in their own letter case."""
    sentences = [
        ParsedSentence(
            tuple(token.word for token in sentence.tokens),
            tuple(token.head for token in sentence.tokens),
            tuple(token.tag in _PUNCTUATION_TAGS for token in sentence.tokens),
        )
        for source in read_files(path, encoding)
        for sentence in read_dependency_trees(source)
    ]
    if not sentences:
        raise NpbracketError(f"{path} holds no sentence. Give CoNLL-U or word-tag-head lines.")
    return sentences
