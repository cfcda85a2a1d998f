"""What a bracketer says about one phrase."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from npbracket.language.phrase import group_determiners
from npbracket.language.tree import BRACKETING_NAMES, OUTSIDE, Span, Tree, shifted, show_tree, spans
from npbracket.language.typography import word_offsets


@dataclass(frozen=True, slots=True, repr=False)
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
        return {
            (start, end): next(n for n in range(start, end) if not start <= self.arcs[n] < end)
            for start, end in sorted(spans(self.structure or 0))
        }

    @property
    def spans(self) -> list[Span]:
        """Where each bracket of `tree` opens and closes in `phrase`, in the order of opening."""
        offsets = word_offsets(self.phrase, [*self.determiners, *self.words])
        ordered = sorted(spans(self.whole_structure() or 0), key=lambda span: (span[0], -span[1]))
        return [(offsets[start][0], offsets[end - 1][1]) for start, end in ordered]

    def whole_structure(self) -> "Tree | None":
        """Return the tree as nested tuples of positions among all the words, determiners too."""
        return None if self.structure is None else self._with_determiners(self.structure)

    def _with_determiners(self, structure: Tree) -> Tree:
        if not self.determiners:
            return structure
        whole = shifted(structure, len(self.determiners))
        for determiner in reversed(group_determiners(self.determiners)):
            whole = (determiner, whole)
        return whole

    def _written(self, structure: Tree) -> str:
        return show_tree(self._with_determiners(structure), [*self.determiners, *self.words])
