"""What a worker counts in one shard, and how the merged tallies become a vocabulary."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from npbracket.corpus.cues import FINDERS, SpacedTokens
from npbracket.corpus.patterns import MAX_TERMS, pack_ids
from npbracket.corpus.shards import Shard
from npbracket.corpus.spills import Tally, add_up_strings, read_spill, spill_tally
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.language.tagger import ADJECTIVE, NOUN, plain_form, tag_of, term_of

TERM_TALLIES = ("terms", "readings", "words")


def count_terms(shard_path: Path, is_tagged: bool, output: Path) -> None:
    """Spill the counts of terms, of a tagged shard's readings, and of all words under one key."""
    shard = Shard.load(shard_path)
    counts = shard.form_counts
    is_content = np.asarray(pc.not_equal(shard.terms, ""))
    terms = shard.terms.filter(is_content)
    spill_tally(output.with_suffix(".terms"), *add_up_strings(terms, counts[is_content]))
    kept = is_content & is_tagged
    readings = pc.binary_join_element_wise(shard.forms.filter(kept), shard.terms.filter(kept), "\t")
    spill_tally(output.with_suffix(".readings"), *add_up_strings(readings, counts[kept]))
    is_word = np.asarray(pc.match_substring_regex(shard.forms, r"[\pL\pN]"))
    spill_tally(output.with_suffix(".words"), np.zeros(1, int), counts[is_word].sum(keepdims=True))


def count_patterns(shard_path: Path, terms_path: Path, names: list[str], output: Path) -> None:
    """Spill the counts of each named pattern, as pairs of positions in the spilled terms."""
    text = SpacedTokens(Shard.load(shard_path), read_spill(terms_path)["term"])
    for name in names:
        keys = pack_ids(*FINDERS[name](text))
        spill_tally(output.with_suffix(f".{name}"), *np.unique(keys[keys >= 0], return_counts=True))


def make_vocabulary(terms: Tally, readings: Tally, token_count: int) -> Vocabulary:
    keys, counts = terms
    order = np.argsort(-counts, kind="stable")[:MAX_TERMS]
    return Vocabulary(keys[order].tolist(), counts[order], token_count, _best_readings(*readings))


def _best_readings(readings: np.ndarray, counts: np.ndarray) -> dict[str, str]:
    """Return each form's commonest term as a noun or adjective, where the tagger would differ."""
    best: dict[str, str] = {}
    for reading in readings[np.argsort(counts, kind="stable")]:
        word, term = reading.split("\t")
        if tag_of(term) in (NOUN, ADJECTIVE):
            form = plain_form(word)
            best[form] = best[f"{form}/{tag_of(term)}"] = term
    return {
        key: term
        for key, term in best.items()
        if term != (best.get(key[:-2]) if key[-2:-1] == "/" else term_of(key))
    }
