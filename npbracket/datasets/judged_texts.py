"""Short texts from treebanks, each marked as a noun phrase or not, for a detector to learn from."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.common.reading import UTF8
from npbracket.datasets.all_phrases.from_penn import written_text
from npbracket.datasets.all_phrases.stretch import join_tokens
from npbracket.datasets.conllu import Sentence, is_conllu, read_dependency_trees, subtree
from npbracket.datasets.penn import is_penn, read_trees
from npbracket.datasets.source import read_files
from npbracket.language.phrase import count_determiners
from npbracket.language.typography import without_outer_marks

_CLAUSAL = ("cop", "nsubj", "aux", "acl", "advcl", "parataxis", "ccomp", "xcomp", "csubj")
_LEADING = ("case", "cc", "mark", "punct")


def read_judged_texts(path: Path, encoding: str = UTF8) -> dict[tuple[str, ...], bool]:
    """Map texts of up to 30 words, less their determiners, to whether they are noun phrases.

    Penn trees give only clauses and verb phrases. A text that occurs both ways is a noun phrase.
    """
    judged: dict[tuple[str, ...], bool] = {}
    for source in read_files(path, encoding):
        found: list[tuple[str, bool]] = []
        if is_conllu(source):
            found = [pair for tree in read_dependency_trees(source) for pair in _subtrees(tree)]
        elif is_penn(source):
            nodes = (node for tree in read_trees(source) for node in tree.walk())
            short = (n for n in nodes if n.label in ("S", "VP") and n.length <= MAX_PHRASE_WORDS)
            found = [(written_text(node), False) for node in short]
        for text, is_noun_phrase in found:
            tokens = without_outer_marks(text).split()
            if 1 <= len(words := tuple(tokens[count_determiners(tokens) :])) <= MAX_PHRASE_WORDS:
                judged[words] = is_noun_phrase or judged.get(words, False)
    return judged


def _subtrees(sentence: Sentence) -> Iterator[tuple[str, bool]]:
    tokens, dependents = sentence.tokens, sentence.dependents()
    relations = [token.relation.partition(":")[0] for token in tokens]

    below = partial(subtree, dependents)

    def text(positions: Sequence[int]) -> str:
        ordered = sorted(positions)
        return join_tokens(
            (tokens[n].word, tokens[n].is_spaced or n + 1 not in ordered) for n in ordered
        )

    for head, token in enumerate(tokens):
        own = dependents[head]
        core = [head, *below(*(n for n in own if n > head or relations[n] not in _LEADING))]
        if token.tag in ("VERB", "AUX") or any(relations[n] == "cop" for n in own):
            if relations[head] not in ("amod", "compound"):
                yield text(core), False
            # A verb with bare nouns is what looks most like a noun phrase: "dogs chase cats".
            roles = [n for n in own if relations[n] in ("obj", "nsubj") and token.tag == "VERB"]
            for chosen in [*([n] for n in roles), roles] if roles else []:
                yield from [(text([head, *chosen]), False), (text([head, *below(*chosen)]), False)]
        elif token.tag in ("NOUN", "PROPN") and not any(relations[n] in _CLAUSAL for n in core[1:]):
            yield text(core), True
            if any(relations[n] == "case" and n < head for n in own):
                yield text(below(head)), False
        elif token.tag not in ("NOUN", "PROPN", "PRON", "NUM"):
            yield token.word, False
