"""The noun phrases of a Universal Dependencies sentence, with the spans that its arcs imply.

UD leaves some structure open: the inside of a flat name or a coordination, and whether a noun takes
its left or its right modifiers first. No gold span says anything about those.
"""

from collections.abc import Iterator
from functools import cached_property

from npbracket.datasets.all_phrases.stretch import Stretch, join_tokens
from npbracket.datasets.conllu import Sentence, subtree
from npbracket.language.phrase import BASE, CONJOINED, PREPOSITION, Phrase
from npbracket.language.tree import Span

_NOUNS = ("NOUN", "PROPN")
_LEFT_MODIFIERS = {"amod", "compound", "nummod", "nmod"}
_LEFT_MODIFIERS |= {f"nmod:{subtype}" for subtype in ("poss", "unmarked", "desc", "npmod")}
_CLAUSE_FREE = {"amod", "compound", "nummod", "nmod", "det", "case", "flat", "fixed", "conj"}
_CLAUSE_FREE |= {"cc", "punct", "advmod"}
_NOT_UNIVERSAL = {"poss", "prep", "pobj"}
_LINKS = ("cc", "case", "punct")


def conllu_phrases(sentence: Sentence, longest: int) -> Iterator[Phrase]:
    """Yield the largest phrases of each sort. Some of them have no gold span."""
    if foreign := _NOT_UNIVERSAL & {token.relation for token in sentence.tokens}:
        raise sentence.place.error(
            f"with spaCy's or Stanford's labels ({', '.join(sorted(foreign))}), "
            "possessors and prepositions would be missed. Convert the trees to Universal "
            "Dependencies, or set dataset.phrases=plain."
        )
    parse = _Parse(sentence)
    for sort in (BASE, PREPOSITION, CONJOINED):
        positions = range(len(sentence.tokens))
        used: set[int] = set()
        # An outer phrase must come first. A base phrase ends with its head, and others go on.
        for head in reversed(positions) if sort == BASE else positions:
            if head not in used and (extent := parse.extent(head, sort)):
                used.update(extent)
                if phrase := parse.phrase(head, extent, sort, longest):
                    yield phrase


class _Parse:
    def __init__(self, sentence: Sentence) -> None:
        self._tokens, self._dependents = sentence.tokens, sentence.dependents()

    @cached_property
    def _text(self) -> str:
        return join_tokens((token.word, token.is_spaced) for token in self._tokens)

    def extent(self, head: int, sort: str) -> range | None:
        """The tokens of the phrase of this sort that `head` heads, if there is one."""
        tokens, own = self._tokens, self._dependents[head]
        if tokens[head].tag not in _NOUNS or self._related(head, "flat"):
            return None
        left = [n for n in own if n < head and self._is_left_modifier(n)]
        relation = {PREPOSITION: "nmod", CONJOINED: "conj"}.get(sort)
        right = [n for n in self._related(head, relation) if n > head and self._is_clause_free(n)]
        if not (left if sort == BASE else right):
            return None
        members = {head, *(member for n in left + right for member in subtree(self._dependents, n))}
        members |= {n for n in self._related(head, "punct") if min(members) < n < head}
        extent = range(min(members), max(members) + 1)
        return extent if len(extent) == len(members) and (right or extent[-1] == head) else None

    def phrase(self, head: int, extent: range, sort: str, longest: int) -> Phrase | None:
        start, end = extent.start, extent.stop
        while start < head and self._is_determiner(start):
            start += 1
        tokens = self._tokens[start:end]
        if sum(token.is_spaced for token in tokens) > longest:
            return None
        stretch = Stretch(
            [token.word for token in tokens],
            [token.is_spaced for token in tokens],
            [token.head - start for token in tokens],
            longest,
        )
        traits = {
            "name": any(token.tag == "PROPN" for token in tokens),
            "number": any(token.tag == "NUM" for token in tokens),
            "possessor": any(token.fine_tag == "POS" for token in tokens),
            "coordination": any(token.relation == "conj" for token in tokens),
        }
        arcs = _Arcs(stretch, [token.relation for token in tokens], sort)
        present = [trait for trait, is_present in traits.items() if is_present]
        prepositions = [n for n in arcs.attachment_starts() if tokens[n].tag == "ADP"]
        return stretch.phrase(
            sort, present, arcs.settled(), arcs.conventions(), prepositions, self._text
        )

    def _related(self, head: int, relation: str | None) -> list[int]:
        return [n for n in self._dependents[head] if self._tokens[n].relation == relation]

    def _is_left_modifier(self, position: int) -> bool:
        token = self._tokens[position]
        if token.relation not in _LEFT_MODIFIERS or token.tag == "PRON":
            return False
        return self._tokens[min(subtree(self._dependents, position))].tag != "ADP"

    def _is_clause_free(self, root: int) -> bool:
        relations = (self._tokens[n].relation for n in subtree(self._dependents, root))
        return all(relation.partition(":")[0] in _CLAUSE_FREE for relation in relations)

    def _is_determiner(self, position: int) -> bool:
        return self._tokens[position].tag == "DET" or self._tokens[position].fine_tag == "PRP$"


