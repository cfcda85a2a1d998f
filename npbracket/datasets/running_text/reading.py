"""Reading noun phrases of every kind from treebanks and from labelled lists."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.common.progress import progress
from npbracket.common.reading import UTF8
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.conllu import is_conllu, read_dependency_trees
from npbracket.datasets.penn import is_penn, read_trees
from npbracket.datasets.phrase_table import written_phrases
from npbracket.datasets.running_text.from_conllu import conllu_phrases
from npbracket.datasets.running_text.from_penn import penn_phrases
from npbracket.datasets.source import Place, Source, read_sources
from npbracket.datasets.treebanks import INNER_BRACKETS, flat_error
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase, count_determiners, listed_kinds
from npbracket.language.tree import crosses, show_tree

log = logging.getLogger(__name__)

_Phrases = Path | str | Iterable[Phrase]
Labels = _Phrases | Iterable[_Phrases]
"""A file or folder of labelled phrases, or the phrases themselves, or a list of such sources."""


def read_written_phrases(
    path: Path | str, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[Phrase]:
    """Read every noun phrase with at least one gold span from a file or a folder.

    Files are CoNLL-U, Penn trees, or tables of labelled phrases. Each wording counts once, in its
    first spelling, and a table's phrase takes the place of a treebank's.
    """
    listed: dict[str, tuple[Place, Phrase]] = {}
    parsed: list[Phrase] = []
    is_flat: dict[Path, bool] = {}
    for source in read_sources(Path(path).expanduser(), encoding):
        if is_conllu(source):
            parsed += [p for tree in read_dependency_trees(source) for p in conllu_phrases(tree)]
        elif is_penn(source):
            is_flat[source.path] = not any(
                f"({label}" in line for line in source.lines for label in INNER_BRACKETS
            )
            trees = progress(read_trees(source), f"Reading {source.path.name}")
            parsed += [phrase for tree in trees for phrase in penn_phrases(tree)]
        else:
            _add_listed(listed, _table_phrases(source, columns))
    if is_flat and all(is_flat.values()):
        raise flat_error(next(iter(is_flat)))
    if unsettled := sum(not phrase.spans for _, phrase in listed.values()):
        log.warning("Left out %d phrases of %s that have no inner bracket.", unsettled, path)
    phrases = distinct([*(phrase for _, phrase in listed.values()), *parsed])
    if not phrases:
        raise NpbracketError(
            f"{path} holds no labelled phrase of three or more words. Check that it is the right "
            "file; docs/formats.md shows the formats."
        )
    return phrases


def read_sources_of_phrases(
    labels: Labels, encoding: str = UTF8, columns: ColumnNames | None = None
) -> list[list[Phrase]]:
    """Return the phrases of each source, without those whose wording an earlier source has."""
    sources: list[Any] = [labels] if isinstance(labels, Path | str) else list(labels)
    if all(isinstance(item, Phrase) for item in sources):
        sources = [sources]
    seen: set[str] = set()
    found = []
    for source in sources:
        if isinstance(source, Path | str):
            source = read_written_phrases(source, encoding, columns)
        phrases = distinct(map(_as_written, source))
        found.append([phrase for phrase in phrases if phrase.text.lower() not in seen])
        seen.update(phrase.text.lower() for phrase in phrases)
    return found


def _as_written(phrase: Phrase) -> Phrase:
    if not isinstance(phrase, Phrase):
        raise NpbracketError(
            f"{phrase!r} is no labelled phrase. Give files, or phrases read from one."
        )
    if phrase.kinds:
        return phrase
    written = phrase.without_first(count_determiners(phrase.words))
    return replace(written, kinds=listed_kinds(written.words))


def distinct(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Keep the first phrase of each wording that has a gold span."""
    firsts: dict[str, Phrase] = {}
    for phrase in phrases:
        if phrase.spans:
            firsts.setdefault(phrase.text.lower(), phrase)
    return list(firsts.values())


def _table_phrases(source: Source, columns: ColumnNames | None) -> Iterator[tuple[Place, Phrase]]:
    for place, row in written_phrases(source, columns):
        if (length := len((phrase := _as_written(row)).words)) > MAX_PHRASE_WORDS:
            raise place.error(
                f"{show_tree(row.tree, row.words)} has {length} words, and the limit is "
                f"{MAX_PHRASE_WORDS}. Shorten or remove it."
            )
        yield place, phrase


def _add_listed(
    listed: dict[str, tuple[Place, Phrase]], rows: Iterable[tuple[Place, Phrase]]
) -> None:
    """Merge repeats. A list that contradicts itself is for its author to put right."""
    for place, phrase in rows:
        first_place, first = listed.get(key := phrase.text.lower(), (place, phrase))
        if any(crosses(span, other) for span in phrase.spans for other in first.spans):
            raise place.error(
                f"{phrase.gold} is {first.gold} in {first_place.path}, line {first_place.line}. "
                "Keep one of the two."
            )
        listed[key] = first_place, replace(first, spans=first.spans | phrase.spans)
