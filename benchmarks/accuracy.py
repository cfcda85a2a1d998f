"""python -m benchmarks.accuracy: transfer, ablation and corpus size for the strongest models."""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf

from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.features import expand_names, patterns_needed
from npbracket.bracketing.features.base import EncoderSettings, Resources
from npbracket.bracketing.training import DecisionTable
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.labelled import read_phrases
from npbracket.evaluation.folds import FoldSettings
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.study import Study
from npbracket.space.building import SpaceSettings, build_space
from npbracket.storage.cache import Cache
from npbracket.storage.reading import list_files, read_lines

_PRESETS = Path(__file__).parents[1] / "conf/experiment"
_STRONG_PRESET = OmegaConf.load(_PRESETS / "strong.yaml")

PAPER = expand_names(["pmi", "plausibility"])
STRONG = list(_STRONG_PRESET.features)
LEFT_OUT = ["basic", "recursive", "smoothed"]  # they add nothing to the strong model
MODELS = {"pmi + wadd": PAPER, "strong": STRONG, "encoder": [*STRONG, "encoder"]}
ENCODERS = list(OmegaConf.load(_PRESETS / "encoder.yaml").encoder.models)
SVM = {"name": "svm", "strengths": [3]}  # fixed, so that nothing here is tuned

Studies = Mapping[str, Study]
Tables = Mapping[str, DecisionTable]


def make_studies(corpus_path: Path, datasets: Sequence[Path], cache: Cache) -> Studies:
    corpus = Corpus(CorpusSettings(str(corpus_path)), cache)
    settings = SpaceSettings(**_STRONG_PRESET.space)
    space = build_space(corpus, settings, patterns=patterns_needed(STRONG))
    composer, _ = fit_composer(space, {"name": "wadd"}, TrainingSettings(), cache)
    encoder = EncoderSettings(ENCODERS, half_precision=True)
    resources = Resources(space, composer, cache, encoder=encoder)
    return {
        path.stem: Study(read_phrases(path), resources, SVM, FoldSettings()) for path in datasets
    }


def accuracy(study: Study, table: DecisionTable, features: Sequence[str]) -> float | None:
    return study.validate(table.only(features))[0].accuracy()


def transfer(studies: Studies, tables: Tables) -> list[Row]:
    """Fitted on all of one dataset and scored on all of another; cross-validated within one."""
    rows = []
    for model, features in MODELS.items():
        for source, study in studies.items():
            fitted = make_classifier(SVM).fit(*tables[source].only(features).examples(), 3)
            row: Row = {"model": model, "trained on": source}
            for target, table in tables.items():
                is_left = fitted(table.only(features).blocks()).numpy() > 0
                row[target] = float(np.mean(is_left == table.labels))
            row[source] = accuracy(study, tables[source], features)
            rows.append(row)
    return rows


def grouped(studies: Studies, tables: Tables) -> list[Row]:
    return [
        {"model": model}
        | {
            n: accuracy(study.with_grouped_folds(), tables[n], features)
            for n, study in studies.items()
        }
        for model, features in MODELS.items()
    ]


def ablation(studies: Studies, tables: Tables) -> list[Row]:
    choices = {"strong": STRONG} | {f"- {n}": [f for f in STRONG if f != n] for n in STRONG}
    choices |= {f"+ {name}": [*STRONG, name] for name in LEFT_OUT}
    return [
        {"features": label}
        | {name: accuracy(studies[name], tables[name], features) for name in studies}
        for label, features in choices.items()
    ]


def corpus_size(corpus: Path, dataset: Path, cache: Cache) -> list[Row]:
    """Every sixteenth line of the corpus, then every fourth, then all of it."""
    rows = []
    for step in (16, 4, 1):
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(list_files(corpus) if step > 1 else []):
                lines = (line for _, line in islice(read_lines(file), 0, None, step))
                Path(folder, f"{number}.txt").write_text("\n".join(lines), encoding="utf-8")
            [study] = make_studies(Path(folder) if step > 1 else corpus, [dataset], cache).values()
        table = study.table(PAPER + STRONG)
        row: Row = {"words": study.resources.space.vocabulary.token_count}
        rows.append(row | {m: accuracy(study, table, MODELS[m]) for m in ("pmi + wadd", "strong")})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["transfer", "grouped", "ablation", "size"], nargs="+")
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--datasets", type=Path, nargs="+", required=True)
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    cache = Cache(arguments.cache_dir)
    studies = make_studies(arguments.corpus, arguments.datasets, cache)
    for part in arguments.part:
        if part == "size":
            rows = corpus_size(arguments.corpus, arguments.datasets[0], cache)
        else:
            features = STRONG + LEFT_OUT if part == "ablation" else PAPER + MODELS["encoder"]
            tables = {name: study.table(features) for name, study in studies.items()}
            rows = {"transfer": transfer, "grouped": grouped, "ablation": ablation}[part](
                studies, tables
            )
        print(format_table(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
