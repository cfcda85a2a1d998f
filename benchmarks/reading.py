"""Time reading the same words into shards from each format, and one file on every worker.

python -m benchmarks.reading --corpus FILE_OR_DIR [--files DIR]

The tagged files are written from the raw text, with the tagger's lemmas and tags and made-up arcs.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.counting import open_corpus
from benchmarks.measuring import describe_machine
from npbracket.common.progress import progress
from npbracket.common.reading import UTF8, list_files
from npbracket.common.writing import atomic_folder
from npbracket.corpus import raw_text
from npbracket.corpus.shards import Shard
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.language import tagger

_FILES = {"Raw text": "corpus.txt", "WaCky": "corpus.vert", "CoNLL-U": "corpus.conllu"}
_PENN_TAGS = {"n": "NN", "j": "JJ", "v": "VV", "r": "RB", "": "DT"}
_UNIVERSAL_TAGS = {"n": "NOUN", "j": "ADJ", "v": "VERB", "r": "ADV", "": "DET"}


def as_wacky(shard: Shard) -> pa.Array:
    forms, lemmas, tags = _columns(shard, _PENN_TAGS)
    return _lines(shard, pc.binary_join_element_wise(forms, tags, lemmas, "\t"), "<s>\n", "</s>\n")


def as_conllu(shard: Shard) -> pa.Array:
    forms, lemmas, tags = _columns(shard, _UNIVERSAL_TAGS)
    before = np.arange(len(forms)) - shard.sentence_starts[shard.token_sentences]
    ids, heads = (pa.array(numbers).cast(pa.string()) for numbers in (before + 1, before))
    cells = ids, forms, lemmas, tags, "NN", "Number=Sing", heads, "compound", "_", "_"
    sentences = pa.ListArray.from_arrays(np.append(shard.sentence_starts, len(forms)), forms)
    comments = pc.binary_join_element_wise("# text = ", pc.binary_join(sentences, " "), "\n", "")
    return _lines(shard, pc.binary_join_element_wise(*cells, "\t"), comments, "\n")


def _columns(shard: Shard, tag_names: dict[str, str]) -> list[pa.Array]:
    """Return every token's form, lemma and tag."""
    pairs = list(zip(shard.forms.to_pylist(), shard.terms.to_pylist(), strict=True))
    lemmas = pa.array([tagger.lemma_of(term) or form.lower() for form, term in pairs])
    tags = pa.array([tag_names[tagger.tag_of(term)] for _, term in pairs])
    return [column.take(shard.tokens) for column in (shard.forms, lemmas, tags)]


def _lines(shard: Shard, tokens: pa.Array, opening: pa.Array | str, closing: str) -> pa.Array:
    """Return each sentence as text, with a line for each token."""
    sentences = pa.ListArray.from_arrays(np.append(shard.sentence_starts, len(tokens)), tokens)
    return pc.binary_join_element_wise(opening, pc.binary_join(sentences, "\n"), f"\n{closing}", "")


def write_formats(corpus: Path, folder: Path) -> None:
    """Write the whole corpus in each format, as one uncompressed file."""
    blocks = raw_text.read_blocks(list_files(corpus), UTF8, CorpusSettings.shard_characters)
    for block in progress(filter(bytearray.strip, blocks), "Writing the formats"):
        shard = raw_text.encode_block(block)
        texts = [block.decode()], as_wacky(shard).to_pylist(), as_conllu(shard).to_pylist()
        for name, text in zip(_FILES.values(), texts, strict=True):
            with (folder / name).open("a", encoding="utf-8") as file:
                file.writelines(text)


def time_reading(path: Path, cache: Path, workers: Workers) -> tuple[float, int]:
    """Return the seconds that a file takes to become shards, and their number of tokens."""
    tagger.term_of.cache_clear()
    started = time.perf_counter()
    shards = open_corpus(path, cache, workers).shards()
    seconds = time.perf_counter() - started
    tokens = sum(len(shard.tokens) for shard in shards)
    shutil.rmtree(cache)
    return seconds, tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=Path, required=True, help="raw text")
    parser.add_argument("--files", type=Path, help="a folder that keeps the files between runs")
    options = parser.parse_args()
    one, every = Workers(processes=1), Workers()
    print(f"{describe_machine()}\n\n| File | MB | Tokens | Workers | Seconds | Times raw text |")
    print("|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.files or Path(scratch, "files")
        if not folder.exists():
            with atomic_folder(folder) as unfinished:
                write_formats(options.corpus, unfinished)
        paths = {name: folder / file for name, file in _FILES.items()}
        reference = None
        for name, workers in [*((name, one) for name in paths), ("Raw text", every)]:
            seconds, tokens = time_reading(paths[name], Path(scratch, "cache"), workers)
            reference = reference or seconds
            print(
                f"| {name} | {paths[name].stat().st_size / 1e6:,.0f} | {tokens:,} "
                f"| {workers.count} | {seconds:.1f} | {seconds / reference:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
