"""`nlp.add_pipe("npbracket")`: trees on noun chunks, and on request corrected arcs in them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

# spaCy imports this module for every pipeline, so the models are imported only when used.
import npbracket
from npbracket.app.spacy.arcs import correct_arcs
from npbracket.app.spacy.reading import Reading
from npbracket.app.spacy.words import split_at_possessives, widened, words_of
from npbracket.errors import NpbracketError

# Spans are stored as characters from the chunk's start, which neither merging tokens nor joining
# documents changes. Plain numbers also let a Doc be saved, or sent between processes.
_OFFSETS = "np_offsets"
_STORED = ("np_tree", "np_probability", "np_bracketing", "np_head", "np_unknown", "np_problem")
_EXTENSIONS = (*_STORED, "np_spans")


def _token_spans(chunk: Span) -> list[tuple[int, int]] | None:
    if (offsets := chunk._.get(_OFFSETS)) is None:
        return None
    found = (chunk.doc.char_span(chunk.start_char + a, chunk.start_char + b) for a, b in offsets)
    return [(span.start, span.end) for span in found if span is not None and len(span) > 1]


for _name in (*_STORED, _OFFSETS):
    Span.set_extension(_name, default=None, force=True)
Span.set_extension("np_spans", getter=_token_spans, force=True)


@Language.factory(
    "npbracket",
    default_config={"model": None, "device": "cpu", "min_probability": 0.0, "correct_arcs": False},
    requires=["token.dep", "token.head"],
    assigns=[f"span._.{name}" for name in _EXTENSIONS],
)
def create_component(
    nlp: Language,
    name: str,
    model: str | None,
    device: str,
    min_probability: float,
    correct_arcs: bool,
) -> "ChunkBracketer":
    """Make the component. docs/spacy.md explains its settings."""
    if not 0 <= min_probability <= 1:
        raise NpbracketError(f"min_probability cannot be {min_probability}. Give 0 to 1.")
    return ChunkBracketer(model, device, min_probability, correct_arcs)


class ChunkBracketer:
    """Gives each noun chunk of a parsed document its tree, in the `np_` extensions."""

    def __init__(
        self, model: str | None, device: str, min_probability: float, corrects_arcs: bool
    ) -> None:
        self._model, self._device = model, device
        self._min_probability, self._corrects_arcs = min_probability, corrects_arcs

    @cached_property
    def bracketer(self) -> "npbracket.Bracketer":
        """The model. It is loaded on first use, as a saved pipeline brings its own copy."""
        return npbracket.Bracketer.load(self._model, self._device)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def to_disk(self, path: Path | str, exclude: Iterable[str] = ()) -> None:
        if self._model:  # the bundled model comes with the package
            self.bracketer.save(path)

    def from_disk(self, path: Path | str, exclude: Iterable[str] = ()) -> Self:
        if Path(path).is_dir():
            self._model = str(path)
            self.bracketer = npbracket.Bracketer.load(path, self._device)
        return self

    def _annotate(self, docs: list[Doc]) -> None:
        if not all(doc.has_annotation("DEP") for doc in docs):
            raise NpbracketError(
                "Noun chunks need a dependency parse. Add npbracket after the parser of a "
                "pipeline such as en_core_web_sm."
            )
        readings = [reading for doc in docs for reading in self._readings(doc)]
        questions = [
            (" ".join(word.for_model(self._reads_all) for word in part), reading.phrase.sent.text)
            for reading in readings
            for part in reading.parts
            if len(part) > 1
        ]
        texts, sentences = [text for text, _ in questions], [sentence for _, sentence in questions]
        answers = iter(self.bracketer.bracket(texts, sentences))
        lone_word = npbracket.Bracketing("", probability=1.0, words=[""], structure=0, arcs=(-1,))
        for reading in readings:
            reading.answers = [next(answers) if part[1:] else lone_word for part in reading.parts]
        # A wider reading comes after its chunk's own, and takes its place if it is to be believed.
        chosen = {
            (id(reading.chunk.doc), reading.chunk.start): reading
            for reading in readings
            if reading.phrase == reading.chunk or reading.overrules(self._min_probability)
        }
        for reading in chosen.values():
            self._record(reading)

    @property
    def _reads_all(self) -> bool:
        """Whether the model reads possessives and coordination of any length."""
        return self.bracketer.model.family == "recursive"

    def _readings(self, doc: Doc) -> Iterator[Reading]:
        chunks = list(doc.noun_chunks)
        starts_by_end = {chunk.end: chunk.start for chunk in chunks}
        for chunk in chunks:
            words = words_of(chunk)
            if self._reads_all and words:
                yield Reading(chunk, chunk, [words])
                if wider := widened(chunk, starts_by_end):
                    yield Reading(chunk, wider, [words_of(wider)])
            else:
                yield Reading(chunk, chunk, split_at_possessives(words))

    def _record(self, reading: Reading) -> None:
        values = reading.values(self._min_probability)
        # Once arcs are corrected, the wider phrase is itself a chunk.
        for span in (reading.chunk, reading.phrase):
            for name in (*_STORED, _OFFSETS):  # a Doc may come through twice
                span._.set(name, values.get(name))
            if "np_tree" in values:
                span._.set(_OFFSETS, reading.offsets(span.start_char))
        if self._corrects_arcs and "np_tree" in values:
            for part, answer in zip(reading.parts, reading.answers, strict=True):
                assert answer.structure is not None
                arcs = answer.arcs if self._reads_all else None
                correct_arcs(reading.phrase, part[-len(answer.words) :], answer.structure, arcs)
