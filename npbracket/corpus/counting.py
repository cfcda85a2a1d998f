"""What a worker counts in one shard, and how the merged tallies become a vocabulary."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npbracket.corpus import tallies
from npbracket.corpus.cues import FINDERS, Text
from npbracket.corpus.patterns import MAX_TERMS, pack_ids
from npbracket.corpus.shards import Shard
from npbracket.corpus.tagger import ADJECTIVE, NOUN, plain_form, tag_of, term_of
from npbracket.corpus.vocabulary import Vocabulary


def count_terms(shard_path: Path, is_tagged: bool, output: Path) -> int:
    """Spill the counts of terms and of a tagged shard's readings. Returns its number of words."""
    shard = Shard.load(shard_path)
    counts = shard.form_counts
    is_content = np.asarray(pc.not_equal(shard.terms, ""))
    tallies.spill(output.with_suffix(".terms"), shard.terms.filter(is_content), counts[is_content])
    kept = is_content & is_tagged
    readings = pc.binary_join_element_wise(shard.forms.filter(kept), shard.terms.filter(kept), "\t")
    tallies.spill(output.with_suffix(".readings"), readings, counts[kept])
    return int(counts[np.asarray(pc.match_substring_regex(shard.forms, r"[\pL\pN]"))].sum())


def count_patterns(shard_path: Path, terms: pa.Array, names: list[str], output: Path) -> None:
    missing = [name for name in names if not output.with_suffix(f".{name}").exists()]
    if missing:
        text = Text(Shard.load(shard_path), terms)
        for name in missing:
            keys = pack_ids(*FINDERS[name](text))
            distinct, counts = np.unique(keys[keys >= 0], return_counts=True)
            tallies.spill(output.with_suffix(f".{name}"), distinct, counts)


def make_vocabulary(terms: pa.Table, readings: pa.Table, token_count: int) -> Vocabulary:
    terms = terms.sort_by([("count", "descending"), ("key", "ascending")])[:MAX_TERMS]
    return Vocabulary(
        terms["key"].to_pylist(), terms["count"].to_numpy(), token_count, _best_readings(readings)
    )


def _best_readings(readings: pa.Table) -> dict[str, str]:
    """Each form's commonest term as a noun or adjective, where the tagger would differ."""
    best: dict[str, str] = {}
    for reading in readings.sort_by("count")["key"].to_pylist():
        word, term = reading.split("\t")
        if tag_of(term) in (NOUN, ADJECTIVE):
            form = plain_form(word)
            best[form] = best[f"{form}/{tag_of(term)}"] = term
    return {
        key: term
        for key, term in best.items()
        if term != (best.get(key[:-2]) if key[-2:-1] == "/" else term_of(key))
    }
