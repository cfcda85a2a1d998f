"""An RBF support vector machine, a multilayer perceptron and users' classifiers, by name."""

import copy
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.bracketing.classifiers import svm_fitting
from npbracket.bracketing.classifiers.mlp_fitting import train_perceptrons
from npbracket.bracketing.classifiers.svm_fitting import Machines
from npbracket.bracketing.classifiers.trials import Trial, fit_scaling, scaled, take_rows
from npbracket.common.options import check_options
from npbracket.common.progress import progress
from npbracket.common.registry import Registry
from npbracket.common.tensors import seeded
from npbracket.errors import NpbracketError

_KERNEL_BYTES = 1 << 30  # for the folds whose fits run at one time
_WIDEST_CHEAP_INPUT = 64


class Classifier(nn.Module):
    """Gives the log odds of the left reading. Features come as blocks of (rows, columns).

    A subclass passes its name, strengths and options to this constructor, and implements `_fit`
    and `_logits` on scaled features. Its buffers and parameters are saved with a model.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, strengths: Sequence[float], **options: Any) -> None:
        super().__init__()
        self.strengths = [float(strength) for strength in np.atleast_1d(strengths)]
        if not self.strengths or not all(0 < value < np.inf for value in self.strengths):
            raise NpbracketError("classifier.strengths must list numbers above zero.")
        self.spec = {"name": name, "strengths": self.strengths, **options}
        for buffer in ("mean", "scale"):
            self.register_buffer(buffer, torch.zeros(0))

    @property
    def middle_strength(self) -> float:
        """The strength to use where no labels can be spared to choose one."""
        return sorted(self.strengths)[len(self.strengths) // 2]

    def fit(
        self, blocks: Sequence[Tensor], labels: Tensor, strength: float, seed: int = 0
    ) -> "Classifier":
        """Learn from `labels`, the probabilities of left, at one `strength`, and return self."""
        self.to(labels.device).train()
        self.mean, self.scale = fit_scaling(blocks)
        with seeded(seed, labels.device), torch.enable_grad():
            self._fit(scaled(blocks, self.mean, self.scale), labels, strength)
        return self.eval()

    @torch.no_grad()
    def forward(self, blocks: Sequence[Tensor]) -> Tensor:
        return self._logits(scaled(blocks, self.mean, self.scale))

    def run_trials(
        self,
        blocks: Sequence[Tensor],
        labels: Tensor,
        trials: Sequence[Trial],
        seed: int = 0,
        calibrated: bool = True,
    ) -> list[Tensor]:
        """Return each trial's log odds as (strengths, test rows), and leave self unfitted.

        Unless `calibrated`, the log odds may be off by a positive factor, where that saves time.
        """
        results = []
        for trial in progress(trials, "Cross-validating"):
            *known, truth = take_rows([*blocks, labels], trial.training)
            fits = (copy.deepcopy(self).fit(known, truth, value, seed) for value in trial.strengths)
            results.append(torch.stack([fitted(take_rows(blocks, trial.test)) for fitted in fits]))
        return results

    def prefers_one_batch(self, blocks: Sequence[Tensor]) -> bool:
        """Say whether fitting every fold at every strength is faster than choosing one first."""
        return False

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        raise NotImplementedError

    def _logits(self, features: Tensor) -> Tensor:
        raise NotImplementedError


class Svm(Classifier):
    """An SVM with an RBF kernel and `strengths` as C, whose margins are scaled into log odds."""

    supports: Tensor
    weights: Tensor
    intercept: Tensor
    gamma: Tensor

    def __init__(self, strengths: Sequence[float] = (0.1, 0.3, 1, 3, 10, 30, 100)) -> None:
        super().__init__("svm", strengths)
        for buffer in ("supports", "weights", "intercept", "gamma"):
            self.register_buffer(buffer, torch.zeros(0))

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        svm_fitting.announce(len(labels))
        with _all_cores() as threads:
            fitted = svm_fitting.start_fitting(features, labels, [strength], threads)()
        self.supports, self.weights = fitted.supports, fitted.weights[:, 0].contiguous()
        self.intercept, self.gamma = fitted.intercepts, fitted.gamma

    def _logits(self, features: Tensor) -> Tensor:
        return Machines(self.supports, self.weights, self.intercept, self.gamma)(features)

    def run_trials(
        self,
        blocks: Sequence[Tensor],
        labels: Tensor,
        trials: Sequence[Trial],
        seed: int = 0,
        calibrated: bool = True,
    ) -> list[Tensor]:
        most_rows = max(len(trial.training) for trial in trials)
        svm_fitting.announce(most_rows)
        # A fold holds its kernel in doubles, and three parts of it for calibration.
        at_once = min(torch.get_num_threads(), max(1, _KERNEL_BYTES // (19 * most_rows**2)))
        running: deque[Callable[[], Tensor]] = deque()

        def start(trial: Trial, threads: Executor) -> Callable[[], Tensor]:
            *known, truth = take_rows([*blocks, labels], trial.training)
            scaling = fit_scaling(known)
            features = scaled(known, *scaling)
            del known
            finish = svm_fitting.start_fitting(
                features, truth, trial.strengths, threads, calibrated
            )
            return lambda: finish()(scaled(take_rows(blocks, trial.test), *scaling)).T

        results = []
        with _all_cores() as threads:
            for trial in progress(trials, "Cross-validating"):
                running.append(start(trial, threads))
                if len(running) == at_once:
                    results.append(running.popleft()())
            return results + [finish() for finish in running]


@contextmanager
def _all_cores() -> Iterator[Executor]:
    """Yield as many threads as torch may use. Work that has not begun is dropped on Ctrl-C."""
    threads = ThreadPoolExecutor(torch.get_num_threads())
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


class Mlp(Classifier):
    """A perceptron with one hidden layer, trained by AdamW with `strengths` as weight decay."""

    def __init__(
        self,
        strengths: Sequence[float] = (0.1, 0.3, 1),
        hidden: int = 128,
        dropout: float = 0.2,
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float = 0.005,
    ) -> None:
        if min(hidden, epochs, batch_size) < 1 or not 0 <= dropout < 1 or learning_rate <= 0:
            raise NpbracketError("The classifier's sizes must be above 0, and its dropout below 1.")
        training = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
        super().__init__("mlp", strengths, hidden=hidden, dropout=dropout, **training)
        # The layers are sized when fitted or loaded. Saved models name them by their places.
        self.layers = nn.Sequential(nn.Linear(1, 1), nn.GELU(), nn.Identity(), nn.Linear(1, 1))

    def _fit(self, features: Tensor, labels: Tensor, strength: float) -> None:
        model = train_perceptrons(features, labels, [np.arange(len(labels))], [strength], self.spec)
        for layer, weights, biases in [
            (self.layers[0], model.hidden_weights, model.hidden_biases),
            (self.layers[-1], model.output_weights, model.output_biases),
        ]:
            layer.weight = nn.Parameter(weights[0].T.contiguous())
            layer.bias = nn.Parameter(biases[0, 0])

    def _logits(self, features: Tensor) -> Tensor:
        return self.layers(features)[:, 0]

    def run_trials(
        self,
        blocks: Sequence[Tensor],
        labels: Tensor,
        trials: Sequence[Trial],
        seed: int = 0,
        calibrated: bool = True,
    ) -> list[Tensor]:
        scalings = [fit_scaling(take_rows(blocks, trial.training)) for trial in trials]
        owners = [n for n, trial in enumerate(trials) for _ in trial.strengths]
        means, scales = (torch.stack([scalings[n][k] for n in owners])[:, None] for k in (0, 1))
        with seeded(seed, labels.device), torch.enable_grad():
            model = train_perceptrons(
                torch.cat(list(blocks), 1),
                labels,
                [trials[n].training for n in owners],
                [strength for trial in trials for strength in trial.strengths],
                self.spec,
                (means, scales),
            )
        results = []
        for n, (trial, scaling) in enumerate(zip(trials, scalings, strict=True)):
            first, count = owners.index(n), len(trial.strengths)
            test = scaled(take_rows(blocks, trial.test), *scaling).expand(count, -1, -1)
            results.append(model[first : first + count](test)[:, :, 0])
        return results

    def prefers_one_batch(self, blocks: Sequence[Tensor]) -> bool:
        # Only on a CPU with wide features do the extra models cost more than a second run's steps.
        width = sum(block.shape[1] for block in blocks)
        return blocks[0].device.type != "cpu" or width <= _WIDEST_CHEAP_INPUT


CLASSIFIERS: Registry[Classifier] = Registry(
    "classifier", "npbracket.classifiers", svm=Svm, mlp=Mlp
)
register_classifier = CLASSIFIERS.register


def make_classifier(spec: Mapping[str, Any]) -> Classifier:
    """Make an unfitted classifier from a mapping of its `name` and its options."""
    options = dict(spec)
    classifier = CLASSIFIERS.find(name := options.pop("name"))
    check_options(name, classifier, options)
    try:
        return classifier(**options).eval()
    except (TypeError, ValueError) as error:
        raise NpbracketError(f"Check the options of the {name} classifier: {error}.") from None
