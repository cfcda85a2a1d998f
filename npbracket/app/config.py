"""The schema of train.py and evaluate.py. Each part of the package owns its own settings."""

from dataclasses import dataclass, field, replace
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.common.encoder import EncoderSettings
from npbracket.common.reading import UTF8
from npbracket.composition.compositionality import CompositionalitySettings
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.datasets.columns import ColumnNames
from npbracket.datasets.folds import FoldSettings
from npbracket.errors import NpbracketError, check_choice
from npbracket.heads.settings import HeadSettings
from npbracket.space.formats import FORMATS
from npbracket.space.settings import SpaceSettings

_SEED_LIMIT = 1 << 32  # numpy's and sklearn's
OBJECTIVES = ("development_accuracy", "validation_loss", "reconstruction")


@dataclass
class DatasetSettings:
    """Which labelled phrases, ratings or treebank a task reads, and how."""

    path: Any = None
    """A file, a folder, or a list of either. By default, the starter phrases are used."""
    download: str | None = None
    encoding: str = UTF8
    tags: str | None = None
    """`dataset` uses the file's tags, as task=compare does; `tagger` goes by the words alone."""
    phrases: str | None = None
    """`plain` runs of nouns and adjectives, or `all`. By default, those that the model is for."""
    min_words: int = 3
    max_words: int | None = None
    """By default, a treebank gives phrases of up to 12 words, and a list of up to 30."""
    limit: int | None = None
    """Learn from a sample of this many labelled phrases. Every phrase is still scored."""
    columns: ColumnNames = field(default_factory=ColumnNames)

    @property
    def paths(self) -> list[str]:
        """The paths that were given, as a list."""
        given = self.path if isinstance(self.path, list | tuple) else [self.path]
        return [str(path) for path in given if path not in (None, "")]

    def __post_init__(self) -> None:
        if self.path == [] or isinstance(self.path, dict):
            raise NpbracketError("dataset.path takes a file, a folder, or a list such as [a,b].")
        check_choice("dataset.tags", self.tags or "tagger", ("dataset", "tagger"))
        check_choice("dataset.phrases", self.phrases or "all", ("plain", "all"))


@dataclass
class SpaceSource(SpaceSettings):
    """How to build a space, or which saved one to load."""

    path: str | None = None
    """A saved space, to use instead of the bundled one."""


@dataclass
class VectorSettings:
    """Another tool's vectors, to use in place of the space's own."""

    words: str | None = None
    phrases: str | None = None
    format: str | None = None
    encoding: str = UTF8

    def __post_init__(self) -> None:
        if self.format:
            check_choice("vectors.format", self.format, FORMATS)
        if not self.words and (self.phrases or self.format or self.encoding != UTF8):
            raise NpbracketError("The other vectors settings need vectors.words, which is not set.")


@dataclass
class JudgementSettings:
    """Tests of meaning that a run's phrase vectors also take: files, or names such as bird."""

    similarity: str | None = None
    bird: str | None = None
    """A second file of rated pairs, such as BiRD, which gets a column of its own."""
    plausibility: str | None = None
    compositionality: str | None = None
    relations: str | None = None


@dataclass
class SweepSettings:
    path: str | None = None


@dataclass
class Config:
    """The settings that both scripts take. docs/settings.md explains each."""

    task: str = "bracketing"
    dataset: DatasetSettings = field(default_factory=DatasetSettings)
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    workers: Workers = field(default_factory=Workers)
    space: SpaceSource = field(default_factory=SpaceSource)
    vectors: VectorSettings = field(default_factory=VectorSettings)
    composition: dict[str, Any] = field(default_factory=lambda: {"name": "wadd"})
    training: TrainingSettings = field(default_factory=TrainingSettings)
    features: list[str] = field(default_factory=lambda: ["pmi", "plausibility"])
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    classifier: dict[str, Any] = field(default_factory=lambda: {"name": "svm"})
    folds: FoldSettings = field(default_factory=FoldSettings)
    heads: HeadSettings = field(default_factory=HeadSettings)
    compositionality: CompositionalitySettings = field(default_factory=CompositionalitySettings)
    judgements: JudgementSettings = field(default_factory=JudgementSettings)
    device: str = "auto"
    seed: int = 0
    deterministic: bool = False
    """Train only with algorithms that give the same result every time, even on a GPU."""
    cache_dir: str | None = None
    plugins: list[str] = field(default_factory=list)
    name: str | None = None
    """A label for the run, in its own table and in a sweep's report."""
    tensorboard: bool = False
    """Write each epoch's losses into the run's folder as TensorBoard event files."""
    options: dict[str, Any] = field(default_factory=dict)
    """The settings of a user's own task."""

    def __post_init__(self) -> None:
        if self.deterministic:
            self.training = replace(self.training, deterministic=True)
        seeds = {"seed": self.seed, "space.seed": self.space.seed, "folds.seed": self.folds.seed}
        for name, seed in seeds.items():
            if not 0 <= seed < _SEED_LIMIT:
                raise NpbracketError(f"{name} must be from 0 to {_SEED_LIMIT - 1}.")
        if not self.corpus.path and self.corpus != CorpusSettings(path=self.corpus.path):
            raise NpbracketError("The other corpus settings need corpus.path, which is not set.")


@dataclass
class TrainConfig(Config):
    """The settings of train.py."""

    controls: bool | None = None
    """Also score pmi + pos, and shuffled vectors. By default only in a sweep."""
    coordination: str | None = None
    """A treebank from which the model also learns the scope of coordination."""
    recursive: RecursiveSettings = field(default_factory=RecursiveSettings)
    init: str | None = None
    """`bundled` or a recursive model's folder, to fine-tune instead of starting afresh."""
    objective: str = OBJECTIVES[0]
    """The score on development data by which a search compares its trials."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("objective", self.objective, OBJECTIVES)


@dataclass
class EvaluateConfig(Config):
    """The settings of evaluate.py."""

    model: str | None = None
    predictions: str | None = None
    """A file of another system's trees, to score in place of a model's."""
    sweep: SweepSettings = field(default_factory=SweepSettings)


def _schema(settings: type[Config]) -> DictConfig:
    """Let Hydra pass any option of a model or a task, since only its own class can check it."""
    schema = OmegaConf.structured(settings)
    for group in ("composition", "classifier", "options"):
        OmegaConf.set_struct(schema[group], False)
    return schema


ConfigStore.instance().store("train_schema", _schema(TrainConfig))
ConfigStore.instance().store("evaluate_schema", _schema(EvaluateConfig))
