"""Phrases with gold brackets, from any file or folder that holds them."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from npbracket.common.reading import UTF8
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.conllu import is_conllu
from npbracket.datasets.noun_phrases import conllu_noun_phrases, penn_noun_phrases
from npbracket.datasets.penn import is_penn
from npbracket.datasets.phrase_table import table_phrases
from npbracket.datasets.source import Place, read_sources
from npbracket.datasets.treebanks import TreebankCollector
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import show_tree

log = logging.getLogger(__name__)


def read_phrases(
    path: Path | str | Iterable[Path | str],
    encoding: str = UTF8,
    columns: ColumnNames | None = None,
) -> list[Phrase]:
    """Read the phrases that have gold brackets from a file, a folder, or a list of either.

    A file is a table, a list of bracketed phrases or a treebank; docs/formats.md shows each. The
    phrases come once each, in lower case and in the order of the files, and have three or more
    `words`, a `tree` of their positions, and their `tags` and `sentence` if the file has those.
    `columns` names a table's columns, where its header leaves them in doubt.

    >>> from npbracket.assets import STARTER_PHRASES
    >>> len(read_phrases(STARTER_PHRASES)[0].words)
    3
    """
    paths = [Path(one).expanduser() for one in ([path] if isinstance(path, Path | str) else path)]
    listed: list[tuple[Place, Phrase]] = []
    treebank = TreebankCollector(penn_noun_phrases, conllu_noun_phrases)
    for source in (source for one in paths for source in read_sources(one, encoding)):
        if is_conllu(source) or is_penn(source):
            treebank.add(source)
        else:
            listed.extend(table_phrases(source, columns))
    phrases = _merge_listed(listed)
    # A list beside a treebank is how one corrects the treebank.
    known = {phrase.words for phrase in phrases}
    phrases += [phrase for phrase in treebank.phrases() if phrase.words not in known]
    if not phrases:
        raise NpbracketError(
            f"{', '.join(map(str, paths))} holds no labelled phrase of three or more words. Check "
            "that it is the right file; docs/formats.md shows the formats."
        )
    return phrases


def _merge_listed(listed: list[tuple[Place, Phrase]]) -> list[Phrase]:
    """Merge repeats. A list that contradicts itself is for its author to put right."""
    merged: dict[tuple[str, ...], tuple[Place, Phrase]] = {}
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
