"""The one place where a bracketer is trained. Commands, estimators and scripts all come here."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.features import expand_names
from npbracket.bracketing.features.base import FeatureSet, Resources
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.paper.coordination import COORDINATED, fit_coordinator, scopes
from npbracket.bracketing.paper.model import PaperModel
from npbracket.bracketing.paper.strength import Splits
from npbracket.bracketing.paper.training import DecisionTable, check_counted, prepare_features
from npbracket.common.cache import Cache
from npbracket.common.encoder import EncoderSettings, encoder_config
from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.common.options import make_settings, make_spec
from npbracket.common.tensors import resolve_device
from npbracket.composition.base import Composition
from npbracket.composition.composer import Spec
from npbracket.composition.fitted import FittedComposition, composition_spec
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.folds import FoldSettings, assign_folds, branches_right, sample_labels
from npbracket.datasets.phrases import read_phrases
from npbracket.errors import NpbracketError, check_choice
from npbracket.heads.settings import HeadSettings
from npbracket.language.phrase import Phrase
from npbracket.language.tree import is_binary
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Phrases = Iterable[Phrase] | Path | str
"""Labelled phrases, or the file or folder that holds them."""
Keys = Mapping[str, Any] | None

_FEWEST_FOLDS = 3


class PaperOptions(TypedDict, total=False):
    """The settings of `Bracketer.train` and `cross_validate`."""

    composition: str | Spec | Composition | FittedComposition
    features: Iterable[str] | str
    classifier: str | Mapping[str, Any]
    training: TrainingSettings | Keys
    folds: FoldSettings | Keys
    encoder: EncoderSettings | Keys
    heads: HeadSettings | Keys
    tags: str
    limit: int | None
    coordination: Phrases
    corpus: Corpus | Path | str | None
    seed: int
    device: str | None
    cache_dir: Path | str | None


class Trainer:
    """Holds all that training needs except the labels, and makes each costly part on first use.

    `Bracketer.train` describes the settings, which are checked at once. `space` may also be a
    function that returns one, and `validate` has the composition model scored on validation
    phrases, for a search.
    """

    def __init__(
        self,
        space: Space | Path | str | Callable[[], Space] | None = None,
        *,
        composition: str | Spec | Composition | FittedComposition = "wadd",
        features: Iterable[str] | str = ("pmi", "plausibility"),
        classifier: str | Mapping[str, Any] = "svm",
        training: TrainingSettings | Keys = None,
        folds: FoldSettings | Keys = None,
        encoder: EncoderSettings | Keys = None,
        heads: HeadSettings | Keys = None,
        tags: str = "tagger",
        limit: int | None = None,
        coordination: Phrases = (),
        corpus: Corpus | Path | str | None = None,
        seed: int = 0,
        device: str | None = None,
        cache_dir: Path | str | None = None,
        validate: bool = False,
    ) -> None:
        if isinstance(composition, FittedComposition):
            if space not in (None, composition.space) or training:
                raise NpbracketError("A fitted composition brings its own space and training.")
            space, training = composition.space, composition.training
            self.composition = composition
        else:
            self._spec = composition_spec(composition, {})
        if device and isinstance(space, Space) and resolve_device(device).type != space.device.type:
            raise NpbracketError(f"The space is on {space.device}. Load it on {device}.")
        self._space, self._device, self._validate = space, device or "cpu", validate
        self.features = [features] if isinstance(features, str) else list(features)
        self.classifier = make_spec("classifier", classifier)
        self.training = make_settings("training", TrainingSettings, training)
        self.folds = make_settings("folds", FoldSettings, folds)
        self._encoder = make_settings("encoder", EncoderSettings, encoder)
        self._heads = make_settings("heads", HeadSettings, heads)
        self.tags, self.limit, self.seed, self.cache = tags, limit, seed, Cache(cache_dir)
        self._corpus = corpus
        if isinstance(coordination, Path | str):
            coordination = read_coordinations(Path(coordination).expanduser())
        self.coordinations = list(coordination)
        self._check()

    def _check(self) -> None:
        check_choice("tags", self.tags, ("dataset", "tagger"))
        make_classifier(self.classifier)
        if "encoder" in expand_names(self.features):
            for source in self._encoder.models or ():
                encoder_config(source, self._encoder.revision)
        if self.limit is not None and self.limit < 2:
            raise NpbracketError("The limit on labels must be at least 2, or null for all of them.")
        if self.coordinations:
            scopes(self.coordinations)

    @cached_property
    def space(self) -> Space:
        """The space, which is the bundled one unless another was given."""
        given = self._space
        if isinstance(given, Space):
            space = given
        elif callable(given):
            space = given()
        else:
            space = Space.load(given, self._device) if given else _bundled_space(self._device)
        check_counted(space, {COORDINATED} if self.coordinations else set())
        return space

    @cached_property
    def composition(self) -> FittedComposition:
        """The composition model, fitted to the space's observed phrases."""
        space, training = self.space, self.training
        fitted = fit_composer(space, self._spec, training, self.cache, self.seed, self._validate)
        return FittedComposition(space, *fitted, training)

    @cached_property
    def resources(self) -> Resources:
        """All that the feature sets may learn from."""
        corpus = self._corpus
        if isinstance(corpus, Path | str):
            corpus = Corpus(CorpusSettings(str(corpus)), self.cache)
        settings = self._encoder, self._heads, self.training
        composer = self.composition.composer
        return Resources(self.space, composer, self.cache, self.seed, corpus, *settings)

    @cached_property
    def feature_sets(self) -> dict[str, FeatureSet]:
        """The feature sets, ready for use."""
        return prepare_features(self.features, self.resources)

    def read(self, phrases: Phrases) -> list[Phrase]:
        """Return the phrases that a bracketer can learn from, with the tags that it should see."""
        found = read_phrases(phrases) if isinstance(phrases, Path | str) else list(phrases)
        if not all(isinstance(phrase, Phrase) for phrase in found):
            raise NpbracketError(
                "Give a file of labelled phrases, or what read_phrases returns. For lists of "
                "strings and labels, use BracketingClassifier."
            )
        usable = usable_phrases(found)
        return usable if self.tags == "dataset" else [replace(p, tags=None) for p in usable]

    def labelled(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """Return which phrases may be learnt from: all of them, or a sample of `limit`."""
        if self.limit is not None and self.limit > len(phrases):
            log.warning("The limit is %d labels, but there are only %d.", self.limit, len(phrases))
        is_labelled = sample_labels(phrases, self.limit, self.seed)
        left, right = np.bincount(branches_right(phrases)[is_labelled], minlength=2)
        if not (left and right):
            raise NpbracketError(
                f"Training needs both bracketings, and there are {left} left and {right} right. "
                f"{'Raise the limit' if self.limit else 'Add phrases'}."
            )
        return is_labelled

    def table(self, phrases: Sequence[Phrase]) -> DecisionTable:
        """Return the features and labels of every decision in the phrases."""
        composer = self.composition.composer
        return DecisionTable.build(phrases, self.space, composer, self.feature_sets)

    def train(self, phrases: Phrases) -> PaperModel:
        """Return a bracketer that has learnt from the phrases."""
        phrases = self.read(phrases)
        is_labelled = self.labelled(phrases)
        return self.fit(self.table(phrases), is_labelled)

    def fit(
        self, table: DecisionTable, is_labelled: np.ndarray, strength: float | None = None
    ) -> PaperModel:
        """Return a bracketer fitted to the labelled rows, at a strength that is given or chosen."""
        strength = strength or self._choose_strength(table, is_labelled)
        learnt = [p.words for p, is_used in zip(table.phrases, is_labelled, strict=True) if is_used]
        log.info("Training the model on %d phrases, at strength %g.", len(learnt), strength)
        examples = table.examples(is_labelled)
        classifier = make_classifier(self.classifier).fit(*examples, strength, self.seed)
        space, composer, cases = self.space, self.composition.composer, self.coordinations
        return PaperModel(
            space,
            composer,
            self.feature_sets,
            classifier,
            fit_coordinator(space, composer, cases) if cases else None,
            learnt=LearntPhrases.of([*learnt, *(case.words for case in cases)]),
        )

    def _choose_strength(self, table: DecisionTable, is_labelled: np.ndarray) -> float:
        classifier = make_classifier(self.classifier)
        if len(classifier.strengths) == 1:
            return classifier.strengths[0]
        rarer_side = int(np.bincount(branches_right(table.phrases)).min())
        count = max(_FEWEST_FOLDS, min(self.folds.count, rarer_side))
        try:
            folds = assign_folds(table.phrases, replace(self.folds, count=count))
        except NpbracketError:
            log.warning("There are too few phrases to choose a strength. Using the middle one.")
            return classifier.middle_strength
        return Splits(table, folds, self.classifier, self.seed, is_labelled).strength()


def usable_phrases(
    phrases: Sequence[Phrase], fewest: int = 3, most: int = SHORT_PHRASE_WORDS
) -> list[Phrase]:
    """Return the phrases of `fewest` to `most` words that have a binary tree, and say how many."""
    kept = [p for p in phrases if fewest <= len(p.words) <= most and is_binary(p.tree)]
    if not kept:
        raise NpbracketError(
            f"The dataset has no phrase of {fewest} to {most} words with a binary tree. Check the "
            "file, dataset.min_words and dataset.max_words."
        )
    if len(kept) < len(phrases):
        log.warning(
            "Using the %d of %d phrases that have %d to %d words and a binary tree.",
            len(kept),
            len(phrases),
            fewest,
            most,
        )
    return kept


@lru_cache(maxsize=1)
def _bundled_space(device: str) -> Space:
    """Load the bundled space once, however many models a grid search fits."""
    return Space.load(None, device)
