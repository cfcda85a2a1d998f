"""CoNLL-U and WaCky vertical files to shards, with their own lemmas, tags and boundaries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from npbracket.corpus.shards import Shard, split_long_sentences
from npbracket.corpus.tagger import ADJECTIVE, ADVERB, NO_TERM, NOUN, VERB, plain_form, term_of
from npbracket.errors import line_error
from npbracket.storage.reading import read_lines

Token = tuple[str, str]  # form and term

_UNIVERSAL_TAGS = {"NOUN": NOUN, "PROPN": NOUN, "ADJ": ADJECTIVE, "VERB": VERB, "ADV": ADVERB}
# TreeTagger keeps VB and VH for `be` and `have`, which the lexicon drops in any case.
_PENN_PREFIXES = {"NN": NOUN, "NP": NOUN, "JJ": ADJECTIVE, "VV": VERB, "VB": VERB, "RB": ADVERB}
_CHARACTERS_PER_TOKEN = 6


@dataclass
class Sentence:
    tokens: list[Token]
    starts_document: bool


def read_blocks(files: Sequence[Path], encoding: str, size: int) -> Iterator[list[Sentence]]:
    """Whole sentences, about as many at a time as `size` characters of raw text hold."""
    block: list[Sentence] = []
    length = 0
    for file in files:
        for sentence in _read_sentences(file, encoding):
            block.append(sentence)
            length += len(sentence.tokens) * _CHARACTERS_PER_TOKEN
            if length >= size:
                yield block
                block, length = [], 0
    yield block


def encode_block(sentences: list[Sentence]) -> Shard:
    ids: dict[Token, int] = {}
    tokens = [ids.setdefault(token, len(ids)) for s in sentences for token in s.tokens]
    starts = np.cumsum([0, *(len(sentence.tokens) for sentence in sentences)])[:-1]
    return Shard(
        np.array(tokens, np.int32),
        pa.array([form for form, _ in ids], pa.string()),
        pa.array([term for _, term in ids], pa.string()),
        split_long_sentences(starts, len(tokens)),
        starts[np.array([sentence.starts_document for sentence in sentences], bool)],
    )


def looks_tagged(first_lines: Iterable[str]) -> bool:
    """Whether a file opens mostly with a token a line, as both tagged formats do."""
    lines = [line for line in map(str.rstrip, first_lines) if line and not _is_markup(line)]
    rows = [line.split("\t") for line in lines]
    tagged = sum(len(row) >= 3 and max(cell.count(" ") for cell in row[:3]) < 2 for row in rows)
    return tagged > len(rows) / 2


def _is_markup(line: str) -> bool:
    return "\t" not in line and line.startswith(("#", "<", "CURRENT URL"))


def _read_sentences(path: Path, encoding: str) -> Iterator[Sentence]:
    sentence = Sentence([], starts_document=True)
    for number, line in read_lines(path, encoding):
        line = line.rstrip()
        cells = [cell.strip() for cell in line.split("\t")]
        is_boundary = not line or _is_markup(line) or line.startswith("# ")
        if sentence.tokens and (is_boundary or len(sentence.tokens) >= 1 << 16):
            yield sentence
            sentence = Sentence([], starts_document=False)
        if is_boundary:
            sentence.starts_document |= line.startswith(("# newdoc", "<text"))
        elif len(cells) == 10 and cells[0][:1].isdigit():
            if cells[0].isdigit():  # not a range or an empty node
                sentence.tokens.append(_token(cells[1], cells[2], cells[3]))
        elif len(cells) >= 3 and len(cells) not in (8, 9):
            # ukWaC has form, tag, lemma; its parsed edition has form, lemma, tag and more.
            lemma, tag = (cells[2], cells[1]) if len(cells) == 3 else cells[1:3]
            sentence.tokens.append(_token(cells[0], lemma, tag))
        else:
            raise line_error(
                path,
                number,
                f"{len(cells)} tab-separated columns, where CoNLL-U has 10 and a WaCky file 3 or "
                "6. Mend the line, or set corpus.format=text if this is raw text.",
            )
    if sentence.tokens:
        yield sentence


def _token(form: str, lemma: str, tag: str) -> Token:
    if tag == "_":
        return form, term_of(form)
    lemma = plain_form(form if lemma in ("_", "<unknown>") else lemma)
    coarse = _coarse_tag(tag)
    is_content = coarse in (NOUN, ADJECTIVE) or (coarse and term_of(lemma))
    return form, f"{lemma}-{coarse}" if is_content else NO_TERM


@cache
def _coarse_tag(tag: str) -> str | None:
    return _UNIVERSAL_TAGS.get(tag.upper()) or _PENN_PREFIXES.get(tag[:2].upper())
