"""Time train.py's default SVM on many labels, and compare its approximate fit with the exact one.

python -m benchmarks.many_labels [--labels 50000] [--compare FILE_OR_TREEBANK ...]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.made_up import make_labelled_phrases
from benchmarks.measuring import describe_machine, measure_command
from npbracket import Bracketer, read_phrases
from npbracket.bracketing.classifiers import Svm, svm_fitting
from npbracket.bracketing.classifiers.trials import Trial
from npbracket.bracketing.paper.trainer import Trainer
from npbracket.bracketing.paper.training import NOT_MADE
from npbracket.common.writing import write_table
from npbracket.datasets.folds import FoldSettings, assign_folds
from npbracket.language.tree import BRACKETING_NAMES, is_binary

_TRAIN_SCRIPT = Path(__file__).parents[1] / "train.py"
_FEATURES = [["pmi", "plausibility"], ["association", "cues", "shape", "vectors"]]
_STRENGTH, _FOLDS = 3, 5


def time_training(count: int) -> None:
    """Run train.py on made-up labels: 17 fits, and the features and predictions around them."""
    phrases = make_labelled_phrases(count, Bracketer.load())
    with tempfile.TemporaryDirectory() as folder:
        rows = [{"phrase": p.text, "bracketing": BRACKETING_NAMES[p.tree]} for p in phrases]
        write_table(path := Path(folder, "labels.tsv"), rows)
        places = {
            "dataset.path": path,
            "cache_dir": f"{folder}/cache",
            "hydra.run.dir": f"{folder}/run",
        }
        overrides = [f"{key}='{value}'" for key, value in places.items()]
        cost = measure_command([sys.executable, str(_TRAIN_SCRIPT), *overrides])
    print(f"{count:,} labels: {cost.seconds:.0f} s, {cost.megabytes:,.0f} MB")


def compare_with_exact(paths: list[Path]) -> None:
    """Cross-validate both fits on the gold decisions of real phrases."""
    phrases = [phrase for phrase in read_phrases(paths) if is_binary(phrase.tree)]
    folds = assign_folds(phrases, FoldSettings(_FOLDS))
    for features in _FEATURES:
        table = Trainer(features=features).table(phrases)
        own, (blocks, labels) = folds[table.owners[table.labels != NOT_MADE]], table.examples()
        rows = np.arange(len(own))
        trials = [Trial(rows[own != n], rows[own == n], [_STRENGTH]) for n in range(_FOLDS)]
        for name, most_rows in [("exact", len(rows)), ("landmarks", 0)]:
            with patch.object(svm_fitting, "MOST_EXACT_ROWS", most_rows):
                margins = Svm().run_trials(blocks, labels, trials, calibrated=False)
            right = sum(
                ((m > 0) == labels[t.test]).sum() for m, t in zip(margins, trials, strict=True)
            )
            print(f"{'+'.join(features)}, {len(rows):,} decisions, {name}: {right / len(rows):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--labels", type=int, default=50_000, help="0 leaves this run out")
    parser.add_argument("--compare", type=Path, nargs="+", help="labelled phrases")
    options = parser.parse_args()
    print(describe_machine())
    if options.labels:
        time_training(options.labels)
    if options.compare:
        compare_with_exact(options.compare)


if __name__ == "__main__":
    main()
