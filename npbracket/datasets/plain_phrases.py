"""A treebank's runs of adjectives and common nouns, with binary trees: `phrases="plain"`."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count

from npbracket.datasets.conllu import Sentence
from npbracket.datasets.penn import Node, nominals
from npbracket.language.english import CONJUNCTIONS
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree

log = logging.getLogger(__name__)

MODIFIER_RELATIONS = ("amod", "compound")
_INNER_LABELS = {"NML", "JJP", "ADJP"}
_TAGS = {
    **dict.fromkeys(["ADJ", "JJ", "JJR", "JJS"], "A"),
    **dict.fromkeys(["NOUN", "NN", "NNS"], "N"),
    **dict.fromkeys(["CCONJ", "CC"], "C"),
}
_WORD = re.compile(r"(?=..)[a-zß-öø-ÿ]+(-[a-zß-öø-ÿ]+)*")


def plain_phrases(sentence: Sentence | Node, longest: int) -> list[Phrase]:
    """Return a sentence's phrases, those inside longer ones too."""
    found = (
        _of_penn(sentence, longest) if isinstance(sentence, Node) else _of_conllu(sentence, longest)
    )
    return [replace(p, sentence=sentence.text) for p in found if "C" not in (p.tags or "")]


def agreed_phrases(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Keep each wording that is always bracketed the same way, with its first sentence."""
    readings: dict[tuple[str, ...], Counter[Phrase]] = defaultdict(Counter)
    for phrase in phrases:
        readings[phrase.words][phrase] += 1
    agreed = [
        replace(_best_tagged(counts), sentence=next(iter(counts)).sentence)
        for counts in readings.values()
        if len({reading.spans for reading in counts}) == 1
    ]
    if dropped := len(readings) - len(agreed):
        log.info("Dropped %d phrases that the treebank brackets in several ways.", dropped)
    return agreed


def _best_tagged(readings: Counter[Phrase]) -> Phrase:
    """Take the commonest tags, but a later word that is ever a noun is one: ectopic tooth buds."""
    return max(readings, key=lambda p: ((p.tags or "")[1:].count("N"), readings[p]))


def _of_penn(sentence: Node, longest: int) -> Iterator[Phrase]:
    for parts in nominals(sentence):
        if not 3 <= sum(part.length for part in parts) <= longest:
            continue
        nodes = [node for part in parts for node in part.walk()]
        # An NP inside an NP is an apposition or an adjunct, not a modifier.
        if all(node.word or node.label in _INNER_LABELS for node in nodes):
            tagged = [(node.word, node.label) for node in nodes if node.word]
            yield from if_plain(tagged, _penn_tree(parts, count()))


def _penn_tree(parts: Sequence[Node], positions: Iterator[int]) -> Tree:
    """Only left-branching is marked: what is flat branches to the right."""
    return _right_branching(
        [next(positions) if part.word else _penn_tree(part.children, positions) for part in parts]
    )


def _of_conllu(sentence: Sentence, longest: int) -> Iterator[Phrase]:
    tokens, dependents = sentence.tokens, sentence.dependents()
    for head, token in enumerate(tokens):
        modifiers = [
            d for d in dependents[head] if d < head and tokens[d].relation in MODIFIER_RELATIONS
        ]
        if token.tag != "NOUN" or not modifiers:
            continue
        inside = list(modifiers)
        for position in inside:
            if len(inside) < longest:
                inside.extend(dependents[position])
        start = head - len(inside)
        span = tokens[start : head + 1]
        if sorted(inside) != list(range(start, head)) or not 3 <= len(span) <= longest:
            continue
        # Adjectives take nouns under other relations: "sugar free drink".
        if all(t.relation in MODIFIER_RELATIONS or tokens[t.head].tag == "ADJ" for t in span[:-1]):
            tree = _dependency_tree([t.head - start for t in span[:-1]])
            if tree is not None:
                yield from if_plain([(t.word, t.tag) for t in span], tree)


def _dependency_tree(heads: Sequence[int]) -> "Tree | None":
    """The tree in which each word but the last has its head to the right, if no arcs cross."""
    waiting: list[tuple[Tree, int]] = []
    for position, head in enumerate([*heads, len(heads) + 1]):
        tree: Tree = position
        while waiting and waiting[-1][1] == position:
            tree = (waiting.pop()[0], tree)
        waiting.append((tree, head))
    return waiting[0][0] if len(waiting) == 1 else None


def _right_branching(trees: Sequence[Tree]) -> Tree:
    return reduce(lambda right, left: (left, right), reversed(trees))


def if_plain(tagged: Sequence[tuple[str, str]], tree: Tree) -> Iterator[Phrase]:
    """Yield the phrase, if its (word, tag) pairs are plain words that end in a common noun."""
    words = tuple(word.lower() for word, _ in tagged)
    tags = "".join(_TAGS.get(tag, "?") for _, tag in tagged)
    is_plain = all(
        word in CONJUNCTIONS if tag == "C" else tag != "?" and _WORD.fullmatch(word)
        for word, tag in zip(words, tags, strict=True)
    )
    if is_plain and tags.endswith("N"):
        yield Phrase.of_tree(words, tree, tags)
