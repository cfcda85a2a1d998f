"""Collecting gold phrases from treebanks, whichever construction is sought."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from npbracket.datasets.conllu import Sentence, is_conllu, read_dependency_trees
from npbracket.datasets.penn import Node, read_trees
from npbracket.datasets.source import Source
from npbracket.errors import NpbracketError
from npbracket.language.english import CONJUNCTIONS
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree

log = logging.getLogger(__name__)

_TAGS = {
    **dict.fromkeys(["ADJ", "JJ", "JJR", "JJS"], "A"),
    **dict.fromkeys(["NOUN", "NN", "NNS"], "N"),
    **dict.fromkeys(["CCONJ", "CC"], "C"),
}
_WORD = re.compile(r"(?=..)[a-zß-öø-ÿ]+(-[a-zß-öø-ÿ]+)*")
INNER_BRACKETS = {"NML", "JJP"}
_TOO_MANY_TO_BE_CHANCE = 50


def tagged_phrase(tagged: Sequence[tuple[str, str]], tree: Tree) -> Phrase | None:
    """The phrase, if its (word, treebank tag) pairs are plain words that end in a common noun."""
    words = tuple(word.lower() for word, _ in tagged)
    tags = "".join(_TAGS.get(tag, "?") for _, tag in tagged)
    is_plain = all(
        word in CONJUNCTIONS if tag == "C" else tag != "?" and _WORD.fullmatch(word)
        for word, tag in zip(words, tags, strict=True)
    )
    return Phrase.of_tree(words, tree, tags) if is_plain and tags.endswith("N") else None


class TreebankCollector:
    """Pools the files of a treebank, since one phrase may be labelled in several."""

    def __init__(
        self,
        from_penn: Callable[[Node], Iterable[Phrase]],
        from_conllu: Callable[[Sentence], Iterable[Phrase]],
    ) -> None:
        self._from_penn = from_penn
        self._from_conllu = from_conllu
        self._readings: dict[tuple[str, ...], Counter[Phrase]] = defaultdict(Counter)
        self._sentences: dict[tuple[str, ...], str] = {}
        self._is_flat: dict[Path, bool] = {}

    def add(self, source: Source) -> None:
        if is_conllu(source):
            for sentence in read_dependency_trees(source):
                self._record(self._from_conllu(sentence), sentence)
            return
        is_flat, count = True, 0
        for tree in read_trees(source):
            is_flat = is_flat and not any(node.label in INNER_BRACKETS for node in tree.walk())
            phrases = list(self._from_penn(tree))
            self._record(phrases, tree)
            count += len(phrases)
        # A short file of a good treebank may happen to need no inner bracket.
        if is_flat and count >= _TOO_MANY_TO_BE_CHANCE:
            raise flat_error(source.path)
        if source.lines:
            self._is_flat[source.path] = is_flat

    def phrases(self) -> list[Phrase]:
        """Each phrase that is always bracketed the same way, with its first sentence."""
        if self._is_flat and all(self._is_flat.values()):
            raise flat_error(next(iter(self._is_flat)))
        agreed = [
            replace(_best_tagged(readings), sentence=self._sentences[words])
            for words, readings in self._readings.items()
            if len({reading.tree for reading in readings}) == 1
        ]
        if dropped := len(self._readings) - len(agreed):
            log.info("Dropped %d phrases that the treebank brackets in several ways.", dropped)
        return agreed

    def _record(self, phrases: Iterable[Phrase], sentence: Node | Sentence) -> None:
        for phrase in phrases:
            self._readings[phrase.words][phrase] += 1
            if phrase.words not in self._sentences:
                self._sentences[phrase.words] = sentence.text


def _best_tagged(readings: Counter[Phrase]) -> Phrase:
    """The commonest tags, but a later word that is ever a noun is one: "ectopic tooth buds"."""
    return max(readings, key=lambda p: ((p.tags or "")[1:].count("N"), readings[p]))


def flat_error(path: Path) -> NpbracketError:
    """Return the error for Penn trees that have no brackets inside their noun phrases."""
    return NpbracketError(
        f"{path} has flat noun phrases: no tree holds an NML or JJP node. The original Penn "
        "Treebank does not bracket inside noun phrases, so nearly all would read as "
        "right-branching. Use trees with Vadas and Curran's brackets, OntoNotes or CRAFT."
    )
