"""The model's answers about one span, put together as the values of its extensions."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from spacy.tokens import Span

from npbracket.app.spacy.words import Word
from npbracket.language.tree import Tree, shifted, show_tree, spans
from npbracket.language.typography import word_offsets

if TYPE_CHECKING:
    from npbracket.bracketing.answer import Bracketing

_SURE_OF_WIDER = 0.5  # how probable a wider reading must be to overrule the parser's chunks


class Part(NamedTuple):
    """Some words, and the model's answer about them."""

    words: list[Word]
    answer: "Bracketing"

    @classmethod
    def of(cls, words: list[Word], answer: "Bracketing") -> "Part":
        """Leave out the punctuation at either end, if the model has."""
        if answer.problem:
            return cls(words, answer)
        [(start, _)] = word_offsets(answer.phrase, answer.all_words[:1])
        first = answer.phrase.count(" ", 0, start)
        return cls(words[first : first + len(answer.all_words)], answer)


@dataclass
class Reading:
    """A span with the answer about it, or with one about each possessor and what that owns."""

    span: Span
    parts: list[Part]

    @property
    def words(self) -> list[Word]:
        return [word for part in self.parts for word in part.words]

    @property
    def problem(self) -> str | None:
        return next((part.answer.problem for part in self.parts if part.answer.problem), None)

    @property
    def probability(self) -> float:
        return math.prod(part.answer.probability or 0 for part in self.parts)

    @property
    def tree(self) -> Tree:
        """One tree over all the words, in which each possessor stands before what it owns."""
        trees, start = [], 0
        for words, answer in self.parts:
            trees.append(shifted(answer.whole_structure() or 0, start))
            start += len(words)
        return reduce(lambda possessor, possessed: (possessor, possessed), trees)

    def needs_splitting(self) -> bool:
        """Whether the model could not read a possessor, or set it aside with the determiners."""
        [(words, answer)] = self.parts
        unread = words[:-1] if answer.problem else words[1 : len(answer.determiners)]
        return any(word.is_possessor for word in unread)

    def overrules(self, min_probability: float) -> bool:
        """Whether the model finds that the words before a chunk modify the chunk's head."""
        answer = self.parts[-1].answer
        is_one_phrase = answer.head_position == len(answer.words) - 1
        return is_one_phrase and self.probability >= max(min_probability, _SURE_OF_WIDER)

    def values(self, min_probability: float, origin: int) -> dict[str, object]:
        """Return the extensions that have a value, for a span that starts at character `origin`."""
        if self.problem:
            return {"np_problem": self.problem}
        unknown = [word for part in self.parts for word in part.answer.unknown]
        values: dict[str, object] = {"np_probability": self.probability, "np_unknown": unknown}
        if self.probability < min_probability:
            return values | {"np_problem": f"unsure: the probability is below {min_probability}"}
        last, words, tree = self.parts[-1].answer, self.words, self.tree
        head = words[(last.head_position or 0) - len(last.words)]
        doc = self.span.doc
        constituents = [
            doc[words[start].tokens[0].i : words[end - 1].tokens[-1].i + 1]
            for start, end in sorted(spans(tree))
        ]
        return values | {
            "np_tree": show_tree(tree, [word.text for word in words]),
            "np_bracketing": last.bracketing,
            "np_head": head.text.rstrip(",;"),
            "np_spans": [{"offset": c.start_char - origin, "text": c.text} for c in constituents],
        }
