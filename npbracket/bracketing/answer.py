"""What a bracketer says about one phrase."""

import re
from dataclasses import dataclass, field

from npbracket.language.tree import Tree, shifted, show_tree, spans


@dataclass(frozen=True, slots=True)
class Bracketing:
    """The answer for one phrase. Without a `tree`, `problem` says why."""

    phrase: str
    """The phrase as it was given. It is empty for a missing value, such as None or NaN."""
    tree: str | None = None
    """The likeliest tree, as in `((live fish) transporter)`."""
    probability: float | None = None
    """The probability of that tree, among all the trees of the phrase."""
    unknown: list[str] = field(default_factory=list)
    """The words that the space has no vector for."""
    bracketing: str | None = None
    """This is `left` or `right` if there are three words after any determiners."""
    problem: str | None = None
    """Why the phrase has no tree."""
    alternatives: list[tuple[str, float]] = field(default_factory=list)
    """The next best trees, with their probabilities."""
    words: list[str] = field(default_factory=list)
    """The phrase's words, without the determiners that stand outside `structure`."""
    structure: "Tree | None" = None
    """The tree as nested tuples of positions in `words`."""
    head: str | None = None
    """The phrase's head word. In a coordination, it is that of the first conjunct."""
    arcs: tuple[int, ...] = ()
    """For each of `words`, the position of the word that it depends on, and -1 for the head."""

    @property
    def head_position(self) -> int | None:
        """The position of `head` in `words`."""
        return self.arcs.index(-1) if self.arcs else None

    @property
    def constituent_heads(self) -> dict[tuple[int, int], int]:
        """The position of the head of each constituent, by its start and end in `words`."""
        return {
            (start, end): next(n for n in range(start, end) if not start <= self.arcs[n] < end)
            for start, end in sorted(spans(self.structure or 0))
        }

    def whole_structure(self) -> "Tree | None":
        """Return the tree as nested tuples of positions among all the words, determiners too."""
        if self.tree is None or self.structure is None:
            return None
        # The determiners open the tree, as in "(a ((5 million) ".
        opening = self.tree[: self.tree.rindex(show_tree(self.structure, self.words))]
        groups: list[list[Tree]] = [[]]
        position = 0
        for token in re.findall(r"[()]|[^\s()]+", opening):
            if token == "(":
                groups.append([])
            elif token == ")":
                closed = tuple(groups.pop())
                groups[-1].append(closed)
            else:
                groups[-1].append(position)
                position += 1
        whole = shifted(self.structure, position)
        for determiners in reversed(groups[1:]):
            whole = (*determiners, whole)
        return whole


def head_final_arcs(tree: Tree) -> tuple[int, ...]:
    """Return arcs in which a pair's head is on the right, and a coordination's on the left."""
    arcs: dict[int, int] = {}

    def head(part: Tree) -> int:
        if isinstance(part, int):
            return part
        first, *links, last = map(head, part)
        arcs.update(dict.fromkeys(links, last) | ({last: first} if links else {first: last}))
        return first if links else last

    arcs[head(tree)] = -1
    return tuple(arcs[position] for position in range(len(arcs)))
