"""scikit-learn estimators whose samples are three-word phrases, given as strings."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.features.triples import Triples
from npbracket.bracketing.model import Refusal
from npbracket.bracketing.paper import tokens
from npbracket.bracketing.paper.trainer import Trainer
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import BRACKETING_NAMES, NAMED_TREES
from npbracket.language.typography import without_outer_marks

_SIDES = {"left": "left", "right": "right", "0": "left", "1": "right"}
_PHRASES_AT_ONCE = 2048


class SampleError(NpbracketError, ValueError):
    """A sample or label cannot be used. It is a ValueError too, as scikit-learn expects."""


@dataclass(eq=False, repr=False)  # scikit-learn reads the parameters from the generated __init__
class _OnPhrases(BaseEstimator):
    features: Sequence[str] = ("pmi", "plausibility")
    _: KW_ONLY
    composition: Any = "wadd"
    space: Any = None
    training: Any = None
    encoder: Any = None
    corpus: Any = None
    seed: int = 0
    device: str | None = None
    cache_dir: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class PhraseFeatures(TransformerMixin, _OnPhrases):
    """Turns three-word phrases into the named, unscaled features that a bracketer learns from.

    The parameters are those of `Bracketer.train`. Fitting reads neither phrases nor labels: it
    fits the composition model to the space, which is the bundled one by default.

    >>> features = PhraseFeatures(features=["pmi", "pos"])
    >>> features.fit_transform(["live fish transporter"]).shape
    (1, 3)
    >>> features.get_feature_names_out().tolist()
    ['pmi_ab', 'pmi_bc', 'pos_a_is_adjective']
    """

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Fit the composition model and prepare the feature sets. `X` and `y` are ignored."""
        trainer = Trainer(**self.get_params(deep=False))
        self.composition_, self.feature_sets_ = trainer.composition, trainer.feature_sets
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Return a row of features for each phrase."""
        check_is_fitted(self)
        phrases = _three_words(X)
        starts = range(0, len(phrases), _PHRASES_AT_ONCE)
        batches = (self._features(phrases[n : n + _PHRASES_AT_ONCE]) for n in starts)
        return np.vstack([np.hstack([*batch.values()]) for batch in batches])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each column's name, such as `basic_bc_density` for the phrase a b c."""
        check_is_fitted(self)
        names = [
            f"{name}_{column}"
            for name, values in self._features([("green", "tea", "cup")]).items()
            for column in self.feature_sets_[name].column_names(values.shape[1])
        ]
        return np.array(names, object)

    @torch.no_grad()
    def _features(self, phrases: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
        triples = Triples(self.composition_.space, self.composition_.composer, phrases)
        return {
            name: torch.cat(feature_set(triples), 1).cpu().numpy()
            for name, feature_set in self.feature_sets_.items()
        }


@dataclass(eq=False, repr=False)
class BracketingClassifier(ClassifierMixin, _OnPhrases):
    """Classifies three-word phrases as "left", for (a b) c, or "right", for a (b c).

    The parameters are those of `Bracketer.train`. After fitting, `bracketer_` is the `Bracketer`
    that gives the answers, which can be saved, and `classes_` is `["left", "right"]`.

    >>> texts = ["blood pressure medicine", "real estate agent", "big red car", "local tax office"]
    >>> model = BracketingClassifier(features=["pmi"]).fit(texts, ["left"] * 2 + ["right"] * 2)
    >>> model.predict_proba(["live fish transporter"]).shape
    (1, 2)
    """

    classifier: Any = field(default="svm", kw_only=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Iterable[str], y: Iterable[str]) -> Self:
        """Learn from phrases and their labels, which are "left" and "right" in any letter case.

        They may also be 0 for left and 1 for right, as scikit-learn's own tools pass them on.
        """
        phrases, labels = _three_words(X), _column(y, "y")
        if len(phrases) != len(labels):
            raise SampleError(f"There are {len(phrases)} phrases but {len(labels)} labels.")
        classes = sorted(set(labels), key=lambda label: str(label).lower())
        sides = [_SIDES.get(str(label).lower(), "") for label in classes]
        if sides != ["left", "right"]:
            raise SampleError(
                f"The labels must be 'left' and 'right', or 0 and 1. These are {classes[:5]}."
            )
        trees = [NAMED_TREES[sides[classes.index(label)]] for label in labels]
        labelled = map(Phrase.of_tree, phrases, trees)
        self.bracketer_ = Bracketer.train(labelled, **self.get_params(deep=False))
        self.classes_ = np.array(classes)
        self.class_prior_ = np.array([labels.count(label) for label in classes]) / len(labels)
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Return the probabilities of left and of right, with a row for each phrase.

        A phrase that the bracketer refuses gets the shares of the two labels, and a warning.
        """
        check_is_fitted(self)
        answers = self.bracketer_.bracket(" ".join(words) for words in _three_words(X))
        probabilities = np.tile(self.class_prior_, (len(answers), 1))
        refused = []
        for row, answer in zip(probabilities, answers, strict=True):
            side = BRACKETING_NAMES.get(answer.whole_structure() or ())
            if side is None or answer.probability is None:
                refused.append(answer.phrase)
            else:
                chance = answer.probability
                row[:] = (chance, 1 - chance) if side == "left" else (1 - chance, chance)
        if refused:
            problem = f"{len(refused)} phrases, such as {refused[0]!r}, are neither left nor right"
            warnings.warn(f"{problem} to the bracketer. They get the labels' shares.", stacklevel=2)
        return probabilities

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """Return the likelier label of each phrase."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(1)]


def _column(values: Any, name: str) -> list[Any]:
    """Return the items of a list, an array, a Series or a table of one column."""
    if values is None or isinstance(values, str):
        raise SampleError(f"{name} should be a 1d array or a list, and not {values!r}.")
    array = np.asarray(values if hasattr(values, "shape") else list(values), object)
    if not len(array) or array.shape[1:] not in [(), (1,)]:
        raise SampleError(f"{name} must be one column of strings. Its shape is {array.shape}.")
    return array.ravel().tolist()


def _three_words(X: Any) -> list[tuple[str, ...]]:
    phrases = []
    for number, text in enumerate(_column(X, "X")):
        words = without_outer_marks(text).split() if isinstance(text, str) else []
        if len(words) > 3:
            with suppress(Refusal):
                words = list(tokens.split(text).words)  # which leaves out any determiners
        if len(words) != 3:
            raise SampleError(
                f"Sample {number} is {text!r}, which is not three words. For phrases of other "
                "lengths, use Bracketer."
            )
        phrases.append(tuple(words))
    return phrases
