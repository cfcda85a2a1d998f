"""Measure how terms are found in raw text, beside spaCy's noun chunks.

python -m benchmarks.terms TREEBANK [--spacy en_core_web_sm] [--prose FILE]

It gives the share of the treebank's base phrases whose two edges are found in the raw sentence.
With --prose it lists each system's best terms, for a reader to judge, and times ten times the text.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from npbracket import Bracketer, find_terms, read_phrases
from npbracket.common.reading import UTF8, read_lines
from npbracket.evaluation.report import Row, format_table
from npbracket.language.phrase import BASE, Phrase
from npbracket.language.terms import Terms
from npbracket.language.tree import Span
from npbracket.terminology.candidates import find_candidates
from npbracket.terminology.edges import EdgeFinder, base_phrases
from npbracket.terminology.sentences import split_sentences
from npbracket.terminology.tally import Spelling, Tally, Term, Use, term_key

_KINDS = (BASE, "plain", "name", "number", "possessor", "coordination")
_TOP = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--spacy", metavar="PIPELINE")
    parser.add_argument("--prose", type=Path, help="a paragraph a line")
    arguments = parser.parse_args()
    phrases = [p for p in read_phrases(arguments.treebank, phrases="all") if BASE in p.kinds]
    sentences = [phrase.sentence or "" for phrase in phrases]
    found, kept = zip(*map(own_edges, sentences), strict=True)
    rows = [_row("npbracket", phrases, found), _row("  less quantifiers and marks", phrases, kept)]
    nlp = None
    if arguments.spacy:
        import spacy

        nlp = spacy.load(arguments.spacy, exclude=["ner", "lemmatizer"])
        chunks = [{(c.start_char, c.end_char) for c in _chunks(d)} for d in nlp.pipe(sentences)]
        rows.append(_row(arguments.spacy, phrases, chunks))
    print(f"{len(phrases)} base phrases\n{format_table(rows)}")
    if arguments.prose:
        lines = [line for _, line in read_lines(arguments.prose, UTF8)]
        _print_terms("npbracket", find_terms(arguments.prose, top=_TOP))
        if nlp:
            _print_terms(arguments.spacy, chunk_terms(nlp, lines))
        _print_times(lines)


def own_edges(text: str) -> tuple[set[Span], set[Span]]:
    """Return the characters of the base phrases that are found, and of those that go on."""
    sentences = list(split_sentences([text]))
    roles = EdgeFinder.load().roles([[token.word for token in tokens] for tokens in sentences])
    found, kept = set(), set()
    for tokens, own in zip(sentences, roles, strict=True):
        found |= {(tokens[start].start, tokens[end - 1].end) for start, end in base_phrases(own)}
        for candidate in find_candidates(tokens, own, Terms([])):
            kept |= {(p.tokens[0].start, p.tokens[-1].end) for p in candidate.base_parts()}
    return found, kept


def chunk_terms(nlp: Any, lines: Sequence[str]) -> list[Term]:
    """Rank noun chunks by C-value. One is nested wherever it stands inside another."""
    chunks = [chunk.text.split() for doc in nlp.pipe(lines) for chunk in _chunks(doc)]
    keys = {term_key(words) for words in chunks}
    tally = Tally()
    for words in chunks:
        uses = [
            Use(Spelling(tuple(words[start:end]), 0, 0, False), (start, end), (0, 0))
            for start, end in combinations(range(len(words) + 1), 2)
            if end - start > 1 and term_key(words[start:end]) in keys
        ]
        tally.add(0, [use for use in uses if "the" not in use.spelling.words])
    return tally.ranked([0], top=_TOP)


def _chunks(doc: Any) -> Iterator[Any]:
    """Yield the noun chunks without their determiners, or marks before them."""
    for chunk in doc.noun_chunks:
        while len(chunk) > 1 and (chunk[0].pos_ in ("DET", "PUNCT") or chunk[0].tag_ == "PRP$"):
            chunk = chunk[1:]
        yield chunk


def _row(name: str, phrases: Sequence[Phrase], edges: Sequence[set[Span]]) -> Row:
    hits: dict[str, list[bool]] = {kind: [] for kind in _KINDS}
    for phrase, spans in zip(phrases, edges, strict=True):
        texts = {(phrase.sentence or "")[start:end] for start, end in spans}
        for kind in phrase.kinds & hits.keys():
            hits[kind].append(phrase.text in texts)
    return {"system": name} | {kind: sum(own) / len(own) for kind, own in hits.items() if own}


def _print_terms(system: str, terms: Sequence[Term]) -> None:
    for rank, term in enumerate(terms, 1):
        print(f"{system}\t{rank}\t{term.term}\t{term.count}\t{term.score:.1f}")


def _print_times(lines: Sequence[str]) -> None:
    model = Bracketer.load()
    for part in (lines[::10], lines):
        started = time.process_time()
        find_terms(model=model, texts=part)
        words = sum(len(line.split()) for line in part)
        print(f"{words:,} words: {time.process_time() - started:.1f} seconds of processor time")


if __name__ == "__main__":
    main()
