"""`nlp.add_pipe("npbracket")`: trees on noun chunks, and on request corrected arcs in them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

# spaCy imports this module for every pipeline, so the models are imported only when used.
import npbracket
from npbracket import assets
from npbracket.app.spacy.arcs import correct_arcs
from npbracket.app.spacy.reading import Part, Reading
from npbracket.app.spacy.words import Word, split_at_possessives, widened, words_of
from npbracket.errors import NpbracketError
from npbracket.language.terms import Terms

_STORED = ("np_tree", "np_probability", "np_bracketing", "np_head", "np_unknown", "np_problem")
_EXTENSIONS = (*_STORED, "np_spans")

# Both were chosen on EWT. A transformer's parser is right too often to be overruled lightly.
_ARC_PROBABILITY, _ARC_PROBABILITY_AFTER_TRANSFORMER = 0.3, 0.95


def _spans_key(span: Span) -> Any:
    """Return spaCy's key for the extension in `user_data`, whose keys it types as strings."""
    return "._.", "np_spans", span.start_char, span.end_char


def _store_spans(span: Span, constituents: list[dict[str, Any]] | None) -> None:
    """Keep each constituent's text and its offset from the span, where `doc.to_json` looks.

    Unlike the numbers of tokens, these stay right when tokens are merged or documents joined.
    """
    span.doc.user_data[_spans_key(span)] = constituents


def _token_spans(span: Span) -> list[tuple[int, int]] | None:
    constituents = span.doc.user_data.get(_spans_key(span))
    if constituents is None:
        return None
    found = []
    for constituent in constituents:
        start = span.start_char + constituent["offset"]
        tokens = span.doc.char_span(start, start + len(constituent["text"]))
        if tokens is not None and len(tokens) > 1:
            found.append((tokens.start, tokens.end))
    return found


for _name in _STORED:
    Span.set_extension(_name, default=None, force=True)
Span.set_extension("np_spans", getter=_token_spans, setter=_store_spans, force=True)


@Language.factory(
    "npbracket",
    default_config={
        "model": None,
        "device": "cpu",
        "terms": None,
        "min_probability": 0.0,
        "correct_arcs": False,
        "min_arc_probability": None,
    },
    requires=["token.dep", "token.head", "token.pos"],
    assigns=[f"span._.{name}" for name in _EXTENSIONS],
)
def create_component(
    nlp: Language,
    name: str,
    model: str | None,
    device: str,
    terms: list[str] | str | None,
    min_probability: float,
    correct_arcs: bool,
    min_arc_probability: float | None,
) -> "ChunkBracketer":
    """Make the component. The manual explains its settings."""
    if min_arc_probability is None:
        min_arc_probability = default_arc_probability(nlp)
    thresholds = {"min_probability": min_probability, "min_arc_probability": min_arc_probability}
    for setting, value in thresholds.items():
        if not 0 <= value <= 1:
            raise NpbracketError(f"{setting} cannot be {value}. Give 0 to 1.")
    return ChunkBracketer(model, device, terms, min_probability, correct_arcs, min_arc_probability)


def default_arc_probability(nlp: Language) -> float:
    """Return how probable a tree must be to overrule this pipeline's parser."""
    has_transformer = any("transformer" in factory for factory in nlp.pipe_factories.values())
    return _ARC_PROBABILITY_AFTER_TRANSFORMER if has_transformer else _ARC_PROBABILITY


