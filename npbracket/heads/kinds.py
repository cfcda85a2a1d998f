"""A learnt answer to Olney's question: is a two-word noun a kind of its first word, or its last?

The scorer is Gaussian process regression. A phrase resembles those with the same last word and a
similar first word, so *walnut oil* follows *olive oil* rather than *snake oil*. The score that each
training phrase would get if it were left out has a closed form, so one fit also tests itself.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from npbracket import assets
from npbracket.common.artifacts import (
    TIGHTLY,
    pack_strings,
    read_artifact,
    replacing,
    unpack_strings,
    write_artifact,
)
from npbracket.common.progress import progress
from npbracket.common.tensors import CPU, chunks, resolve_device
from npbracket.datasets.kinds import KINDS, KindPhrase
from npbracket.errors import NpbracketError
from npbracket.heads.kind_kernel import NOISE, PhraseKernel, describe_pairs, measure_pairs
from npbracket.space.space import Space

log = logging.getLogger(__name__)

KIND = "kinds"
SIDES = ("first", "last")
_MOST_PHRASES = 40_000  # the fit holds a square matrix of them, of 6.4 GB
_BLOCK = 1024

Phrases = Sequence[str | Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False)
class KindScorer:
    """Gives the probability that a two-word noun is a kind of its first word, and of its last.

    >>> KindScorer.load().score(["olive oil", "hot dog"]) > 0.5
    array([[False,  True],
           [False, False]])
    """

    space: Space
    phrases: list[str]
    """The phrases that it learnt from."""
    coefficients: Tensor
    """(phrases, 2): how far each of them pulls the scores of the phrases that resemble it."""
    left_out: np.ndarray
    """(phrases, 2): the score that each of them gets from all the others."""
    calibration: np.ndarray
    """(2, 2): the slopes and then the intercepts that turn scores into log odds."""
    scales: np.ndarray
    """The scale of each of `measure_pairs`'s columns."""

    def __repr__(self) -> str:
        return f"KindScorer({len(self.phrases):,} phrases)"

    @classmethod
    def train(cls, phrases: Sequence[KindPhrase], space: Space) -> "KindScorer":
        """Fit a scorer to labelled phrases. Time grows with the cube of their number."""
        kinds = {phrase.words: KINDS[phrase.kind_of] for phrase in phrases}
        pairs, labels = list(kinds), np.array([*kinds.values()], float).reshape(-1, 2)
        if not 2 <= len(pairs) <= _MOST_PHRASES:
            raise NpbracketError(
                f"There are {len(pairs):,} distinct phrases. Give 2 to {_MOST_PHRASES:,}."
            )
        scales = measure_pairs(space, pairs).std(0)
        kernel = describe_pairs(space, pairs, scales)
        targets = torch.as_tensor(labels - labels.mean(0), device=space.device).float()
        coefficients, precisions = _solve(kernel, targets)
        left_out = (targets - coefficients / precisions[:, None]).cpu().numpy()
        calibration = np.transpose([*map(_calibrate, left_out.T, labels.T)])
        return cls(space, [*map(" ".join, pairs)], coefficients, left_out, calibration, scales)

    def score(self, phrases: Phrases, held_out: bool = False) -> np.ndarray:
        """Give (phrases, 2) probabilities: of being a kind of the first word, and of the last.

        A phrase is a string or its two words. With `held_out`, a phrase that the scorer learnt
        from is scored as if it had been left out of training.
        """
        pairs = _pairs(phrases)
        rows = np.array([self._rows.get(" ".join(pair), -1) for pair in pairs], int)
        scores = self.left_out[rows].astype(np.float32)
        fresh = np.flatnonzero((rows < 0) | (not held_out))
        if len(fresh):
            kernel = describe_pairs(self.space, [pairs[n] for n in fresh], self.scales)
            parts = chunks(len(fresh), len(self.phrases), self.space.device)
            for part in progress(parts, "Scoring kinds"):
                values = kernel.between(part, self._kernel) @ self.coefficients
                scores[fresh[part]] = values.cpu().numpy()
        slopes, intercepts = self.calibration
        return expit(scores * slopes + intercepts)

    def has_learnt(self, phrases: Phrases) -> np.ndarray:
        """Tell which of the phrases were among those that the scorer was trained on."""
        return np.array([" ".join(pair) in self._rows for pair in _pairs(phrases)], bool)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {phrase: row for row, phrase in enumerate(self.phrases)}

    @cached_property
    def _kernel(self) -> PhraseKernel:
        return describe_pairs(self.space, _pairs(self.phrases), self.scales)

    def save(self, path: Path | str, with_space: bool = True) -> None:
        """Save as a folder. A scorer saved without its space opens on the bundled space."""
        arrays = {
            "phrases": pack_strings(self.phrases),
            "coefficients": self.coefficients.half().cpu().numpy(),
            "left_out": self.left_out.astype(np.float16),
            "calibration": self.calibration,
            "scales": self.scales,
        }
        with replacing(Path(path).expanduser(), KIND) as folder:
            write_artifact(folder, KIND, {"own_space": with_space}, arrays, compress=TIGHTLY)
            if with_space:
                self.space.write(folder / "space")

    @classmethod
    def load(cls, path: Path | str | None = None, device: torch.device | str = CPU) -> "KindScorer":
        """Open a saved scorer, or by default the bundled one, which learnt from WordNet."""
        folder, device = Path(path or assets.KIND_SCORER).expanduser(), resolve_device(device)
        with read_artifact(folder, KIND) as (settings, arrays):
            space = Space.load(folder / "space" if settings["own_space"] else None, device)
            phrases = unpack_strings(arrays["phrases"])
            shape = len(phrases), len(SIDES)
            return cls(
                space,
                phrases,
                torch.tensor(arrays["coefficients"].reshape(shape), device=device).float(),
                arrays["left_out"].reshape(shape),
                arrays["calibration"].reshape(2, len(SIDES)),
                arrays["scales"].reshape(measure_pairs(space, _pairs(phrases[:1])).shape[1]),
            )


