"""Tests of what phrase vectors mean: as tasks of their own, and as any run's `judgements`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import C, Job
from npbracket.composition.compositionality import Compositionality
from npbracket.composition.fitted import FittedComposition, fit_composition
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.downloads import TERMS, download
from npbracket.datasets.judgements import (
    JudgedPhrase,
    read_phrase_scores,
    read_phrases_to_score,
    read_rated_pairs,
)
from npbracket.datasets.relations import read_relations
from npbracket.errors import NpbracketError
from npbracket.evaluation.compositionality import compositionality, report_compositionality
from npbracket.evaluation.judgements import acceptability, similarity
from npbracket.evaluation.phrase_vectors import PhraseVectors
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.evaluation.relations import PHRASE, classify_relations
from npbracket.evaluation.report import Report, Row
from npbracket.space.formats import write_vectors
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Test = Callable[[PhraseVectors], Report]


def score_similarity(job: Job[EvaluateConfig]) -> Report:
    """Correlate the cosines of words or phrases with people's ratings of their similarity."""
    config, pairs = job.config, _read_dataset(job, read_rated_pairs)
    if config.model or config.encoder.whole or any(len(p.first + p.second) > 2 for p in pairs):
        return similarity(phrase_vectors(job), pairs)
    if (name := config.composition["name"]) != "wadd":
        raise NpbracketError(
            f"These are single words, so composition={name} would play no part. Leave it out."
        )
    # Addition has nothing to fit, so the space needs no observed phrases.
    words = fit_composition(job.space, "add", cache_dir=job.cache.root)
    return similarity(PhraseVectors.of_composition(words), pairs)


def score_plausibility(job: Job[EvaluateConfig]) -> Report:
    """Correlate the plausibility measures with people's ratings of phrases."""
    phrases = _read_dataset(job, read_phrase_scores)
    return acceptability(phrase_vectors(job), phrases)


def score_relations(job: Job[EvaluateConfig]) -> Report:
    """Classify the relation within each compound, from its vector."""
    config, dataset = job.config, job.config.dataset
    splits = read_relations(job.dataset_paths, dataset.encoding, dataset.columns, config.folds.seed)
    return classify_relations(phrase_vectors(job), splits, config.name or PHRASE)


def score_compositionality(job: Job[EvaluateConfig]) -> Report:
    """Score the compositionality of the dataset's phrases, and write their observed vectors."""
    config, phrases = job.config, _read_dataset(job, read_phrases_to_score)
    if config.space.path and config.corpus.path:  # the corpus only shows the phrases in use
        space = Space.load(config.space.path, job.device)
        vectors = PhraseVectors.of_composition(fitted_to(job, space))
    else:
        vectors = phrase_vectors(job)
    scores = _compositionality(job, vectors, phrases)
    seen = {"_".join(s.phrase.split()): s.observed for s in scores if s.observed is not None}
    if seen:
        write_vectors(job.output / "observed.txt", [*seen], np.array([*seen.values()]), "word2vec")
    return report_compositionality(scores, phrases)


def score_judgements(job: Job[EvaluateConfig]) -> Report:
    """Take every test that is named under `judgements`, and nothing else."""
    if not any(asdict(job.config.judgements).values()):
        raise NpbracketError("task=meaning needs tests. Add judgements=open, or set its keys.")
    report = prepare_judgements(job)(Report([], {}), lambda: phrase_vectors(job))
    return replace(report, results=report.tables["meaning"], tables={})


def prepare_judgements(job: Job[C]) -> Callable[[Report, Callable[[], PhraseVectors]], Report]:
    """Return a function that adds the tests under `judgements` to a report, given the vectors.

    Their files are read now, so that a faulty one stops the run before it trains.
    """
    given = asdict(job.config.judgements)
    tests = {key: _read_test(job, key, source) for key, source in given.items() if source}

    def judge(report: Report, make_vectors: Callable[[], PhraseVectors]) -> Report:
        if not tests:
            return report
        vectors, results = make_vectors(), {}
        for key, test in tests.items():
            try:
                results[key] = test(vectors)
            except NpbracketError as error:  # a trained model must not be lost for this
                if not report.results:
                    raise
                log.warning("WARNING: judgements.%s has no score. %s", key, error)
        return replace(
            report,
            metrics={**report.metrics, **{key: own.metrics for key, own in results.items()}},
            tables={**report.tables, "meaning": _summary(results)},
            items={key: items for key, own in results.items() for items in own.items.values()},
        )

    return judge


def _read_test(job: Job[C], key: str, source: str) -> Test:
    if source in TERMS:
        source = str(download(source, job.cache.root))
    path, encoding = job.input(f"judgements.{key}", source), job.config.dataset.encoding
    if key == "relations":
        splits = read_relations([path], encoding, seed=job.config.folds.seed)
        return partial(classify_relations, splits=splits)
    if key == "plausibility":
        return partial(acceptability, phrases=read_phrase_scores(path, encoding))
    if key == "compositionality":
        phrases = read_phrase_scores(path, encoding)
        return lambda own: report_compositionality(_compositionality(job, own, phrases), phrases)
    return partial(similarity, pairs=read_rated_pairs(path, encoding))


def _summary(results: dict[str, Report]) -> list[Row]:
    """Give each test's headline."""
    rows = []
    for key, report in results.items():
        headline = report.results[0]
        statistic = "f1" if "f1" in headline else "spearman"
        row = {"name": key, "statistic": statistic, "score": headline[statistic]}
        rows.append(row | {name: headline.get(name) for name in ("low", "high", "coverage")})
    return rows


def _read_dataset(job: Job[C], read: Callable[[Path, str, ColumnNames], list[Any]]) -> list[Any]:
    dataset = job.config.dataset
    return [
        row for path in job.dataset_paths for row in read(path, dataset.encoding, dataset.columns)
    ]


def _compositionality(
    job: Job[C], vectors: PhraseVectors, phrases: Sequence[JudgedPhrase]
) -> list[Compositionality]:
    corpus = job.corpus if job.config.corpus.path else None
    return compositionality(vectors, phrases, corpus, job.config.compositionality.min_count)


def phrase_vectors(job: Job[EvaluateConfig]) -> PhraseVectors:
    """Return the vectors of `model`, of `encoder.whole`, or else of the fitted `composition`."""
    encoder = job.config.encoder
    if job.config.model:
        return PhraseVectors.of_model(job.model)
    if encoder.whole:
        return PhraseVectors.of_encoder(encoder.whole, encoder.revision, job.device)
    return PhraseVectors.of_composition(job.trainer.composition)


def fitted_to(job: Job[C], space: Space) -> FittedComposition:
    """Fit the run's composition model to a space other than the job's own."""
    config = job.config
    return fit_composition(
        space,
        config.composition,
        training=config.training,
        seed=config.seed,
        cache_dir=job.cache.root,
    )


def score_reconstruction(job: Job[EvaluateConfig]) -> Report:
    """Compare composed vectors with the observed vectors of held-out phrases."""
    if job.config.model:
        raise NpbracketError(
            "A saved model keeps no observed phrases. Its run's metrics.json has this result; "
            "or leave out model, and set composition."
        )
    composer, cost = job.composition
    if not (rows := reconstruction(job.space, composer)):
        raise NpbracketError("The space has too few observed phrases to hold any out. Add some.")
    metrics = {"cosine": rows[0]["cosine"], "reconstruction": {row["name"]: row for row in rows}}
    return Report(rows, metrics | {"cost": cost})
