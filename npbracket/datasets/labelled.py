"""Phrases with gold brackets, from any file or folder that holds them."""

import logging
from dataclasses import replace
from pathlib import Path

from npbracket.datasets.conllu import is_conllu
from npbracket.datasets.noun_phrases import conllu_noun_phrases, penn_noun_phrases
from npbracket.datasets.penn import is_penn
from npbracket.datasets.phrase import LabelledPhrase, show_tree
from npbracket.datasets.phrase_table import table_phrases
from npbracket.datasets.source import Place, read_sources
from npbracket.datasets.treebanks import TreebankCollector
from npbracket.errors import NpbracketError
from npbracket.storage.reading import UTF8

log = logging.getLogger(__name__)


def read_phrases(path: Path, encoding: str = UTF8) -> list[LabelledPhrase]:
    """Distinct lower-case phrases of three or more words, in the order of the files."""
    listed: list[tuple[Place, LabelledPhrase]] = []
    treebank = TreebankCollector(penn_noun_phrases, conllu_noun_phrases)
    for source in read_sources(path, encoding):
        if is_conllu(source) or is_penn(source):
            treebank.add(source)
        else:
            listed.extend(table_phrases(source))
    phrases = _merge_listed(listed)
    # A list beside a treebank is how one corrects the treebank.
    known = {phrase.words for phrase in phrases}
    phrases += [phrase for phrase in treebank.phrases() if phrase.words not in known]
    if not phrases:
        raise NpbracketError(
            f"{path} holds no labelled phrase of three or more words. Check that it is the right "
            "file; docs/formats.md shows the formats."
        )
    return phrases


def _merge_listed(listed: list[tuple[Place, LabelledPhrase]]) -> list[LabelledPhrase]:
    """Merge repeats. A list that contradicts itself is for its author to put right."""
    merged: dict[tuple[str, ...], tuple[Place, LabelledPhrase]] = {}
    for place, phrase in listed:
        first_place, first = merged.get(phrase.words, (place, phrase))
        if phrase.tree != first.tree:
            raise place.error(
                f"{show_tree(phrase.tree, phrase.words)} is {show_tree(first.tree, first.words)} "
                f"in {first_place.path}, line {first_place.line}. Keep one of the two."
            )
        tags, sentence = first.tags or phrase.tags, first.sentence or phrase.sentence
        merged[phrase.words] = first_place, replace(first, tags=tags, sentence=sentence)
    phrases = [phrase for _, phrase in merged.values() if len(phrase.words) >= 3]
    if short := len(merged) - len(phrases):
        log.warning("Left out %d phrases of under three words: they have one reading.", short)
    return phrases
