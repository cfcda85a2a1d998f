"""python -m benchmarks.accuracy: transfer, ablation and corpus size for the strongest models."""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from omegaconf import OmegaConf

import npbracket as nb
from npbracket.bracketing.features import expand_names, patterns_needed
from npbracket.bracketing.paper.trainer import Trainer
from npbracket.bracketing.paper.training import DecisionTable
from npbracket.common.reading import list_files, read_lines
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.scoring import Scores

_PRESET = OmegaConf.load(Path(__file__).parents[1] / "conf/experiment/strong.yaml")

PAPER = expand_names(["pmi", "plausibility"])
STRONG = list(_PRESET.features)
LEFT_OUT = ["basic", "recursive", "smoothed"]  # they add nothing to the strong model
MODELS = {"pmi + wadd": PAPER, "strong": STRONG}
SVM = {"name": "svm", "strengths": [3]}  # fixed, so that nothing here is tuned


def strong_space(corpus: Path, cache_dir: str | None) -> nb.Space:
    patterns = patterns_needed(STRONG)
    return nb.Space.build(corpus, cache_dir=cache_dir, patterns=patterns, **_PRESET.space)


def accuracy(study: Study, table: DecisionTable) -> float | None:
    return study.validate(table)[0].accuracy()


def transfer(space: nb.Space, datasets: Sequence[Path], cache_dir: str | None) -> list[Row]:
    """Cross-validate on each dataset, and then fit to all of it and score on the others."""
    rows = []
    for model, features in MODELS.items():
        trainer = Trainer(
            space, features=features, classifier=SVM, tags="dataset", cache_dir=cache_dir
        )
        studies = {path.stem: Study.of(trainer, path) for path in datasets}
        for source, study in studies.items():
            table = trainer.table(study.phrases)
            fitted = nb.Bracketer(trainer.fit(table, study.labelled))
            row: Row = {"model": model, "trained on": source}
            for target, other in studies.items():
                if target == source:
                    row[target] = accuracy(study, table)
                else:
                    row[target] = Scores.of(fitted, other.phrases).accuracy()
            rows.append(row | {"grouped": accuracy(study.with_grouped_folds(), table)})
    return rows


def compare_features(
    space: nb.Space, dataset: Path, choices: Mapping[str, Sequence[str]], cache_dir: str | None
) -> Row:
    """Return the cross-validated accuracy of each choice of features."""
    study = Study.of(Trainer(space, classifier=SVM, tags="dataset", cache_dir=cache_dir), dataset)
    table = study.table([name for features in choices.values() for name in features])
    return {label: accuracy(study, table.only(features)) for label, features in choices.items()}


def ablation(space: nb.Space, datasets: Sequence[Path], cache_dir: str | None) -> list[Row]:
    """Leave each feature set out of the strong model, and add each that it leaves out."""
    choices = {"strong": STRONG} | {f"- {n}": [f for f in STRONG if f != n] for n in STRONG}
    choices |= {f"+ {name}": [*STRONG, name] for name in LEFT_OUT}
    scores = {path.stem: compare_features(space, path, choices, cache_dir) for path in datasets}
    return [{"features": c} | {name: own[c] for name, own in scores.items()} for c in choices]


def corpus_size(corpus: Path, dataset: Path, cache_dir: str | None) -> list[Row]:
    """Build from every sixteenth line of the corpus, then every fourth, then all of it."""
    rows = []
    for step in (16, 4, 1):
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(list_files(corpus) if step > 1 else []):
                lines = (line for _, line in islice(read_lines(file), 0, None, step))
                Path(folder, f"{number}.txt").write_text("\n".join(lines), encoding="utf-8")
            space = strong_space(Path(folder) if step > 1 else corpus, cache_dir)
        row: Row = {"words": space.vocabulary.token_count}
        rows.append(row | compare_features(space, dataset, MODELS, cache_dir))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["transfer", "ablation", "size"], nargs="+")
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--datasets", type=Path, nargs="+", required=True)
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    corpus, datasets, cache_dir = arguments.corpus, arguments.datasets, arguments.cache_dir
    for part in arguments.part:
        if part == "size":
            rows = corpus_size(corpus, datasets[0], cache_dir)
        else:
            measure = transfer if part == "transfer" else ablation
            rows = measure(strong_space(corpus, cache_dir), datasets, cache_dir)
        print(format_table(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
