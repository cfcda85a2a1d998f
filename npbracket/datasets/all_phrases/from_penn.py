"""The noun phrases of a Penn tree that has brackets inside its noun phrases.

In such trees only left-branching is marked, so a flat run of modifiers branches to the right.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from npbracket.datasets.all_phrases.stretch import Stretch, join_tokens
from npbracket.datasets.penn import Node
from npbracket.language.phrase import BASE, CONJOINED, PREPOSITION, Phrase
from npbracket.language.tree import OUTSIDE, Span

_CLAUSE_FREE = {"NP", "NML", "NX", "NAC", "ADJP", "JJP", "ADVP", "QP", "UCP", "CONJP", "PP", "PRN"}
_DETERMINERS = ("DT", "PDT", "PRP$")
_CONJUNCTIONS = ("CC", "CONJP")
_MARKS = (",", ":", ".", "HYPH", "SYM", "-LRB-", "-RRB-", "POS", "``", "''")
_TRAILERS = ("PP", "PRN")
_NO_SPACE_AFTER = ("HYPH", "-LRB-", "$", "``")
_NO_SPACE_BEFORE = ("HYPH", "-RRB-", ",", ":", ".", "POS", "''")


def penn_phrases(sentence: Node, longest: int) -> Iterator[Phrase]:
    """Yield the largest phrases of each sort. Some of them have no gold span."""
    text = written_text(sentence)
    pending: list[tuple[Node, frozenset[str]]] = [(sentence, frozenset())]
    while pending:
        node, sorts_above = pending.pop()
        if node.length < 3 or BASE in sorts_above:
            continue
        if node.label == "NP" and node.length <= 2 * longest:  # hyphens are tokens too
            sort = _sort(node)
            if sort and sort not in sorts_above and (phrase := _phrase(node, sort, text, longest)):
                sorts_above |= {sort}
                yield phrase
        pending.extend((child, sorts_above) for child in reversed(node.children))


def settled_spans(node: Node) -> list[Span]:
    """Return the constituents over a tree's tokens: those that it marks, and those of flat runs."""
    return _Reading(node, 0).settled


def written_text(node: Node) -> str:
    """Return a tree's words as they were probably written, with no space before a comma."""
    leaves = node.leaves()
    return join_tokens(zip((leaf.spelling for leaf in leaves), _spacing(leaves), strict=True))


def _sort(node: Node) -> str | None:
    if not all(part.word or part.label in _CLAUSE_FREE for part in node.walk()):
        return None
    labels = [child.label for child in node.children]
    if labels[-1] == "POS":
        return None
    if "PP" in labels:
        return PREPOSITION
    if _is_coordination(node.children):
        return CONJOINED
    is_apposition = labels.count("NP") > 1 and "-LRB-" not in labels
    return None if is_apposition else BASE


def _is_coordination(parts: Sequence[Node]) -> bool:
    """Whether the parts are conjuncts, unlike the flat "cotton and acetate fibres"."""
    places = [n for n, part in enumerate(parts) if n and part.label in _CONJUNCTIONS]
    return bool(places) and places[-1] == len(parts) - 2


def _phrase(node: Node, sort: str, sentence: str, longest: int) -> Phrase | None:
    if node.children[-1].label == ".":  # a heading keeps its full stop inside the phrase
        node = node._replace(children=node.children[:-1], length=node.length - 1)
    leaves = node.leaves()
    skipped = next((n for n, leaf in enumerate(leaves) if leaf.label not in _DETERMINERS), None)
    if skipped is None or leaves[skipped].label == "IN":  # as in "each of the two"
        return None
    reading = _Reading(node, -skipped)
    leaves = leaves[skipped:]
    heads = [reading.heads.get(position, OUTSIDE) for position in range(len(leaves))]
    tags = {leaf.label for leaf in leaves}
    traits = {
        "name": {"NNP", "NNPS"},
        "number": {"CD"},
        "possessor": {"POS"},
        "coordination": {"CC"},
    }
    present = [trait for trait, signs in traits.items() if signs & tags]
    stretch = Stretch([leaf.spelling for leaf in leaves], _spacing(leaves), heads, longest)
    return stretch.phrase(
        sort, present, reading.settled, reading.conventions, reading.prepositions, sentence
    )


