"""`nlp.add_pipe("npbracket")`: trees on noun chunks, and on request corrected arcs in them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

# spaCy imports this module for every pipeline, so the models are imported only when used.
import npbracket
from npbracket.app.spacy_words import Word, correct_arcs, split_at_possessives
from npbracket.datasets.phrase import Tree, show_tree, spans
from npbracket.errors import NpbracketError

_EXTENSIONS = ("np_tree", "np_probability", "np_bracketing", "np_spans", "np_unknown", "np_problem")
for _name in _EXTENSIONS:
    Span.set_extension(_name, default=None, force=True)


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
    if not 0 <= min_probability <= 1:
        raise NpbracketError(f"min_probability cannot be {min_probability}. Give 0 to 1.")
    return ChunkBracketer(model, device, min_probability, correct_arcs)


class ChunkBracketer:
    def __init__(
        self, model: str | None, device: str, min_probability: float, corrects_arcs: bool
    ) -> None:
        self._model, self._device = model, device
        self._min_probability, self._corrects_arcs = min_probability, corrects_arcs

    @cached_property
    def bracketer(self) -> "npbracket.Bracketer":
        """Loaded on first use: a saved pipeline has its own copy, and `model` may be gone."""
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
        chunks = [(chunk, split_at_possessives(chunk)) for doc in docs for chunk in doc.noun_chunks]
        questions = [
            (" ".join(word.bare_text for word in words), chunk.sent.text)
            for chunk, parts in chunks
            for words in parts
            if len(words) > 1
        ]
        texts, sentences = [text for text, _ in questions], [sentence for _, sentence in questions]
        answers = iter(self.bracketer.bracket(texts, sentences))
        lone_word = npbracket.Bracketing("", probability=1.0, words=[""], structure=0)
        for chunk, parts in chunks:
            self._record(chunk, parts, [next(answers) if p[1:] else lone_word for p in parts])

    def _record(
        self, chunk: Span, parts: list[list[Word]], answers: "list[npbracket.Bracketing]"
    ) -> None:
        for name in _EXTENSIONS:  # a Doc may come through twice
            chunk._.set(name, None)
        problems = [answer.problem for answer in answers if answer.problem]
        if problems or not parts:
            chunk._.np_problem = problems[0] if problems else "empty: there are no words"
            return
        chunk._.np_unknown = [word for answer in answers for word in answer.unknown]
        chunk._.np_probability = math.prod(answer.probability or 0 for answer in answers)
        if chunk._.np_probability < self._min_probability:
            chunk._.np_problem = f"unsure: the probability is below {self._min_probability}"
            return

        words: list[Word] = []
        trees = []
        for part, answer in zip(parts, answers, strict=True):
            assert answer.structure is not None
            determiners = range(len(words), len(words) + len(part) - len(answer.words))
            tree = _shifted(answer.structure, determiners.stop)
            trees.append(reduce(lambda inner, word: (word, inner), reversed(determiners), tree))
            words += part
            if self._corrects_arcs:
                correct_arcs(chunk, part[len(determiners) :], answer.structure)
        whole = reduce(lambda possessor, possessed: (possessor, possessed), trees)
        chunk._.np_tree = show_tree(whole, [word.text for word in words])
        chunk._.np_bracketing = answers[-1].bracketing
        # Positions rather than Spans, so that a Doc can still be saved or sent between processes.
        chunk._.np_spans = [
            (words[start].tokens[0].i, words[end - 1].tokens[-1].i + 1)
            for start, end in sorted(spans(whole))
        ]


def _shifted(tree: Tree, offset: int) -> Tree:
    return tree + offset if isinstance(tree, int) else tuple(_shifted(t, offset) for t in tree)
