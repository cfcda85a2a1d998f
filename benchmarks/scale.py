"""Count a corpus, and then ten copies of it with new rare words in each.

python -m benchmarks.scale --corpus DIR
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.counting import measure_counting
from benchmarks.measuring import describe_machine, in_fresh_process
from npbracket.common.reading import UTF8, list_files
from npbracket.corpus.raw_text import read_blocks
from npbracket.corpus.workers import Workers

_BLOCK_BYTES = 1 << 24


def write_copies(source: Path, outputs: list[Path]) -> None:
    """Write plain copies of a file. After the first, each gives a block's rarest words a prefix."""
    for output in outputs:
        output.parent.mkdir(parents=True, exist_ok=True)
    for block in read_blocks([source], UTF8, _BLOCK_BYTES):
        words = pc.split_pattern(pa.array([block], pa.string()), " ").flatten().dictionary_encode()
        distinct = words.dictionary
        is_rare = (np.bincount(words.indices) == 1) & np.asarray(pc.utf8_is_alpha(distinct))
        for copy, output in enumerate(outputs):
            prefix = f"q{ascii_lowercase[copy]}" if copy else ""
            prefixes = pc.if_else(is_rare, prefix, "")
            spaced = pc.binary_join_element_wise(prefixes, distinct, " ", "")
            with output.open("ab") as file:
                file.write(spaced.take(words.indices).buffers()[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=Path, required=True, help="raw text")
    parser.add_argument("--copies", type=int, default=10, choices=range(2, 27), metavar="2..26")
    parser.add_argument("--memory-mb", type=int, default=2048)
    options = parser.parse_args()
    workers = Workers(memory_mb=options.memory_mb)
    with tempfile.TemporaryDirectory() as name:
        text, cache = Path(name, "text"), Path(name, "cache")
        tasks = [
            (file, [text / str(copy) / f"{number}.txt" for copy in range(options.copies)])
            for number, file in enumerate(list_files(options.corpus))
        ]
        workers.map(write_copies, tasks, "Copying the corpus")
        print(f"{describe_machine()}; a budget of {workers.memory_mb:,} MB\n")
        print("| Copies | Words | Terms | Seconds | Times as long | Peak MB | Cache MB |")
        print("|---:" * 7 + "|")
        first_seconds = None
        for copies, corpus in [(1, text / "0"), (options.copies, text)]:
            cost, words, terms = in_fresh_process(measure_counting, corpus, cache, workers)
            first_seconds = first_seconds or cost.seconds
            kept = sum(file.stat().st_size for file in list_files(cache)) / 2**20
            print(
                f"| {copies} | {words:,} | {terms:,} | {cost.seconds:.1f} "
                f"| {cost.seconds / first_seconds:.1f} | {cost.megabytes:,.0f} | {kept:,.0f} |",
                flush=True,
            )
            shutil.rmtree(cache)


if __name__ == "__main__":
    main()
