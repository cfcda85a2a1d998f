"""One run's settings turned into the things that tasks need, each made when first asked for."""

import logging
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch

from npbracket import assets
from npbracket.app.config import Config, EvaluateConfig, TrainConfig
from npbracket.app.origin import content_hash
from npbracket.app.overrides import default_options
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.features import expand_names, patterns_needed
from npbracket.bracketing.model import model_folder
from npbracket.bracketing.paper.coordination import COORDINATED
from npbracket.bracketing.paper.trainer import Trainer, usable_phrases
from npbracket.bracketing.paper.training import check_counted
from npbracket.bracketing.recursive.inputs import CUES
from npbracket.common.cache import Cache
from npbracket.common.limits import SHORT_PHRASE_WORDS
from npbracket.common.reading import list_files
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import check_fittable, unused_settings
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.downloads import download
from npbracket.datasets.phrases import read_phrases, read_sources
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.space.exchange import import_vectors, load_space
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_TASKS_WITH_STARTER_PHRASES = ("bracketing", "compare", "recursive", "recursive_encoder")
_CHOOSING_THE_FIT = (
    "composition",
    "composition.name",
    "composition.adjective",
    "composition.noun",
    "training.method",
    "training.loss",
)

C = TypeVar("C", bound=Config)


def existing(path: str) -> Path:
    """Return the path with `~` expanded, or raise an error if nothing is there."""
    list_files(expanded := Path(path).expanduser())
    return expanded


