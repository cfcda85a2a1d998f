"""What a bracketer says about one phrase."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache

from npbracket.language.drawing import Drawing, draw_tree, svg_document
from npbracket.language.penn import write_penn
from npbracket.language.phrase import group_determiners
from npbracket.language.tree import (
    BRACKETING_NAMES,
    OUTSIDE,
    Span,
    Tree,
    head_of,
    shifted,
    show_tree,
    spans,
)
from npbracket.language.typography import word_offsets

_SHOWN_CHARACTERS = 80


@dataclass(slots=True, repr=False)  # a frozen one takes four times as long to make
class Bracketing:
    """The answer for one phrase. Without a `tree`, `problem` says why.

    It holds positions. Strings and character offsets are written when they are asked for.
    """

    phrase: str
    """The phrase as it was given. It is empty for a missing value, such as None or NaN."""
    _: KW_ONLY
    determiners: list[str] = field(default_factory=list)
    """The leading words, such as "the", that stand outside `words`."""
    words: list[str] = field(default_factory=list)
    """The phrase's other words, with their quotes, commas and brackets."""
    structure: "Tree | None" = None
    """The likeliest tree, as nested tuples of positions in `words`."""
    probability: float | None = None
    """The probability of that tree, among all the trees of the phrase."""
    arcs: tuple[int, ...] = ()
    """For each of `words`, the position of the word that it depends on, and -1 for the head."""
    other_structures: Sequence[tuple[Tree, float]] = ()
    """The next best structures, with their probabilities."""
    unknown: list[str] = field(default_factory=list)
    """The words that the model knows nothing of but their spelling."""
    problem: str | None = None
    """Why the phrase has no tree."""

    def __repr__(self) -> str:
        if self.structure is None:
            return f"Bracketing({self.phrase!r}, problem={self.problem!r})"
        return f"Bracketing({self.tree!r}, probability={self.probability:.3f})"

    def _repr_svg_(self) -> str | None:
        return None if self.structure is None else self.to_svg()

    @property
    def tree(self) -> str | None:
        """The likeliest tree, as in `(a ((live fish) transporter))`."""
        return None if self.structure is None else self._written(self.structure)

    @property
    def alternatives(self) -> list[tuple[str, float]]:
        """The next best trees, with their probabilities."""
        return [(self._written(tree), chance) for tree, chance in self.other_structures]

    @property
    def bracketing(self) -> str | None:
        """This is `left` or `right` if there are three words after any determiners."""
        return BRACKETING_NAMES.get(self.structure or ())

    @property
    def head(self) -> str | None:
        """The phrase's head word. In a coordination, it is that of the first conjunct."""
        if not self.arcs:
            return None
        word = self.words[self.arcs.index(OUTSIDE)]
        return word.rstrip(",;") or word

    @property
    def head_position(self) -> int | None:
        """The position of `head` in `words`."""
        return self.arcs.index(OUTSIDE) if self.arcs else None

    @property
    def constituent_heads(self) -> dict[Span, int]:
        """The position of the head of each constituent, by its start and end in `words`."""
        return {span: head_of(span, self.arcs) for span in sorted(spans(self.structure or 0))}

    @property
    def spans(self) -> list[Span]:
        """Where each bracket of `tree` opens and closes in `phrase`, in the order of opening."""
        offsets = word_offsets(self.phrase, self.all_words)
        ordered = _ordered_spans(self.whole_structure() or 0)
        return [(offsets[start][0], offsets[end - 1][1]) for start, end in ordered]

    @property
    def all_words(self) -> list[str]:
        """The determiners, and then the other words."""
        return self.determiners + self.words

    def whole_structure(self) -> "Tree | None":
        """Return the tree as nested tuples of positions in `all_words`."""
        return None if self.structure is None else self._with_determiners(self.structure)

    def whole_arcs(self) -> list[int]:
        """Return `arcs` as positions in `all_words`, with the determiners under the head."""
        count = len(self.determiners)
        arcs = [self.arcs.index(OUTSIDE) for _ in self.determiners] + list(self.arcs)
        return [arc if arc == OUTSIDE else arc + count for arc in arcs]

    def to_penn(self) -> str | None:
        """Write the tree with labels, as in `(NP (NML (NN olive) (NN oil)) (NN bottle))`.

        The labels are guessed from the words. Brackets in a word become -LRB- and the like.
        """
        whole = self.whole_structure()
        return None if whole is None else write_penn(whole, self.all_words, self.whole_arcs())

    def to_svg(self) -> str:
        """Draw the tree as an SVG document, in which thick lines lead to heads."""
        return svg_document([self.drawing()])

    def drawing(self) -> Drawing:
        """Draw the tree, or write the problem, as one part of an SVG document."""
        whole = self.whole_structure()
        if whole is None:
            return draw_tree(0, [shortened(self.phrase)], [], self.problem or "")
        caption = f"probability {self.probability:.3f}"
        return draw_tree(whole, self.all_words, self.whole_arcs(), caption)

    def _with_determiners(self, structure: Tree) -> Tree:
        if not self.determiners:
            return structure
        whole = shifted(structure, len(self.determiners))
        for determiner in reversed(group_determiners(self.determiners)):
            whole = (determiner, whole)
        return whole

    def _written(self, structure: Tree) -> str:
        return show_tree(self._with_determiners(structure), self.all_words)


def shortened(text: str) -> str:
    """Return the start of a text on one line, to stand beside its problem."""
    return " ".join(text[:_SHOWN_CHARACTERS].split())


@lru_cache(maxsize=1 << 14)
def _ordered_spans(tree: Tree) -> list[Span]:
    return sorted(spans(tree), key=lambda span: (span[0], -span[1]))
