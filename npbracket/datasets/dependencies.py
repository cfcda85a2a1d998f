"""Sentences with gold heads, for scoring head choice and tree induction."""

from dataclasses import dataclass
from pathlib import Path

from npbracket.common.reading import UTF8
from npbracket.datasets.conllu import ROOT, read_dependency_trees
from npbracket.datasets.source import read_files
from npbracket.errors import NpbracketError

# Work on grammar induction also removes the currency signs.
_PUNCTUATION_TAGS = {"PUNCT", ",", ".", ":", "``", "''", "-LRB-", "-RRB-", "(", ")", "$", "#"}
_PUNCTUATION_TAGS |= {"HYPH", "NFP"}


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
