"""A noun phrase, with whatever is settled about its structure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

from npbracket.language.english import (
    COORDINATORS,
    DETERMINERS,
    MULTIPLIERS,
    NUMERALS,
    PREDETERMINERS,
    PREPOSITIONS,
)
from npbracket.language.tree import (
    OUTSIDE,
    UNKNOWN_HEAD,
    Span,
    Tree,
    show_tree,
    spans,
    tree_of_spans,
)

BASE, PREPOSITION, CONJOINED, ASIDE = "base", "preposition", "conjoined", "aside"
SORTS = (BASE, PREPOSITION, CONJOINED, ASIDE)
"""Every phrase is of one sort. Only base phrases are told apart further."""
KINDS = (*SORTS, "3 words", "4 or more", "plain", "name", "number", "possessor", "coordination")

_OPENERS = DETERMINERS | PREDETERMINERS


@dataclass(frozen=True)
class Phrase:
    """A noun phrase, as the words that spaces separate. Labels fill in the other fields."""

    words: tuple[str, ...]
    spans: frozenset[Span] = frozenset()
    """The constituents that its tree must have, other than single words and the whole."""
    _: KW_ONLY
    determiners: tuple[str, ...] = ()
    """Leading words, such as "the", that a model has set outside `words`."""
    conventions: frozenset[Span] = frozenset()
    """Further spans that training asks for where the source is silent. They are never scored."""
    hedges: frozenset[Span] = frozenset()
    """Spans that no right tree has, as they would fit two attachments of a preposition."""
    arcs: tuple[int, ...] | None = None
    """The position of each word's head, or OUTSIDE, if the source gives heads."""
    tags: str | None = None
    """A (adjective), N (noun) or C (conjunction) for each word, if the source gives them."""
    kinds: frozenset[str] = field(default=frozenset(), compare=False)
    sentence: str | None = field(default=None, compare=False)
    listed_at: str | None = field(default=None, compare=False, repr=False)
    """The file and line of the list that labels it. A treebank's phrase has none."""

    @classmethod
    def of_tree(
        cls, words: Sequence[str], tree: Tree, tags: str | None = None, sentence: str | None = None
    ) -> "Phrase":
        """Make a phrase from a tree, whose flat groups are left free."""
        inner = frozenset(spans(tree) - {(0, len(words))})
        return cls(tuple(words), inner, tags=tags, sentence=sentence)

    @property
    def text(self) -> str:
        """The words, with a space between each two."""
        return " ".join(self.words)

    @cached_property
    def tree(self) -> Tree:
        """The spans as nested tuples of positions. What they leave open is flat."""
        return tree_of_spans(self.spans, len(self.words))

    @property
    def gold(self) -> str:
        """The words with the spans in brackets, as in `((olive oil) bottle cap)`."""
        return show_tree(self.tree, self.words)

    @property
    def head(self) -> int | None:
        """The position of the phrase's head word, if the source settles it."""
        return self.arcs.index(OUTSIDE) if self.arcs and self.arcs.count(OUTSIDE) == 1 else None

    def without_first(self, count: int) -> "Phrase":
        """Drop leading words, and clip the spans and arcs to the rest."""
        words = self.words[count:]
        clipped = {(max(0, start - count), end - count) for start, end in self.spans}
        inner = frozenset((start, end) for start, end in clipped if 1 < end - start < len(words))
        moved = {OUTSIDE: OUTSIDE} | {n + count: n for n in range(len(words))}
        arcs = self.arcs and tuple(moved.get(arc, UNKNOWN_HEAD) for arc in self.arcs[count:])
        return replace(self, words=words, spans=inner, arcs=arcs)


def count_determiners(words: Sequence[str], keeps_no: bool = False) -> int:
    """Count the leading words, such as "the" or "all my", that stand outside a phrase's tree.

    With `keeps_no`, a "no" before two or more words is one of them, as in "no fly zone".
    """
    first = words[0].lower() if words else ""
    if first not in _OPENERS or (keeps_no and first == "no" and len(words) > 2):
        return 0
    lower = [word.lower() for word in words[:-1][:3]]
    count = int(len(lower) > 1 and lower[0] in PREDETERMINERS and lower[1] in DETERMINERS)
    # "A and B" and "this or that" have no determiner.
    is_conjunct = count + 1 < len(lower) and lower[count + 1] in COORDINATORS
    return count + (count < len(lower) and lower[count] in DETERMINERS and not is_conjunct)


def group_determiners(determiners: Sequence[str]) -> list[Tree]:
    """Return the determiners' positions, with an amount as one group, as in "a ($5 million)"."""
    groups: list[Tree] = []
    for position, word in enumerate(determiners):
        before = determiners[position - 1].lower() if position else ""
        is_after_number = before in NUMERALS | MULTIPLIERS or any(map(str.isdigit, before))
        joins = is_after_number and word.lower() in MULTIPLIERS
        groups.append((groups.pop(), position) if joins else position)
    return groups


def listed_kinds(words: Sequence[str]) -> frozenset[str]:
    """Tell a phrase's kinds from its spelling, where no treebank gives its tags."""
    if any(word.startswith("(") for word in words):
        return frozenset([ASIDE])
    if any(word in PREPOSITIONS for word in words[1:-1]):
        return frozenset([PREPOSITION])
    traits = {
        "name": any(word.istitle() for word in words[1:]),
        "number": any(word.lower() in NUMERALS or word[0].isdigit() for word in words),
        "possessor": any(word.endswith(("'s", "’s", "s'", "s’")) for word in words),
        "coordination": any(word.lower() in COORDINATORS for word in words),
    }
    return base_kinds(len(words), [trait for trait, is_present in traits.items() if is_present])


def base_kinds(length: int, traits: Iterable[str]) -> frozenset[str]:
    """Return the kinds of a base phrase with these traits, such as "name"."""
    return frozenset([BASE, "3 words" if length == 3 else "4 or more", *({*traits} or {"plain"})])


def by_length(phrases: Iterable[Sequence[str]]) -> dict[int, list[int]]:
    """Return the positions of the phrases of each length."""
    groups = defaultdict(list)
    for position, words in enumerate(phrases):
        groups[len(words)].append(position)
    return groups
