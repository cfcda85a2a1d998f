"""Build the bundled finder of noun phrases' edges, from a treebank and from parsed prose."""

import argparse
import logging
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from npbracket import assets
from npbracket.app.quitting import quitting_quietly
from npbracket.common.reading import UTF8, read_lines
from npbracket.datasets.conllu import ROOT, Token, read_dependency_trees, subtree
from npbracket.datasets.source import read_files
from npbracket.terminology.edges import (
    LAST,
    LINK,
    MODIFIER,
    NOUN,
    OUTSIDE,
    EdgeFinder,
    base_phrases,
)
from npbracket.terminology.sentences import tokenise

log = logging.getLogger(__name__)

Example = tuple[list[str], str]
"""A sentence's words and their roles."""

_NOUNS = ("NOUN", "PROPN")
_BEFORE_THE_HEAD = {"amod", "compound", "nummod", "nmod", "nmod:desc", "nmod:poss", "poss"}
_WORDS_OF_EACH_FILE = 150_000
_EPOCHS = 6
_SET_ASIDE = 2000
_SHARE_WITH_HEADINGS, _SHARE_IN_OTHER_CASE = 0.15, 0.03


def main() -> None:
    """Train the finder, and save it among the package's assets."""
    parser = argparse.ArgumentParser("python -m npbracket.app.bundle_edges", description=__doc__)
    parser.add_argument("treebank", type=Path, help="Universal Dependencies")
    parser.add_argument("prose", type=Path, nargs="*", help="files of a paragraph a line")
    parser.add_argument("--parser", default="en_core_web_sm", help="the spaCy pipeline for those")
    parser.add_argument("--output", type=Path, default=assets.EDGE_FINDER)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with quitting_quietly():
        sources = read_files(arguments.treebank, UTF8)
        trees = [tree.tokens for source in sources for tree in read_dependency_trees(source)]
        if arguments.prose:
            trees += _trees_of(_parse(arguments.prose, arguments.parser))
        _train([example_of(tokens) for tokens in trees]).save(arguments.output)


def example_of(tokens: Sequence[Token]) -> Example:
    """Split a parsed sentence as documents are split, and give each word its last part's role."""
    text, roles_by_character = "", ""
    for token, role in zip(tokens, _roles(tokens), strict=True):
        text += token.word + " " if token.is_spaced else token.word
        roles_by_character = roles_by_character.ljust(len(text), role)
    words = tokenise(text)
    return [w.word for w in words], "".join(roles_by_character[w.end - 1] for w in words)


def _roles(tokens: Sequence[Token]) -> list[str]:
    dependents = [[n for n, t in enumerate(tokens) if t.head == h] for h in range(len(tokens))]
    roles = [LINK if _is_link(tokens, n) else OUTSIDE for n in range(len(tokens))]
    for head, token in enumerate(tokens):  # a phrase overwrites those inside it, which end sooner
        if token.tag not in _NOUNS or token.relation == "flat":
            continue
        before = [n for n in dependents[head] if n < head and tokens[n].tag != "PRON"]
        modifiers = [n for n in before if tokens[n].relation in _BEFORE_THE_HEAD]
        start = min([head, *subtree(dependents, *modifiers)])
        while tokens[start].tag in ("DET", "PRON", "PUNCT", "ADP"):
            start += 1
        last = max([head, *(n for n in dependents[head] if tokens[n].relation == "flat")])
        roles[start:last] = [NOUN if t.tag in _NOUNS else MODIFIER for t in tokens[start:last]]
        roles[last] = LAST
    return roles


def _is_link(tokens: Sequence[Token], position: int) -> bool:
    """Say whether a word is a preposition whose phrase modifies an earlier noun."""
    token = tokens[position]
    if token.relation == "case" and token.tag == "ADP":  # in UD, the object heads it
        token = tokens[token.head]
    elif token.relation != "prep":
        return False
    is_attached = token.relation in ("nmod", "prep") and ROOT < token.head < position
    return is_attached and tokens[token.head].tag in _NOUNS


def _parse(paths: Sequence[Path], pipeline: str) -> Iterable[Any]:
    import spacy

    chance, sample = random.Random(0), []
    for path in paths:
        lines, words = [line for _, line in read_lines(path)], 0
        chance.shuffle(lines)
        while lines and words < _WORDS_OF_EACH_FILE:
            sample.append(lines.pop())
            words += len(sample[-1].split())
    return spacy.load(pipeline, exclude=["ner", "lemmatizer"]).pipe(sample, batch_size=64)


def _trees_of(docs: Iterable[Any]) -> Iterator[list[Token]]:
    for sentence in (sentence for doc in docs for sentence in doc.sents):
        heads = [ROOT if t.head == t else t.head.i - sentence.start for t in sentence]
        yield [
            Token(t.text, t.pos_, head, t.dep_, is_spaced=bool(t.whitespace_))
            for t, head in zip(sentence, heads, strict=True)
        ]


def _train(examples: Sequence[Example]) -> EdgeFinder:
    chance = random.Random(0)
    torch.manual_seed(0)
    examples = [example for example in examples if example[0]]
    chance.shuffle(examples)
    validation, training = examples[:_SET_ASIDE], examples[_SET_ASIDE:]
    varied = [variant for example in training for variant in _variants(example, chance)]
    finder = EdgeFinder.train_on([w for w, _ in varied], [r for _, r in varied], _EPOCHS)
    found = finder.roles([words for words, _ in validation])
    wanted = [(n, span) for n, (_, roles) in enumerate(validation) for span in base_phrases(roles)]
    hits = sum(span in base_phrases(found[n]) for n, span in wanted)
    log.info("Found %d of the %d phrases in sentences that were set aside.", hits, len(wanted))
    return finder


def _variants(example: Example, chance: random.Random) -> Iterator[Example]:
    """Yield the sentence, and at times a phrase of it alone, as headings and lists have them."""
    words, roles = example
    yield example
    if chance.random() < _SHARE_IN_OTHER_CASE:
        yield [*map(chance.choice([str.lower, str.upper, str.capitalize]), words)], roles
    phrases = [(start, end) for start, end in base_phrases(roles) if end - start > 1]
    if phrases and chance.random() < _SHARE_WITH_HEADINGS:
        start, end = chance.choice(phrases)
        cases: list[Callable[[str], str]] = [str, str, str.capitalize, str.upper]
        first, *rest = map(chance.choice(cases), words[start:end])
        yield [chance.choice([first, first[0].upper() + first[1:]]), *rest], roles[start:end]


if __name__ == "__main__":
    main()
