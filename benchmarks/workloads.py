"""Every stage that runs on a device, as a piece of work whose result can be compared."""

import copy
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from benchmarks.made_up import make_counts, make_encoder, make_labelled_phrases, make_phrases
from npbracket import Bracketer, HeadFinder, Space
from npbracket.app.bundle.distilling import label, taught_examples
from npbracket.bracketing.classifiers import Svm
from npbracket.bracketing.classifiers.trials import Trial
from npbracket.bracketing.features.base import Resources
from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.training import DecisionTable, prepare_features
from npbracket.bracketing.recursive.inputs import Reader
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.common.cache import Cache
from npbracket.composition.fitting import fit_composer, observed_examples, split_phrases
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.patterns import ADJACENT
from npbracket.heads.kinds import KindScorer
from npbracket.language.phrase import Phrase
from npbracket.space import nmf
from npbracket.space.sparse_matrix import SparseMatrix, truncated_svd
from npbracket.space.weighting import weigh

Work = Callable[[], np.ndarray | float]

_PAPER_FEATURES = ("pmi", "plausibility")
_EVERY_FEATURE = (*_PAPER_FEATURES, "association", "cues", "shape", "vectors")


@dataclass(frozen=True)
class Bench:
    """The inputs of the stages on one device. All devices get the same values."""

    device: torch.device
    scale: float
    reference: "Bench | None" = None
    """The CPU's bench, if this is the one that is compared with it."""

    def size(self, full: int, least: int = 1) -> int:
        return max(least, round(full * self.scale))

    @cached_property
    def model(self) -> Bracketer:
        return Bracketer.load(device=str(self.device))

    @property
    def space(self) -> Space:
        return self.model.space

    @cached_property
    def scratch(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory()

    @cached_property
    def counts(self) -> sparse.csr_array:
        if self.reference:
            return self.reference.counts
        return make_counts(self.space, self.size(6000, 120), self.size(5000, 100))

    @cached_property
    def phrases(self) -> list[Phrase]:
        if self.reference:
            return self.reference.phrases
        return make_labelled_phrases(self.size(10_000, 600), self.model)

    @property
    def rank(self) -> int:
        return min(300, min(self.counts.shape) // 10)

    def weighted(self) -> SparseMatrix:
        counts = SparseMatrix.from_scipy(self.counts, self.device)
        return weigh(counts, "ppmi", counts.T.row_sums()).without_zeros()

    def table(
        self, features: Sequence[str], count: int, space: Space | None = None
    ) -> DecisionTable:
        space, composer = space or self.space, self.model.composer
        with tempfile.TemporaryDirectory() as cache:
            feature_sets = prepare_features(features, Resources(space, composer, Cache(cache)))
        return DecisionTable.build(self.phrases[:count], space, composer, feature_sets)


@dataclass(frozen=True)
class Workload:
    set_up: Callable[[Bench], Work]
    """Does what is not to be timed, and returns the work."""
    result: str
    tolerance: float
    """The largest difference from the CPU's result, as a share of that result's size."""


def _weighting(bench: Bench) -> Work:
    _ = bench.counts
    return lambda: bench.weighted().row_sums().cpu().numpy()


def _svd(bench: Bench) -> Work:
    matrix = bench.weighted()
    return lambda: truncated_svd(matrix, bench.rank)[1].cpu().numpy()


def _nmf(bench: Bench) -> Work:
    # The compared side takes the GPU's update even on a CPU.
    matrix, is_whole = bench.weighted(), bench.reference is not None

    def factorise() -> float:
        basis = nmf.fit_basis(matrix, bench.rank, whole_matrix=is_whole)
        weights = nmf.project(products := matrix @ basis.T, basis, whole_matrix=is_whole)
        explained = (weights * (2 * products - weights @ (basis @ basis.T))).sum()
        return (1 - explained / matrix.values.square().sum()).sqrt().item()

    return factorise


def _composition(name: str, bench: Bench) -> Work:
    space, count = bench.space, bench.size(15_000, 500)
    space = replace(
        space, phrases=space.phrases[:count], phrase_vectors=space.phrase_vectors[:count]
    )
    held = observed_examples(space, positions := split_phrases(space).held_out)
    is_adjective = space.is_adjective[space.phrases[positions, 0]]
    settings = TrainingSettings(epochs=2) if name == "transweight" else TrainingSettings()
    _ = space.vector_fingerprint

    def fit() -> float:
        with tempfile.TemporaryDirectory() as cache:
            composer, _ = fit_composer(space, {"name": name}, settings, Cache(cache))
        composed = composer(held.left, held.right, is_adjective).vectors
        return (composed * held.observed).sum(1).mean().item()

    return fit


def _features(bench: Bench) -> Work:
    count = len(bench.phrases)
    return lambda: torch.cat(bench.table(_EVERY_FEATURE, count).blocks(), 1).cpu().numpy()


def _scorer(bench: Bench) -> Work:
    pairs, count = bench.space.patterns[ADJACENT], len(bench.phrases)
    sample = pairs.where(np.arange(len(pairs.keys)) % round(20 / min(bench.scale, 20)) == 0)
    space = replace(bench.space, patterns={ADJACENT: sample})
    return lambda: bench.table(["supervised"], count, space).blocks()[0].std().item()


def _cross_validation(classifier: str, bench: Bench) -> Work:
    table = bench.table(_PAPER_FEATURES, min(2400, len(bench.phrases)))
    folds = np.arange(len(table.labels)) % min(10, len(table.labels) // 200)
    return lambda: _log_loss(Splits(table, folds, {"name": classifier}).held_out()[0], table.labels)


def _large_svm(bench: Bench) -> Work:
    table = bench.table(_PAPER_FEATURES, len(bench.phrases))
    rows = np.arange(len(table.labels))
    trial = Trial(rows[rows % 10 > 0], rows[::10], [3])
    return lambda: Svm().run_trials(*table.examples(), [trial])[0].cpu().numpy()


def _log_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return float(np.logaddexp(0, (1 - 2 * labels) * logits).mean())


def _mixed_phrases(bench: Bench, count: int) -> list[Phrase]:
    texts = [text for n in (3, 4, 5, 7) for text in make_phrases(bench.size(count // 4, 60), n)]
    answers = (bench.reference or bench).model.bracket(texts)
    return [Phrase.of_tree(a.words, a.structure) for a in answers if a.structure]


def _recursive(bench: Bench) -> Work:
    phrases, _ = _mixed_phrases(bench, 6000), bench.space.fingerprint

    def train() -> float:
        with tempfile.TemporaryDirectory() as cache:
            trainer = RecursiveTrainer(bench.space, training={"epochs": 2}, cache_dir=cache)
            _, cost = trainer.train(trainer.split(phrases, has_test=False))
        return cost["curves"]["recursive"][-1]["training"]

    return train


def _encoder_trainer(bench: Bench, phrases: Sequence[Phrase]) -> RecursiveTrainer:
    words = (word for phrase in phrases for word in phrase.words)
    width = 12 * bench.size(64, 2) if bench.scale < 1 else 768
    encoder = {"models": [str(make_encoder(Path(bench.scratch.name), words, width))]}
    training = {"epochs": 1, "batch_size": 256}
    return RecursiveTrainer(bench.space, encoder=encoder, training=training)


def _encoder_training(bench: Bench) -> Work:
    phrases = _mixed_phrases(bench, 4000)
    trainer = _encoder_trainer(bench, phrases)
    split = trainer.split(phrases, has_test=False)
    network = trainer.new_network(split)

    def train() -> float:
        own = copy.deepcopy(network)
        return trainer.fit(own, split)["curves"]["recursive"][-1]["training"]

    return train


def _distillation(bench: Bench) -> Work:
    phrases = _mixed_phrases(bench, 8000)
    teaching = _encoder_trainer(bench, phrases)
    split, words = teaching.split(phrases[::40], has_test=False), [p.words for p in phrases]
    teacher = replace(bench.model.model, network=teaching.new_network(split).finish_training())
    trainer = RecursiveTrainer(bench.space, training={"epochs": 1, "batch_size": 2048})

    def distil() -> float:
        student, lesson = trainer.new_network(split), (words, None, label([teacher], words))
        taught = taught_examples([lesson], Reader(bench.space, student.spelling), 0, 0)
        return trainer.fit(student, split, taught=[taught])["curves"]["recursive"][-1]["training"]

    return distil


def _bracketing(bench: Bench) -> Work:
    texts = [text for n in (3, 4, 5, 6, 9) for text in make_phrases(bench.size(10_000), n)]
    model = bench.model
    return lambda: np.array([answer.probability or 0 for answer in model.bracket(texts)])


def _heads(bench: Bench) -> Work:
    finder = HeadFinder.load(device=bench.device)
    firsts, seconds = zip(
        *(text.split() for text in make_phrases(bench.size(20_000), 2)), strict=True
    )
    return lambda: finder.score_pairs(firsts, seconds)


def _kinds(bench: Bench) -> Work:
    scorer, texts = KindScorer.load(device=bench.device), make_phrases(bench.size(1000), 2)
    return lambda: scorer.score(texts)


WORKLOADS = {
    "weighting": Workload(_weighting, "row sums", 1e-4),
    "svd": Workload(_svd, "singular values", 1e-3),
    "nmf": Workload(_nmf, "relative error", 0.005),
    "wadd": Workload(partial(_composition, "wadd"), "held-out cosine", 1e-3),
    "fulladd": Workload(partial(_composition, "fulladd"), "held-out cosine", 1e-3),
    "lexfunc": Workload(partial(_composition, "lexfunc"), "held-out cosine", 1e-3),
    # A GPU draws other random numbers, so training agrees only roughly.
    "transweight": Workload(partial(_composition, "transweight"), "held-out cosine", 0.05),
    "scorer": Workload(_scorer, "spread of the scores", 0.15),
    "features": Workload(_features, "values", 1e-3),
    "svm": Workload(partial(_cross_validation, "svm"), "held-out log loss", 0.005),
    "large_svm": Workload(_large_svm, "log odds", 0.02),
    "mlp": Workload(partial(_cross_validation, "mlp"), "held-out log loss", 0.03),
    "recursive": Workload(_recursive, "training loss", 0.15),
    "encoder_training": Workload(_encoder_training, "training loss", 0.15),
    "distillation": Workload(_distillation, "training loss", 0.15),
    "bracketing": Workload(_bracketing, "probabilities", 0.005),
    "heads": Workload(_heads, "scores", 1e-3),
    "kinds": Workload(_kinds, "probabilities", 0.005),
}
