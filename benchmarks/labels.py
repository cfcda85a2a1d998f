"""python -m benchmarks.labels: the accuracy of each approach by the number of labelled phrases."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import npbracket as nb
from benchmarks.accuracy import PAPER
from npbracket.bracketing.features import patterns_needed
from npbracket.bracketing.paper.trainer import Trainer
from npbracket.datasets.folds import sample_labels
from npbracket.evaluation.comparison import lauer_baselines
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.statistics import bootstrap_interval

RICH = ["association", "cues", "shape", "vectors"]
APPROACHES = {"pmi + pos": ["pmi", "pos"], "pmi + wadd": PAPER, "counts and vectors": RICH}
LIMITS, SEEDS = (30, 100, 300, 1000), range(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--dataset", type=Path, required=True)
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    phrases, cache_dir = nb.read_phrases(arguments.dataset), arguments.cache_dir
    space = nb.Space.build(arguments.corpus, cache_dir=cache_dir, patterns=patterns_needed(RICH))
    trainer = Trainer(space, tags="dataset", cache_dir=cache_dir)
    study = Study.of(trainer, phrases)
    rows: list[Row] = []
    for name, features in APPROACHES.items():
        table = study.table(features)
        for limit in (*LIMITS, len(phrases)):
            seeds = SEEDS if limit < len(phrases) else [0]
            samples = (sample_labels(phrases, limit, seed) for seed in seeds)
            runs = [replace(study, is_labelled=sample).validate(table)[0] for sample in samples]
            scores = [run.accuracy() for run in runs]
            low, high = np.mean([bootstrap_interval(r.is_correct[r.is_scored]) for r in runs], 0)
            row = {"name": name, "labels": limit, "accuracy": np.mean(scores), "low": low}
            rows.append(row | {"high": high, "worst": min(scores), "best": max(scores)})
        print(format_table(rows[-len(LIMITS) - 1 :]), end="\n\n", flush=True)
    baselines = lauer_baselines(trainer.space, runs[0])
    print(format_table([baseline.row(name) for name, baseline in baselines.items()]))


if __name__ == "__main__":
    main()