@dataclass
class Job(Generic[C]):
    """One run of a task. Its properties may be asked for in any order."""

    config: C
    output: Path
    device: torch.device
    is_in_sweep: bool = False
    extra_patterns: tuple[str, ...] = ()
    """The corpus patterns that the task needs counts of, beyond those of the features."""
    is_in_search: bool = False
    chosen: frozenset[str] = frozenset()
    """The keys and groups that the user set, if only to their defaults."""
    swept: frozenset[str] = frozenset()
    """The keys and groups that have other values in other jobs of the sweep."""
    data: dict[str, str] = field(default_factory=dict)
    """A hash of each input's content, by the name of its setting, for the run's origin."""

    def input(self, setting: str, path: str) -> Path:
        """Return the path that a setting gives, which must exist, and record what it holds."""
        found = existing(path)
        self.data[setting] = content_hash(found)
        return found

    def record_given_inputs(self) -> None:
        """Record the files that the settings name. The others are recorded as they are read."""
        settings = asdict(self.config)
        paths = {
            "space": self.config.space.path,
            "vectors": self.config.vectors.words,
            "vectors.phrases": self.config.vectors.phrases,
            "coordination": settings.get("coordination"),
            "predictions": settings.get("predictions"),
            **{key: model_folder(settings[key]) for key in ("model", "init") if settings.get(key)},
        }
        for setting, path in paths.items():
            if path and Path(path).expanduser().exists():  # the task explains a missing one
                self.input(setting, str(path))

    @cached_property
    def cache(self) -> Cache:
        """The cache of costly stages."""
        return Cache(self.config.cache_dir)

    @cached_property
    def corpus(self) -> Corpus:
        """The corpus, which must have been given."""
        if not self.config.corpus.path:
            raise NpbracketError(f"task={self.config.task} learns from text. Set corpus.path.")
        corpus = Corpus(self.config.corpus, self.cache, self.config.workers)
        self.data["corpus"] = corpus.key
        return corpus

    @cached_property
    def space(self) -> Space:
        """The space that was built, loaded or imported, and by default the bundled one."""
        vectors = self.config.vectors
        if not vectors.words:
            return self._own_space()
        files = existing(vectors.words), existing(vectors.phrases) if vectors.phrases else None
        return import_vectors(self._own_space(), *files, vectors.format, vectors.encoding)

    @cached_property
    def trainer(self) -> Trainer:
        """The trainer for this run's settings, which have been checked but have built nothing."""
        config = self.config
        self._check_training()
        treebank, encoding = self._coordination_treebank, config.dataset.encoding
        return Trainer(
            lambda: self.space,
            composition=config.composition,
            features=config.features,
            classifier=config.classifier,
            training=config.training,
            folds=config.folds,
            encoder=config.encoder,
            heads=config.heads,
            tags=config.dataset.tags or ("dataset" if config.task == "compare" else "tagger"),
            limit=config.dataset.limit,
            coordination=read_coordinations(existing(treebank), encoding) if treebank else (),
            corpus=self.corpus if config.corpus.path else None,
            seed=config.seed,
            cache_dir=self.cache.root,
            validate=isinstance(config, TrainConfig) and config.objective != TrainConfig.objective,
        )

    def _check_training(self) -> None:
        """Refuse settings that the fit ignores, unless the sweep has other fits to use them."""
        config = self.config
        composer = Composer(config.composition, config.space.dimensions)
        check_fittable(composer, config.training)
        problem = unused_settings(composer, config.training)
        if problem and self.swept.isdisjoint(_CHOOSING_THE_FIT):
            raise NpbracketError(problem)

    @property
    def composition(self) -> tuple[Composer, dict[str, Any]]:
        """The fitted composer, and what fitting it cost."""
        return self.trainer.composition.composer, self.trainer.composition.cost

    @cached_property
    def model(self) -> Bracketer:
        """The saved model, or the bundled one. Settings that describe another model are refused."""
        config = self.config
        name = config.model if isinstance(config, EvaluateConfig) else None
        model = Bracketer.load(name, str(self.device))
        if not name:
            self.data["model"] = content_hash(model_folder(name))
        if wrong := self._unlike(model.model.design):
            raise NpbracketError(
                f"task={config.task} scores {model!r}, which was not made with the given "
                f"{' and '.join(wrong)}. To try other settings, train with train.py."
            )
        return model

    def _unlike(self, design: dict[str, Any]) -> list[str]:
        """Name the parts that the user has chosen, and that differ from a model's own."""
        config, default, unlike = self.config, Config(), []
        for part, given in [("composition", config.composition), ("classifier", config.classifier)]:
            is_chosen = part in self.chosen or given != getattr(default, part)
            own = default_options(part, given["name"]) | design.get(part, {})
            if is_chosen and not given.items() <= own.items():
                unlike.append(part)
        is_chosen = "features" in self.chosen or config.features != default.features
        if is_chosen and {*expand_names(config.features)} != {*design.get("features", ())}:
            unlike.append("features")
        return unlike

    @cached_property
    def dataset_paths(self) -> list[Path]:
        """The dataset's files and folders, which are downloaded if need be."""
        paths = self._find_dataset()
        self.data["dataset"] = content_hash(*paths)
        return paths

    @property
    def is_on_kept_back(self) -> bool:
        """Whether the run scores answers and has no dataset, so that it takes the shipped test."""
        config = self.config
        is_scoring = isinstance(config, EvaluateConfig) and config.task == "bracketing"
        return is_scoring and not (config.dataset.paths or config.dataset.download)

    def _find_dataset(self) -> list[Path]:
        dataset = self.config.dataset
        if dataset.paths:
            if dataset.download:
                log.warning("WARNING: dataset.path takes the place of %s.", dataset.download)
            return [existing(path) for path in dataset.paths]
        if dataset.download:
            return [download(dataset.download, self.cache.root)]
        if self.config.task not in _TASKS_WITH_STARTER_PHRASES:
            raise NpbracketError(f"task={self.config.task} needs a file. Set dataset.path.")
        if self.is_on_kept_back:
            log.info("Scoring on the shipped test phrases, which are model-labelled.")
            return [assets.KEPT_BACK]
        log.info("Using the starter phrases, which are model-labelled.")
        return [assets.STARTER_PHRASES]

    def phrases(self, max_words: int | None = None) -> list[Phrase]:
        """Return the dataset's phrases that have a binary tree and a length that was asked for."""
        dataset = self.config.dataset
        found = read_phrases(
            self.dataset_paths, dataset.encoding, dataset.columns, max_words=dataset.max_words
        )
        most = max_words or SHORT_PHRASE_WORDS
        return usable_phrases(found, dataset.min_words, most)

    def written_phrases(self) -> list[list[Phrase]]:
        """Return the phrases of each path as they were written, of the lengths asked for."""
        dataset = self.config.dataset
        labels = self.phrases() if dataset.phrases == "plain" else self.dataset_paths
        sources = read_sources(labels, dataset.encoding, dataset.columns, dataset.max_words)
        kept = [[p for p in source if len(p.words) >= dataset.min_words] for source in sources]
        if not any(kept):
            raise NpbracketError(
                f"The dataset has no phrase of {dataset.min_words} words or more. "
                "Check dataset.min_words and dataset.max_words."
            )
        return kept

    @property
    def patterns(self) -> set[str]:
        """The corpus patterns that the run needs counts of, beside adjacency."""
        of_coordination = [COORDINATED] if self._coordination_treebank else []
        if self.config.dataset.phrases == "all" or self.config.task.startswith("recursive"):
            return {*CUES}
        return {*patterns_needed(self.config.features), *self.extra_patterns, *of_coordination}

    @property
    def _coordination_treebank(self) -> str | None:
        return self.config.coordination if isinstance(self.config, TrainConfig) else None

    def _own_space(self) -> Space:
        settings = self.config.space
        if settings.path and self.config.corpus.path:
            raise NpbracketError(
                "Set corpus.path to build a space or space.path to load one, not both."
            )
        if self.config.corpus.path:
            return Space.from_corpus(self.corpus, settings, self.device, self.patterns)
        if not settings.path:
            self.data["space"] = content_hash(assets.SPACE)
        space = load_space(settings.path, settings, self.cache, self.device)
        check_counted(space, set(self.extra_patterns))
        return space