@dataclass(eq=False)
class ChunkBracketer:
    """Gives each noun chunk of a parsed document its tree, in the `np_` extensions."""

    model: str | None = None
    device: str = "cpu"
    terms: list[str] | str | None = None
    """The known terms, or the name of their file."""
    min_probability: float = 0.0
    corrects_arcs: bool = False
    min_arc_probability: float = _ARC_PROBABILITY

    @cached_property
    def bracketer(self) -> "npbracket.Bracketer":
        """The model. It is loaded on first use, as a saved pipeline brings its own copy."""
        return npbracket.Bracketer.load(self.model, self.device)

    @cached_property
    def _listed_terms(self) -> list[str]:
        from npbracket.app.commands.inputs import read_terms

        return read_terms(Path(self.terms)) if isinstance(self.terms, str) else self.terms or []

    @cached_property
    def _term_index(self) -> Terms | None:
        return Terms(self._listed_terms) if self.terms else None

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def bracket(self, spans: Iterable[Span] | Span) -> list[Span]:
        """Fill in the `np_` extensions of any spans, such as `doc.ents`, and return the spans.

        Each is taken for a noun phrase. This needs no parse, and changes no arc.
        """
        given = [spans] if isinstance(spans, Span) else list(spans)
        for reading in self._read(given, are_noun_phrases=True):
            self._record(reading, reading.span)
        return given

    def to_disk(self, path: Path | str, exclude: Iterable[str] = ()) -> None:
        if self._has_own_model:
            self.bracketer.save(path)
        if isinstance(self.terms, str):  # a list is saved with the pipeline's settings
            _terms_file(path).write_text(json.dumps(self._listed_terms), encoding="utf-8")

    def from_disk(self, path: Path | str, exclude: Iterable[str] = ()) -> Self:
        if self._has_own_model and Path(path).is_dir():
            self.bracketer = npbracket.Bracketer.load(path, self.device)
        if isinstance(self.terms, str) and _terms_file(path).is_file():
            self._listed_terms = json.loads(_terms_file(path).read_text(encoding="utf-8"))
        return self

    @property
    def _has_own_model(self) -> bool:
        return bool(self.model) and self.model not in assets.MODELS

    def _annotate(self, docs: list[Doc]) -> None:
        chunks: list[Span] = []
        wider: dict[int, Span] = {}
        for doc in docs:
            own = _noun_chunks(doc)
            starts_by_end = {chunk.end: chunk.start for chunk in own}
            for chunk in own:
                if phrase := widened(chunk, starts_by_end):
                    wider[len(chunks)] = phrase
                chunks.append(chunk)
        readings = self._read(chunks, are_noun_phrases=True)
        # Only the parser's own chunks are known to be noun phrases.
        wider_readings = self._read(list(wider.values()), are_noun_phrases=False)
        for position, reading in zip(wider, wider_readings, strict=True):
            if reading.overrules(self.min_probability):
                readings[position] = reading
        for chunk, reading in zip(chunks, readings, strict=True):
            self._record(reading, chunk)
            if reading.span != chunk:  # once arcs are corrected, the wider phrase is a chunk
                self._record(reading, reading.span)
            if self.corrects_arcs:
                self._correct(reading)

    def _read(self, spans: Sequence[Span], are_noun_phrases: bool) -> list[Reading]:
        """Ask about each span whole, and again in pieces if the model read no possessor in it."""
        wholes = [(span, words_of(span)) for span in spans]
        parts = self._ask(wholes, are_noun_phrases, keeps_possessives=True)
        readings = [Reading(span, [part]) for span, part in zip(spans, parts, strict=True)]
        for reading in filter(Reading.needs_splitting, readings):
            pieces = [(reading.span, words) for words in split_at_possessives(reading.words)]
            reading.parts = self._ask(pieces, are_noun_phrases, keeps_possessives=False)
        return readings

    def _ask(
        self,
        questions: list[tuple[Span, list[Word]]],
        are_noun_phrases: bool,
        keeps_possessives: bool,
    ) -> list[Part]:
        """Return the model's answer on each run of words. A lone word, such as "we", needs none."""
        asked = [(span, words) for span, words in questions if len(words) != 1]
        answers = self.bracketer.bracket(
            [" ".join(word.for_model(keeps_possessives) for word in words) for _, words in asked],
            [_sentence(span) for span, _ in asked],
            terms=self._term_index,
            noun_phrases=are_noun_phrases,
        )
        parts = (Part.of(words, answer) for (_, words), answer in zip(asked, answers, strict=True))
        lone = npbracket.Bracketing("", words=[""], structure=0, probability=1.0, arcs=(-1,))
        return [Part(words, lone) if len(words) == 1 else next(parts) for _, words in questions]

    def _record(self, reading: Reading, span: Span) -> None:
        values = reading.values(self.min_probability, span.start_char)
        for name in _EXTENSIONS:  # a Doc may come through twice
            span._.set(name, values.get(name))

    def _correct(self, reading: Reading) -> None:
        if reading.probability < max(self.min_probability, self.min_arc_probability):
            return
        for words, answer in reading.parts:
            if answer.structure:
                inner = words[len(answer.determiners) :]
                correct_arcs(reading.span, inner, answer.structure, answer.arcs)


def _noun_chunks(doc: Doc) -> list[Span]:
    if not doc.has_annotation("DEP"):
        raise NpbracketError(
            "Noun chunks need a dependency parse. Add npbracket after the parser of a "
            "pipeline such as en_core_web_sm."
        )
    if not doc.has_annotation("POS"):
        raise NpbracketError(
            "Noun chunks need parts of speech, and this document has arcs but none. Keep the "
            "pipeline's tagger and attribute_ruler, and add npbracket after them."
        )
    return list(doc.noun_chunks)


def _sentence(span: Span) -> str | None:
    return span.sent.text if len(span) and span.doc.has_annotation("SENT_START") else None


def _terms_file(path: Path | str) -> Path:
    """Return a place beside the component's folder, which holds only its model."""
    return Path(f"{path}.terms.json")
