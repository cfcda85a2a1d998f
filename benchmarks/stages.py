"""Time each stage beside its peer, with the peak memory of the whole process tree.

python -m benchmarks.stages --corpus DIR [--dataset FILE] [--device cuda] [--only nmf fits]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks import peers
from benchmarks.counting import measure_counting, open_corpus
from benchmarks.measuring import (
    Cost,
    best_of_three,
    describe_machine,
    in_fresh_process,
    measure,
    measure_command,
)
from npbracket import assets
from npbracket.common.tensors import resolve_device
from npbracket.composition.base import Examples
from npbracket.composition.fitting import observed_examples, split_phrases
from npbracket.composition.lexical import LexicalFunction
from npbracket.composition.linear import FullAdd
from npbracket.composition.minibatch import TrainingSettings, fit_minibatch
from npbracket.composition.neural import TransWeight
from npbracket.corpus.workers import Workers
from npbracket.space import nmf
from npbracket.space.counted import count_rows, weighted_targets
from npbracket.space.settings import SpaceSettings
from npbracket.space.space import Space

_SPACE = SpaceSettings()
_TRAIN_SCRIPT = Path(__file__).parents[1] / "train.py"
_RIDGE, _MIN_PHRASES, _NEIGHBOURS, _DENSITY_PHRASES, _EPOCHS = 0.3, 3, 10, 10_000, 3


@dataclass(frozen=True)
class Setup:
    corpus: Path
    dataset: Path
    cache: Path
    device: torch.device

    def space_and_examples(self) -> tuple[Space, Examples]:
        space = Space.from_corpus(open_corpus(self.corpus, self.cache), _SPACE, self.device)
        return space, observed_examples(space, split_phrases(space).training)


@dataclass(frozen=True)
class Row:
    work: str
    cost: Cost
    peer: str = ""
    peer_cost: Cost | None = None

    def __str__(self) -> str:
        memory = f"{self.cost.megabytes:,.0f}"
        if self.cost.gpu_megabytes:
            memory += f" + {self.cost.gpu_megabytes:,.0f} on the GPU"
        beside = ["", "", ""]
        if peer := self.peer_cost:
            speed = peer.seconds / self.cost.seconds
            beside = [f"{peer.seconds:.3g}", f"{peer.megabytes:,.0f}", f"{speed:.1f}×"]
        cells = [self.work, f"{self.cost.seconds:.3g}", memory, self.peer, *beside]
        return f"| {' | '.join(cells)} |"


def time_counting(setup: Setup) -> list[Row]:
    """Counting and a whole cold training run, which have one peer."""
    cost, words, _ = in_fresh_process(measure_counting, setup.corpus, setup.cache, Workers())
    settings = {
        "corpus.path": setup.corpus,
        "dataset.path": setup.dataset,
        "device": setup.device,
        "cache_dir": setup.cache / "training",
        "hydra.run.dir": setup.cache / "run",
    }
    overrides = [f"{key}='{value}'" for key, value in settings.items()]
    training = measure_command([sys.executable, str(_TRAIN_SCRIPT), *overrides])
    peer, _ = measure(
        lambda: peers.count_cooccurrences(setup.corpus, _SPACE.words, _SPACE.contexts)
    )
    return [
        Row(f"Text to co-occurrence counts, {words:,} words", cost, "CountVectorizer, XᵀX", peer),
        Row("Cold train.py", training, "the same counting alone", peer),
    ]


def time_nmf(setup: Setup) -> list[Row]:
    rows = count_rows(open_corpus(setup.corpus, setup.cache), _SPACE)
    matrix, _ = weighted_targets(rows, _SPACE.weighting, setup.device)
    rank = min(_SPACE.dimensions, *matrix.shape)

    def factorise() -> tuple[Tensor, Tensor]:
        basis = nmf.fit_basis(matrix, rank, _SPACE.seed, _SPACE.iterations)
        return nmf.project(matrix @ basis.T, basis), basis

    cost, factors = measure(factorise, setup.device)
    # Dense, because scikit-learn then multiplies with BLAS on every core.
    dense = matrix.to_scipy().toarray()
    error = peers.relative_error(dense, *map(_array, factors))
    peer, (seconds, iterations, reached) = measure(
        lambda: peers.factorise_until(dense, rank, error)
    )
    return [
        Row(
            "NMF of {:,} × {:,} to error {:.4f}".format(*matrix.shape, error),
            cost,
            f"sklearn NMF ({reached:.4f} after {iterations} iterations)",
            replace(peer, seconds=seconds),
        )
    ]


def time_fits(setup: Setup) -> list[Row]:
    space, examples = setup.space_and_examples()
    modifiers, heads = _array(examples.left.head), _array(examples.right.vectors)
    pairs, observed = np.hstack([_array(examples.left.vectors), heads]), _array(examples.observed)
    lexfunc = LexicalFunction(space.dimensions, _RIDGE, min_phrases=_MIN_PHRASES).to(setup.device)
    fulladd = FullAdd(space.dimensions, _RIDGE).to(setup.device)

    def fit_lexfunc() -> None:
        lexfunc.prepare(examples, len(space.table))
        lexfunc.fit_exact(examples)

    lexfunc_cost, _ = best_of_three(fit_lexfunc, setup.device)
    fulladd_cost, _ = best_of_three(lambda: fulladd.fit_exact(examples), setup.device)
    at_once, weights = best_of_three(lambda: peers.solve_ridge(pairs, observed, _RIDGE))
    np.testing.assert_allclose(_array(fulladd.weights), weights, atol=1e-3)
    by_phrase, _ = measure(lambda: peers.fit_phrase_by_phrase(pairs, observed, _RIDGE))
    by_modifier, _ = measure(
        lambda: peers.fit_each_modifier(modifiers, heads, observed, _RIDGE, _MIN_PHRASES)
    )
    size = f"{len(examples):,} phrases"
    return [
        Row(f"Exact lexfunc, {size}", lexfunc_cost, "numpy, a solve per modifier", by_modifier),
        Row(f"Exact fulladd, {size}", fulladd_cost, "numpy, a sum over phrases", by_phrase),
        Row("The same fit", fulladd_cost, "numpy, one solve with no loop", at_once),
    ]


def time_density(setup: Setup) -> list[Row]:
    space, examples = setup.space_and_examples()
    phrases = examples.observed[:_DENSITY_PHRASES]
    cost, found = best_of_three(
        lambda: space.nearest(phrases, _NEIGHBOURS)[0].mean(1), setup.device
    )
    arrays = _array(phrases), _array(space.table[space.targets])
    peer, expected = best_of_three(lambda: peers.density_of_each(*arrays, _NEIGHBOURS))
    np.testing.assert_allclose(_array(found), expected, atol=1e-5)
    return [Row(f"Density of {len(phrases):,} phrases", cost, "numpy, a product per phrase", peer)]


def time_transweight(setup: Setup) -> list[Row]:
    space, examples = setup.space_and_examples()
    model = TransWeight(space.dimensions).to(setup.device)
    settings = TrainingSettings(epochs=_EPOCHS, patience=_EPOCHS)
    cost, curve = measure(
        lambda: fit_minibatch(model, examples, len(space.table), settings), setup.device
    )
    return [Row(f"transweight, {len(curve)} epochs of {len(examples):,} phrases", cost)]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


STAGES: dict[str, Callable[[Setup], list[Row]]] = {
    "counting": time_counting,
    "nmf": time_nmf,
    "fits": time_fits,
    "density": time_density,
    "transweight": time_transweight,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=Path, required=True, help="raw text")
    parser.add_argument("--dataset", type=Path, default=assets.STARTER_PHRASES, help="for train.py")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", nargs="+", choices=STAGES, default=STAGES)
    options = parser.parse_args()
    device = resolve_device(options.device)
    with tempfile.TemporaryDirectory() as cache:
        setup = Setup(options.corpus, options.dataset, Path(cache), device)
        rows = [
            row
            for name, stage in STAGES.items()
            if name in options.only
            for row in in_fresh_process(stage, setup)
        ]
    print(f"\n{describe_machine(device)}\n")
    print("| Work | Seconds | Peak MB | Peer | Its seconds | Its peak MB | Speed-up |")
    print("|---|---:|---:|---|---:|---:|---:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
