"""python -m benchmarks.designs: composition models compared across spaces and losses.

Each design's scores are kept in --output as they come, so a stopped run goes on where it was.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, compress
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import npbracket as nb
from npbracket.common.writing import write_json
from npbracket.composition.fitted import FittedComposition
from npbracket.datasets.judgements import read_phrase_scores, read_rated_pairs
from npbracket.evaluation import judgements
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.report import Row, format_table
from npbracket.evaluation.statistics import holm, mcnemar

SPACES = {"count": {}, "sgns": {"kind": "sgns"}, "encoder": {"kind": "encoder"}}
MODELS = ["add", "mult", "wadd", "vadd", "dil", "fulladd", "lexfunc", "plf", "matrix"]
COSTLY = ["wmask", "fulllex", "transweight"]  # these are fitted to the count space only
CONTRASTED = ["wadd", "matrix"]
RATED_PAIRS = {"similarity": "mitchell-lapata-2010.tsv", "bird": "bird.tsv"}
_RESAMPLES = 1000

Design = tuple[str, str, str | None]
"""A space, a composition model, and a loss or None for the model's own."""


def designs(spaces: Sequence[str]) -> Iterator[Design]:
    for space in spaces:
        yield from ((space, model, None) for model in MODELS)
        yield from ((space, model, "contrastive") for model in CONTRASTED)
    yield from (("count", model, None) for model in COSTLY if "count" in spaces)


@lru_cache(maxsize=1)
def build(space: str, data: Path, cache_dir: str | None) -> nb.Space:
    return nb.Space.build(data / "corpus", cache_dir=cache_dir, patterns=[], **SPACES[space])


cached_pairs, cached_scores = cache(read_rated_pairs), cache(read_phrase_scores)


def head_cosine_agreement(model: FittedComposition, ratings: Path) -> float:
    """Return the headline of task=plausibility, without its costly search for neighbours."""
    rated, space = cached_scores(ratings), model.space
    words = space.finder.find([phrase.words for phrase in rated])
    is_known = words.is_known.all(1)
    known = list(compress(rated, is_known))
    composed = model.compose(" ".join(phrase.words) for phrase in known)
    cosines = (composed * space.table.numpy()[words.rows[is_known, 1]]).sum(1)
    return float(spearmanr(cosines, [phrase.score for phrase in known]).statistic)


def measure(design: Design, data: Path, dataset: Path, cache_dir: str | None) -> Row:
    kind, name, loss = design
    space = build(kind, data, cache_dir)
    model = nb.fit_composition(space, name, training={"loss": loss}, cache_dir=cache_dir)
    result = nb.cross_validate(dataset, composition=model, tags="dataset", cache_dir=cache_dir)
    row = {"space": kind, "model": name, "loss": loss} | result.held_out.row("")
    if name == "wadd" or (kind == "count" and not loss and name != "transweight"):
        shuffled = result.study.with_shuffled_vectors().predict(result.trainer.features)
        row["shuffled"] = shuffled.accuracy()
    for part in reconstruction(space, model.composer):
        row |= {f"{part['name']}_{key}": part[key] for key in ("cosine", "rank_median")}
    for measure, file in RATED_PAIRS.items():
        pairs = cached_pairs(data / "judgements" / file)
        metrics = judgements.similarity(PhraseVectors.of_composition(model), pairs).metrics
        row |= {measure: metrics["spearman"]}
        row |= {f"{measure}_{kind}": own["spearman"] for kind, own in metrics["by_type"].items()}
    if kind == "count" and not loss:
        row["plausibility"] = head_cosine_agreement(model, data / "judgements/vecchi-2017.csv")
    row |= {key: model.cost[key] for key in ("parameters", "seconds", "memory_mb")}
    return row | {"is_correct": result.held_out.is_correct[result.held_out.is_scored].tolist()}


def against_control(rows: list[Row], control: np.ndarray) -> list[Row]:
    """Add each design's gain over pmi + pos, its paired 95% interval, and a corrected p value."""
    answers = [np.array(row["is_correct"]) for row in rows]
    corrected = holm([mcnemar(own, control) for own in answers])
    tested = []
    for row, own, p in zip(rows, answers, corrected, strict=True):
        gains = own.astype(float) - control
        margin = 1.96 * gains.std() / len(gains) ** 0.5
        shown = {key: value for key, value in row.items() if key not in ("name", "is_correct")}
        tested.append(shown | {"gain": gains.mean(), "gain_margin": margin, "p_holm": p})
    return tested


def rank_agreement(rows: list[Row]) -> list[Row]:
    """Correlate the models' scores in each pair of spaces. The interval resamples the phrases."""
    by_space: dict[str, list[Row]] = {}
    for row in rows:
        if row["loss"] is None and row["model"] in MODELS:
            by_space.setdefault(row["space"], []).append(row)
    count, agreement = len(rows[0]["is_correct"]), []
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    for pair in combinations(by_space, 2):
        both = [by_space[space] for space in pair]
        row: Row = {"spaces": " and ".join(pair)}
        for measure in ("accuracy", "held_out_cosine", "held_out_rank_median", *RATED_PAIRS):
            row[measure] = float(spearmanr(*([r[measure] for r in own] for own in both)).statistic)
        resampled = (weights @ np.array([r["is_correct"] for r in own], int).T for own in both)
        correlations = [spearmanr(a, b).statistic for a, b in zip(*resampled, strict=True)]
        row["accuracy_low"], row["accuracy_high"] = np.percentile(correlations, [2.5, 97.5])
        agreement.append(row)
    return agreement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has corpus/ and judgements/")
    parser.add_argument("--dataset", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--spaces", nargs="+", choices=SPACES, default=[*SPACES])
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    data, dataset, cache_dir = arguments.data, arguments.dataset, arguments.cache_dir
    arguments.output.mkdir(parents=True, exist_ok=True)
    rows = []
    for design in designs(arguments.spaces):
        path = arguments.output / f"{'-'.join(filter(None, (dataset.stem, *design)))}.json"
        if not path.exists():
            write_json(path, measure(design, data, dataset, cache_dir))
        rows.append(json.loads(path.read_bytes()))
    space = build(arguments.spaces[0], data, cache_dir)  # the spaces have the same counts
    control = nb.cross_validate(
        dataset, space, features=["pmi", "pos"], tags="dataset", cache_dir=cache_dir
    )
    is_correct = control.held_out.is_correct[control.held_out.is_scored]
    tables = [control.held_out.row("pmi + pos")], against_control(rows, is_correct)
    print(*map(format_table, (*tables, rank_agreement(rows))), sep="\n\n")


if __name__ == "__main__":
    main()
