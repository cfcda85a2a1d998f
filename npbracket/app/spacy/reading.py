"""The model's answers about one noun chunk, put together as the values of its extensions."""

import math
from dataclasses import dataclass, field
from functools import reduce

from spacy.tokens import Span

import npbracket
from npbracket.app.spacy.words import Word
from npbracket.language.tree import Tree, shifted, show_tree, spans

_SURE_OF_WIDER = 0.5  # how probable a wider reading must be to overrule the parser's chunks


@dataclass
class Reading:
    """A chunk, or a wider phrase that ends with it, and the model's answer on each of its parts."""

    chunk: Span
    phrase: Span
    parts: list[list[Word]]
    answers: "list[npbracket.Bracketing]" = field(default_factory=list)

    @property
    def words(self) -> list[Word]:
        return [word for part in self.parts for word in part]

    @property
    def tree(self) -> Tree:
        """One tree over all the words, in which each possessor stands before what it owns."""
        trees, start = [], 0
        for part, answer in zip(self.parts, self.answers, strict=True):
            assert answer.structure is not None
            determiners = range(start, start + len(part) - len(answer.words))
            tree = shifted(answer.structure, determiners.stop)
            trees.append(reduce(lambda inner, word: (word, inner), reversed(determiners), tree))
            start += len(part)
        return reduce(lambda possessor, possessed: (possessor, possessed), trees)

    def overrules(self, min_probability: float) -> bool:
        """Whether the model finds that the words before the chunk modify the chunk's head."""
        [answer] = self.answers
        is_one_phrase = answer.head_position == len(answer.words) - 1
        return is_one_phrase and (answer.probability or 0) >= max(min_probability, _SURE_OF_WIDER)

    def values(self, min_probability: float) -> dict[str, object]:
        """Return the value of each extension that is not None."""
        problems = [answer.problem for answer in self.answers if answer.problem]
        if problems or not self.parts:
            return {"np_problem": problems[0] if problems else "empty: there are no words"}
        probability = math.prod(answer.probability or 0 for answer in self.answers)
        unknown = [word for answer in self.answers for word in answer.unknown]
        values: dict[str, object] = {"np_probability": probability, "np_unknown": unknown}
        if probability < min_probability:
            return values | {"np_problem": f"unsure: the probability is below {min_probability}"}
        last, texts = self.answers[-1], [word.text for word in self.words]
        head = -1 if last.head_position is None else last.head_position - len(last.words)
        return values | {
            "np_tree": show_tree(self.tree, texts),
            "np_bracketing": last.bracketing,
            "np_head": texts[head].rstrip(","),
        }

    def offsets(self, origin: int) -> list[tuple[int, int]]:
        """Return where each constituent starts and ends, in characters from `origin`."""
        words = self.words
        ends = [(words[a].tokens[0], words[b - 1].tokens[-1]) for a, b in sorted(spans(self.tree))]
        return [(first.idx - origin, last.idx + len(last) - origin) for first, last in ends]
