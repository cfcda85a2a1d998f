"""One run's settings turned into the things that tasks need, each made when first asked for."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch

from npbracket import assets
from npbracket.app.config import Config
from npbracket.bracketing.chart import is_binary
from npbracket.bracketing.classifiers import CLASSIFIERS, make_classifier
from npbracket.bracketing.coordination import COORDINATED
from npbracket.bracketing.features import expand_names, patterns_needed
from npbracket.bracketing.features.base import Resources
from npbracket.bracketing.pretrained import encoder_config
from npbracket.bracketing.training import check_counted
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import check_fittable, fit_composer
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.downloads import download
from npbracket.datasets.labelled import read_phrases
from npbracket.datasets.phrase import LabelledPhrase
from npbracket.errors import NpbracketError
from npbracket.evaluation.coordination import scopes
from npbracket.evaluation.folds import assign_folds
from npbracket.evaluation.study import Study, fill_tags
from npbracket.options import check_options
from npbracket.space.building import SpaceSettings, build_space
from npbracket.space.exchange import import_vectors
from npbracket.space.space import Space
from npbracket.storage.cache import Cache
from npbracket.storage.reading import list_files

log = logging.getLogger(__name__)

C = TypeVar("C", bound=Config)


def existing(path: str) -> Path:
    list_files(expanded := Path(path).expanduser())
    return expanded


@dataclass
class Job(Generic[C]):
    config: C
    output: Path
    device: torch.device
    is_in_sweep: bool = False
    extra_patterns: tuple[str, ...] = ()

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.config.cache_dir)

    @cached_property
    def corpus(self) -> Corpus:
        if not self.config.corpus.path:
            raise NpbracketError(f"task={self.config.task.name} learns from text. Set corpus.path.")
        return Corpus(self.config.corpus, self.cache, self.config.workers)

    @cached_property
    def space(self) -> Space:
        vectors = self.config.vectors
        if vectors.phrases and not vectors.words:
            raise NpbracketError("vectors.phrases needs vectors.words from the same space.")
        if not vectors.words:
            return self._own_space()
        files = existing(vectors.words), existing(vectors.phrases) if vectors.phrases else None
        return import_vectors(self._own_space(), *files, vectors.format, vectors.encoding)

    @cached_property
    def composition(self) -> tuple[Composer, dict[str, Any]]:
        config = self.config
        # Bad options are refused before the space is built.
        check_fittable(Composer(config.composition, config.space.dimensions), config.training)
        return fit_composer(
            self.space, config.composition, config.training, self.cache, config.seed
        )

    @cached_property
    def dataset_path(self) -> Path:
        dataset = self.config.dataset
        if dataset.path:
            return existing(dataset.path)
        if dataset.download:
            return download(dataset.download, self.cache.root)
        if self.config.task.name not in ("bracketing", "compare"):
            raise NpbracketError(f"task={self.config.task.name} needs a file. Set dataset.path.")
        log.info("Using the starter phrases, which are model-labelled.")
        return assets.STARTER_PHRASES

    def coordinations(self, path: Path) -> list[LabelledPhrase]:
        """Ask before `space`, which must then have the counts that they need."""
        cases = read_coordinations(path, self.config.dataset.encoding)
        scopes(cases)
        self.extra_patterns += (COORDINATED,)
        return cases

    def phrases(self, max_words: int | None = None) -> list[LabelledPhrase]:
        dataset = self.config.dataset
        fewest, most = dataset.min_words, max_words or dataset.max_words
        found = read_phrases(self.dataset_path, dataset.encoding)
        kept = [p for p in found if fewest <= len(p.words) <= most and is_binary(p.tree)]
        if not kept:
            raise NpbracketError(
                f"{self.dataset_path} has no phrase of {fewest} to {most} words with a binary "
                "tree. Check dataset.min_words and dataset.max_words."
            )
        if len(kept) < len(found):
            log.warning(
                "Using the %d of %d phrases that have %d to %d words and a binary tree.",
                *(len(kept), len(found), fewest, most),
            )
        return [replace(p, tags=None) for p in kept] if dataset.tags == "tagger" else kept

    def study(self, phrases: list[LabelledPhrase]) -> Study:
        config = self.config
        # Whatever can be refused is refused before the space is built.
        assign_folds(phrases, config.folds)
        make_classifier(config.classifier)
        options = dict(config.classifier)
        check_options(name := options.pop("name"), CLASSIFIERS[name], options)
        if "encoder" in expand_names(config.features):
            for source in config.encoder.models:
                encoder_config(source)
        composer, _ = self.composition
        corpus = self.corpus if config.corpus.path else None
        resources = Resources(
            self.space, composer, self.cache, config.seed, corpus, config.encoder, config.heads
        )
        return Study(fill_tags(phrases, self.space), resources, config.classifier, config.folds)

    def _own_space(self) -> Space:
        options = asdict(self.config.space)
        saved, settings = options.pop("path"), SpaceSettings(**options)
        if saved and self.config.corpus.path:
            raise NpbracketError(
                "Set corpus.path to build a space or space.path to load one, not both."
            )
        if self.config.corpus.path:
            patterns = {*patterns_needed(self.config.features), *self.extra_patterns}
            return build_space(self.corpus, settings, self.device, patterns)
        if settings != SpaceSettings():
            raise NpbracketError(
                "The settings under space say how to build one. Set corpus.path too."
            )
        space = Space.load(saved, self.device)
        check_counted(space, set(self.extra_patterns))
        return space