class _Arcs:
    """The arcs among one phrase's tokens, read as spans of those tokens."""

    def __init__(self, stretch: Stretch, relations: list[str], sort: str) -> None:
        self._relations, self._sort, size = relations, sort, len(relations)
        self._dependents = [[n for n in range(size) if stretch.heads[n] == h] for h in range(size)]
        self._starts, self._ends = list(range(size)), list(range(1, size + 1))
        for position in range(size):
            above = position
            while 0 <= (above := stretch.heads[above]) < size:
                self._starts[above] = min(self._starts[above], position)
                self._ends[above] = max(self._ends[above], position + 1)

    def settled(self) -> Iterator[Span]:
        """Each word with all below it, and a head with its nearer and nearer left modifiers."""
        unsettled = _LINKS if self._sort == BASE else ("cc", "punct")
        for head, end in enumerate(self._ends):
            starts = [self._starts[head]]
            if not self._loose_dependents(head):
                starts += [self._starts[n] for n in self._dependents[head] if n < head]
            yield from ((s, end) for s in starts if self._relations[s] not in unsettled)

    def conventions(self) -> Iterator[Span]:
        """Left modifiers come before prepositional phrases, and lists branch to the right."""
        for head, end in enumerate(self._ends):
            left = [n for n in self._dependents[head] if n < head]
            loose = self._loose_dependents(head)
            conjuncts = [n for n in loose if self._relations[n] == "conj"]
            start = self._start_after_links(head)
            if not any(
                self._relations[n] == "case" for c in conjuncts for n in self._dependents[c]
            ):
                yield start, end
            for conjunct in conjuncts[:-1]:
                yield self._start_after_links(conjunct), self._ends[conjuncts[-1]]
            if loose and not conjuncts:
                starts = (self._starts[n] for n in left if self._relations[n] not in _LINKS)
                yield from ((own, self._starts[loose[0]]) for own in starts)
                yield from ((start, self._ends[n]) for n in loose)

    def attachment_starts(self) -> Iterator[int]:
        """Yield the first token of each noun phrase that modifies a word to its left."""
        for head, dependents in enumerate(self._dependents):
            yield from (
                self._starts[n] for n in dependents if n > head and self._relations[n] == "nmod"
            )

    def _loose_dependents(self, head: int) -> list[int]:
        """The conjuncts and prepositional phrases, which may or may not share left modifiers."""
        relations = ("conj",) if self._sort == BASE else ("conj", "nmod")
        return [n for n in self._dependents[head] if n > head and self._relations[n] in relations]

    def _start_after_links(self, head: int) -> int:
        left = [n for n in self._dependents[head] if n < head and self._relations[n] not in _LINKS]
        return self._starts[left[0]] if left else head