def _pairs(phrases: Phrases) -> list[tuple[str, ...]]:
    texts = [phrases] if isinstance(phrases, str) else phrases
    pairs = [tuple((t if isinstance(t, str) else " ".join(t)).lower().split()) for t in texts]
    for pair in pairs:
        if len(pair) != 2:
            raise NpbracketError(
                f"Kinds are scored for two words, and {' '.join(pair)!r} has {len(pair)}."
            )
    return pairs


def _solve(kernel: PhraseKernel, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return K⁻¹ `targets` and the diagonal of K⁻¹, where K is the kernel matrix plus noise."""
    count = len(targets)
    matrix = targets.new_empty(count, count)
    for part in progress(chunks(count, 4 * count, targets.device), "Comparing phrases"):
        matrix[part] = kernel.between(part, kernel)
    matrix.diagonal().add_(NOISE)
    log.info("Fitting the scorer to %s phrases.", f"{count:,}")
    # LAPACK works in place on columns, and the matrix is symmetric.
    factor = torch.linalg.cholesky(matrix.mT, out=matrix.mT)
    coefficients = torch.linalg.solve_triangular(factor, targets, upper=False)
    coefficients = torch.linalg.solve_triangular(factor.mT, coefficients, upper=True)
    precisions = []
    for start in progress(range(0, count, _BLOCK), "Leaving each phrase out"):
        # These columns of the factor's inverse are zero above row `start`.
        columns = torch.eye(count - start, min(_BLOCK, count - start), device=targets.device)
        inverse = torch.linalg.solve_triangular(factor[start:, start:], columns, upper=False)
        precisions.append(inverse.square().sum(0))
    return coefficients, torch.cat(precisions)


def _calibrate(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Fit log odds to scores. One made-up case of each label serves where all labels agree."""
    from sklearn.linear_model import LogisticRegression  # slow, and only training needs it

    model = LogisticRegression(C=10).fit(np.append(scores, [0, 0])[:, None], [*labels, 0, 1])
    return float(model.coef_[0, 0]), float(model.intercept_[0])
