"""Phrases with gold brackets, from any file or folder that holds them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from npbracket.common.limits import MAX_PHRASE_WORDS, SHORT_PHRASE_WORDS
from npbracket.common.reading import UTF8
from npbracket.datasets.all_phrases.from_conllu import conllu_phrases
from npbracket.datasets.all_phrases.from_penn import penn_phrases
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.penn import Node
from npbracket.datasets.phrase_table import table_phrases, without_determiners
from npbracket.datasets.plain_phrases import agreed_phrases, plain_phrases
from npbracket.datasets.source import Source, read_files
from npbracket.datasets.treebanks import is_treebank, read_treebanks
from npbracket.errors import NpbracketError, check_choice, quoted
from npbracket.language.phrase import Phrase
from npbracket.language.tree import crosses

log = logging.getLogger(__name__)

_Source = Path | str | Iterable[Phrase]
Labels = _Source | Iterable[_Source]
"""A file or folder of labelled phrases, or the phrases themselves, or a list of such sources."""


def read_phrases(
    path: Path | str | Iterable[Path | str],
    encoding: str = UTF8,
    columns: ColumnNames | None = None,
    *,
    phrases: str = "plain",
    max_words: int | None = None,
) -> list[Phrase]:
    """Read the phrases that have gold brackets from a file, a folder, or a list of either.

    A file is a table, a list of bracketed phrases or a treebank; docs/formats.md shows each. The
    phrases come once each, and have three or more `words`, a `tree` of their positions, and their
    `tags` and `sentence` if the file has those. A list overrules a treebank.

    With `phrases="plain"`, words are in lower case, and a treebank gives its runs of nouns and
    adjectives. With `"all"`, words are as written, and it gives noun phrases of every kind.
    A treebank's phrases have up to 12 words and a list's up to 30, unless `max_words` is given.
    `columns` names a table's columns, where its header leaves them in doubt.

    >>> from npbracket.assets import STARTER_PHRASES
    >>> len(read_phrases(STARTER_PHRASES)[0].words)
    3
    """
    check_choice("phrases", phrases, ("plain", "all"))
    paths = [Path(one).expanduser() for one in ([path] if isinstance(path, Path | str) else path)]
    found = _read(paths, encoding, columns, max_words, as_written=phrases == "all")
    return _reconcile([found], max_words)[0]


def read_sources(
    labels: Labels,
    encoding: str = UTF8,
    columns: ColumnNames | None = None,
    max_words: int | None = None,
) -> list[list[Phrase]]:
    """Return the phrases of every kind that each source has.

    Each wording comes once: with the first list that has it, or else with the first treebank.
    """
    sources: list[Any] = [labels] if isinstance(labels, Path | str) else list(labels)
    if all(isinstance(item, Phrase) for item in sources):
        sources = [sources]
    found = []
    for source in sources:
        if isinstance(source, Path | str):
            paths = [Path(source).expanduser()]
            found.append(_read(paths, encoding, columns, max_words, as_written=True))
        else:
            found.append([_given(phrase) for phrase in source])
    return _reconcile(found, max_words)


def _read(
    paths: Sequence[Path],
    encoding: str,
    columns: ColumnNames | None,
    max_words: int | None,
    as_written: bool,
) -> list[Phrase]:
    """Return the phrases of the lists, and then those of the treebanks."""
    longest = min(max(max_words or 0, SHORT_PHRASE_WORDS), MAX_PHRASE_WORDS)
    listed: list[Phrase] = []
    parsed: list[Phrase] = []

    def treebank_files() -> Iterator[Source]:
        """Read the lists on the way, so that only one file is held at a time."""
        for source in (source for path in paths for source in read_files(path, encoding)):
            if is_treebank(source):
                yield source
            else:
                listed.extend(table_phrases(source, columns, as_written))

    for sentence in read_treebanks(treebank_files()):
        if not as_written:
            parsed += plain_phrases(sentence, longest)
        elif isinstance(sentence, Node):
            parsed += penn_phrases(sentence, longest)
        else:
            parsed += conllu_phrases(sentence, longest)
    if not any(phrase.spans for phrase in (*listed, *parsed)):
        raise NpbracketError(
            f"{', '.join(map(str, paths))} holds no labelled phrase of three or more words. Check "
            "that it is the right file; docs/formats.md shows the formats."
        )
    return listed + (parsed if as_written else agreed_phrases(parsed))


def _given(phrase: Phrase) -> Phrase:
    if not isinstance(phrase, Phrase):
        raise NpbracketError(
            f"{phrase!r:.80} is no labelled phrase. Give files, or phrases read from one."
        )
    return phrase if phrase.kinds else without_determiners(phrase)


def _reconcile(sources: list[list[Phrase]], max_words: int | None) -> list[list[Phrase]]:
    """Keep one phrase of each wording that has a gold span. A list overrules a treebank."""
    listed: dict[str, Phrase] = {}
    for phrase in (phrase for source in sources for phrase in source if phrase.listed_at):
        key = phrase.text.lower()
        listed[key] = _merge(listed[key], phrase) if key in listed else phrase
    if unsettled := sum(not phrase.spans for phrase in listed.values()):
        log.warning("Left out %d phrases with under three words or no inner bracket.", unsettled)

    seen: set[str] = set()
    kept: list[list[Phrase]] = [[] for _ in sources]
    for source, own in zip(sources, kept, strict=True):
        for phrase in source:
            key = phrase.text.lower()
            is_overruled = key in listed and not phrase.listed_at
            label = listed.get(key, phrase)
            if label.spans and key not in seen and not is_overruled:
                seen.add(key)
                own.append(label)
    if max_words and (long := sum(len(p.words) > max_words for own in kept for p in own)):
        log.warning("Left out %d phrases of over %d words.", long, max_words)
        return [[phrase for phrase in own if len(phrase.words) <= max_words] for own in kept]
    return kept


def _merge(first: Phrase, other: Phrase) -> Phrase:
    """Pool what two rows say of one phrase. Where they disagree, their author must choose."""
    if any(crosses(span, rival) for span in first.spans for rival in other.spans):
        raise NpbracketError(
            f"{other.listed_at}: {other.gold:.300} is {first.gold:.300} in {first.listed_at}. "
            "Keep one of the two."
        )
    if None not in (first.head, other.head) and first.head != other.head:
        raise NpbracketError(
            f"{other.listed_at}: {quoted(other.text)} has another head in {first.listed_at}. "
            "Keep one of the two."
        )
    return replace(
        first,
        spans=first.spans | other.spans,
        arcs=first.arcs or other.arcs,
        tags=first.tags or other.tags,
        kinds=first.kinds | other.kinds,
        sentence=first.sentence or other.sentence,
    )