def _spacing(leaves: Sequence[Node]) -> list[bool]:
    """Whether a space follows each token, which Penn trees do not record."""
    return [
        own.label not in _NO_SPACE_AFTER
        and after.label not in _NO_SPACE_BEFORE
        and after.word != "%"
        for own, after in pairwise(leaves)
    ] + [True]


class _Reading:
    """The spans and head arcs of a tree whose first token stands at `start`."""

    def __init__(self, root: Node, start: int) -> None:
        self.settled: list[Span] = []
        self.conventions: list[Span] = []
        self.prepositions: list[int] = []
        self.heads: dict[int, int] = {}
        self._read(root, start)

    def _read(self, node: Node, start: int) -> int:
        """Record what lies under the node, and return the position of its head."""
        if node.word:
            return start
        parts = node.children
        edges = list(accumulate((part.length for part in parts), initial=start))
        heads = [self._read(part, edge) for part, edge in zip(parts, edges, strict=False)]
        edges = [max(0, edge) for edge in edges]
        self.settled.append((edges[0], edges[-1]))
        chosen = _head_part(node)
        for n, part in enumerate(parts):
            is_link = part.label in _CONJUNCTIONS and n + 1 < len(parts)
            if n > chosen and part.label == "PP" and not _is_coordination(parts):
                self.prepositions.append(edges[n])
            if n != chosen:
                self.heads[heads[n]] = heads[n + 1 if is_link else chosen]
        self._add_unmarked(node, edges, chosen)
        return heads[chosen]

    def _add_unmarked(self, node: Node, edges: list[int], chosen: int) -> None:
        parts = node.children
        links = [n for n, part in enumerate(parts[:-1]) if n and part.label in _CONJUNCTIONS]
        if links:
            self.conventions += _conjoined(parts, edges, links[-1])
        elif node.label != "QP":
            end = edges[chosen + 1 + (parts[-1].label == "POS")]
            is_plain = not any(
                part.label in (*_TRAILERS, "-LRB-", "SYM") for part in parts[:chosen]
            )
            if is_plain:
                self.settled += [(edge, end) for edge in edges[:chosen]]
            self.conventions += [(edges[0], edge) for edge in edges[chosen + 1 :]]


def _conjoined(parts: Sequence[Node], edges: list[int], link: int) -> list[Span]:
    """Group like parts around a conjunction from the right. Flat modifiers and heads are shared."""
    last = link + 1
    alike = [n for n in range(link) if parts[n].label[:2] == parts[last].label[:2]]
    first = link - 1 - (parts[link - 1].label == ",")
    if first not in alike or (parts[first].word and last + 2 < len(parts)):
        return []
    firsts = [first]
    while firsts[-1] - 2 in alike and parts[firsts[-1] - 1].label == ",":
        firsts.append(firsts[-1] - 2)
    return [(edges[n], edges[last + 1]) for n in firsts]


def _head_part(node: Node) -> int:
    """Which child holds the head. As in UD, it is a content word, and the first conjunct."""
    parts = node.children
    places = [n for n, part in enumerate(parts) if part.label not in _MARKS] or [0]
    if node.label != "PP":
        while len(places) > 1 and parts[places[-1]].label in _TRAILERS:
            places.pop()
    if _is_coordination(parts):
        link = len(parts) - 2
        listed = (n for n in range(link) if parts[n + 1].label == "," or n + 1 == link)
        return next(listed)
    first = parts[places[0]]
    is_owner = bool(first.children) and first.children[-1].label == "POS"
    if first.label == "NP" and not is_owner:
        return places[0]
    is_numbered = len(places) > 1 and parts[places[-1]].label == "CD"
    return places[-2] if is_numbered and parts[places[-2]].label[:2] == "NN" else places[-1]
