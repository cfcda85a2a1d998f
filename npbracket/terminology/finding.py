"""Finding the terms of documents: a phrase's terms are the constituents of its tree."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.bracketer import Bracketer, as_texts
from npbracket.common.progress import progress
from npbracket.common.reading import STANDARD_INPUT, UTF8, list_files
from npbracket.errors import NpbracketError
from npbracket.language.english import COORDINATORS
from npbracket.language.terms import Terms, match_key
from npbracket.language.tree import Span, Tree, head_of, spans, tree_of_spans
from npbracket.terminology.candidates import Candidate, find_candidates, known_spans
from npbracket.terminology.edges import LINK, EdgeFinder
from npbracket.terminology.sentences import Token, read_pieces, split_sentences
from npbracket.terminology.tally import Spelling, Tally, Term, Use

_SENTENCES_AT_ONCE = 2000


class _Constituent(NamedTuple):
    """A part of a phrase's tree. Its structure and head count from its own first word."""

    span: Span
    structure: Tree
    head: int
    is_known: bool


def find_terms(
    files: Path | str | Iterable[Path | str] = (),
    model: Bracketer | None = None,
    *,
    texts: Iterable[str] | str = (),
    terms: Iterable[str] | str = (),
    min_count: int = 1,
    top: int | None = None,
    encoding: str = UTF8,
) -> list[Term]:
    """Return the terms of two or more words in some documents, the best first.

    The documents are `files` or folders of text, plain or compressed, and `texts` in memory. Each
    term has its `term`, `count`, `score` (the C-value), `head`, `tree` and `places`. A place is a
    file or a position in `texts`, and the start and end of the term in its text. A file's text is
    what `open(file, encoding="utf-8-sig").read()` gives, so a line ending is one character.

    The `model` is the bundled one by default. Known `terms` stay whole, and are always found.
    `min_count` and `top` shorten the list, and change no score.

    >>> [found.term for found in find_terms(texts="She bought an olive oil bottle.")]
    ['olive oil bottle', 'olive oil']
    """
    if min_count < 1 or (top is not None and top < 1):
        raise NpbracketError("The number of terms and their least count must be at least 1.")
    paths = _listed([files] if isinstance(files, Path | str) else files)
    names: list[str | int] = []

    def sentences() -> Iterator[tuple[int, list[Token]]]:
        for name, pieces in _documents(paths, texts, encoding):
            names.append(name)
            for sentence in split_sentences(pieces):
                yield len(names) - 1, sentence

    collector = _Collector(model or Bracketer.load(), Terms(as_texts(terms)))
    stream = iter(progress(sentences(), "Finding terms, in sentences"))
    while batch := list(islice(stream, _SENTENCES_AT_ONCE)):
        collector.read(batch)
    return collector.tally.ranked(names, min_count, top)


def _listed(files: Iterable[Path | str]) -> list[Path]:
    """Return each file once, however many of the paths lead to it."""
    found: dict[Path, Path] = {}
    for path in (Path(file).expanduser() for file in files):
        inside = [path] if path == STANDARD_INPUT else list_files(path)
        if not inside:
            raise NpbracketError(f"{path} holds no files. Give text files, or a folder of them.")
        for file in inside:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _documents(
    paths: Sequence[Path], texts: Iterable[str] | str, encoding: str
) -> Iterator[tuple[str | int, Iterable[str]]]:
    for path in paths:
        yield str(path), read_pieces(path, encoding)
    for position, text in enumerate([texts] if isinstance(texts, str) else texts):
        yield position, [text] if isinstance(text, str) else []  # a missing value has no terms


class _Collector:
    """Brackets each distinct phrase once, and tallies the terms in every use of it."""

    def __init__(self, model: Bracketer, known: Terms) -> None:
        self.tally = Tally()
        self._model, self._known = model, known
        self._constituents: dict[str, list[_Constituent] | None] = {}

    def read(self, sentences: Sequence[tuple[int, list[Token]]]) -> None:
        """Tally the terms of some sentences, each of which comes with its document's number."""
        roles = EdgeFinder.load().roles([[t.word for t in tokens] for _, tokens in sentences])
        candidates = [
            (document, candidate)
            for (document, tokens), own in zip(sentences, roles, strict=True)
            for candidate in find_candidates(tokens, own, self._known)
        ]
        refused = self._count(candidates)
        chains = [(document, c) for document, c in refused if LINK in c.roles]
        self._count([(document, part) for document, c in chains for part in c.base_parts()])

    def _count(self, candidates: Sequence[tuple[int, Candidate]]) -> list[tuple[int, Candidate]]:
        """Tally the candidates' terms, and return those candidates that the model refuses."""
        keys = [" ".join(map(match_key, candidate.words)) for _, candidate in candidates]
        new: dict[str, list[str]] = {}
        for key, (_, candidate) in zip(keys, candidates, strict=True):
            if key not in self._constituents:
                new.setdefault(key, candidate.words)
        self._bracket(new)
        refused = []
        for key, (document, candidate) in zip(keys, candidates, strict=True):
            if (constituents := self._constituents[key]) is None:
                refused.append((document, candidate))
            else:
                self.tally.add(document, list(_uses(candidate, constituents)))
        return refused

    def _bracket(self, phrases: dict[str, list[str]]) -> None:
        known = {key: known_spans(words, self._known) for key, words in phrases.items()}
        # The model's detector may refuse a phrase, unless a known term vouches for it.
        for is_vouched in (False, True):
            keys = [key for key in phrases if bool(known[key]) == is_vouched]
            texts = [" ".join(phrases[key]) for key in keys]
            answers = self._model.bracket(texts, terms=self._known, noun_phrases=is_vouched)
            for key, answer in zip(keys, answers, strict=True):
                is_read = len(answer.all_words) == len(phrases[key])
                self._constituents[key] = _constituents(answer, known[key]) if is_read else None


def _constituents(answer: Bracketing, known: frozenset[Span]) -> list[_Constituent]:
    """Return the constituents of several words, other than coordinations such as "oil and gas"."""
    words, arcs = answer.all_words, answer.whole_arcs()
    constituents = spans(answer.whole_structure() or 0)
    # A tree may join an inner "the" to a part of its phrase, as in "(the price) (of oil)".
    bare = {
        (start + 1 if words[start].lower() == "the" else start, end) for start, end in constituents
    }
    found = []
    for start, end in sorted(bare):
        inner = [(max(a - start, 0), b - start) for a, b in constituents if start < b <= end]
        tree = tree_of_spans(inner, end - start)
        if isinstance(tree, int):
            continue
        loose_words = {words[start + child].lower() for child in tree if isinstance(child, int)}
        is_known = (start, end) in known
        if is_known or not loose_words & COORDINATORS:
            head = head_of((start, end), arcs) - start
            found.append(_Constituent((start, end), tree, head, is_known))
    return found


def _uses(candidate: Candidate, constituents: Iterable[_Constituent]) -> Iterator[Use]:
    for span, structure, head, is_known in constituents:
        part = candidate.part(*span)
        if is_known or part.is_term():
            spelling = Spelling(tuple(part.words), structure, head, part.opens_sentence)
            yield Use(spelling, span, (part.tokens[0].start, part.tokens[-1].end))
