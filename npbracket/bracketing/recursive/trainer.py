"""The one place where a recursive model is trained."""

import copy
import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import torch
from torch import Tensor, nn

from npbracket import assets
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import MODEL
from npbracket.bracketing.recursive import saving
from npbracket.bracketing.recursive import settings as defaults
from npbracket.bracketing.recursive.composing import make_composition, prepare_composition
from npbracket.bracketing.recursive.encoder import EncoderDesign, TunedEncoder
from npbracket.bracketing.recursive.examples import Examples, labelled_examples, observed_examples
from npbracket.bracketing.recursive.fine_tuning import HasModel, replayed_labels, starting_model
from npbracket.bracketing.recursive.fitting import SERIES, NetworkTraining, calibrate
from npbracket.bracketing.recursive.inputs import Reader
from npbracket.bracketing.recursive.model import RecursiveModel, read_detector
from npbracket.bracketing.recursive.network import Network, Shape
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.bracketing.recursive.splitting import Split, joined, split_sources
from npbracket.common.artifacts import read_artifact, write_artifact
from npbracket.common.cache import Cache
from npbracket.common.encoder import EncoderSettings, encoder_config
from npbracket.common.epochs import track_curve
from npbracket.common.memory import PeakMemory
from npbracket.common.options import make_settings, make_spec
from npbracket.common.stages import learnt_stage
from npbracket.common.tensors import seeded
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.datasets.folds import FoldSettings
from npbracket.datasets.phrases import Labels, read_sources
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Keys = Mapping[str, Any] | None

_FEWEST_OBSERVED = 5000  # in an epoch, so that the regression has its say with few labels
_FEWEST_WITH_NO = 20  # a treebank's odd "no more than ten" teaches nothing


class RecursiveOptions(TypedDict, total=False):
    """The settings of `RecursiveBracketer.train`."""

    composition: str | Mapping[str, Any]
    recursive: RecursiveSettings | Keys
    training: TrainingSettings | Keys
    folds: FoldSettings | Keys
    encoder: EncoderSettings | Keys
    init: HasModel | Path | str | None
    limit: int | None
    seed: int
    device: str
    cache_dir: Path | str | None


class RecursiveTrainer:
    """Holds all that training needs except the labels, and checks its settings at once.

    `RecursiveBracketer.train` describes the settings. `space` may also be a function that returns
    one. `init` is a model's name, its folder or a bracketer, and brings its own space.
    """

    def __init__(
        self,
        space: Space | Path | str | Callable[[], Space] | None = None,
        *,
        composition: str | Mapping[str, Any] = "gated",
        recursive: RecursiveSettings | Keys = None,
        training: TrainingSettings | Keys = None,
        folds: FoldSettings | Keys = None,
        encoder: EncoderSettings | Keys = None,
        init: HasModel | Path | str | None = None,
        limit: int | None = None,
        seed: int = 0,
        device: str = "cpu",
        cache_dir: Path | str | None = None,
    ) -> None:
        self.settings = settings = make_settings("recursive", RecursiveSettings, recursive)
        self.training = make_settings("training", TrainingSettings, training)
        self.folds = make_settings("folds", FoldSettings, folds)
        self._space, self._device, self.cache = space, device, Cache(cache_dir)
        self.limit, self.seed = limit, seed
        self._encoder = None if encoder is None else self._encoder_design(encoder)
        self.init = starting_model(init, device) if init else None

        has_encoder = self._encoder or (self.init and self.init.network.encoder)
        self._defaults = defaults.WITH_ENCODER if has_encoder else defaults.WITHOUT_ENCODER
        rate = defaults.FINE_TUNING_RATE if self.init else self._defaults.learning_rate
        self.schedule = self.training.schedule(
            self._defaults.epochs, self._defaults.batch_size, rate
        )
        self.shape = Shape(
            make_spec("composition", composition),
            settings.width or self._defaults.width,
            settings.context_layers,
            settings.vectors,
        )
        if self.init:
            self._refuse_clashes(self.init.network)
            self.shape = self.init.network.shape
        make_composition(self.shape.composition, self.shape.width)

    def _encoder_design(self, given: EncoderSettings | Keys) -> EncoderDesign:
        encoder = make_settings("encoder", EncoderSettings, given)
        source, *others = encoder.models or [defaults.DEFAULT_ENCODER]
        if others:
            raise NpbracketError("A recursive model fine-tunes one of encoder.models. Give one.")
        return EncoderDesign(
            source,
            encoder.revision,
            encoder.depth,
            context_words=self.settings.context_words if encoder.use_sentences else 0,
            mixed_precision=self.training.mixed_precision,
        )

    def _refuse_clashes(self, network: Network) -> None:
        """Refuse settings that ask for another shape than the starting model has."""
        clashes, default = [], RecursiveSettings()
        for name in ("width", "context_layers", "vectors"):
            if getattr(self.settings, name) not in (
                getattr(network.shape, name),
                getattr(default, name),
            ):
                clashes.append(f"recursive.{name}")
        if self.shape.composition not in (network.shape.composition, {"name": "gated"}):
            clashes.append("composition")
        if self._space is not None:
            clashes.append("a space")
        if self._encoder and not network.encoder:
            clashes.append("an encoder")
        if clashes:
            raise NpbracketError(
                f"init goes on training a model as it is built ({self.init}), so it cannot be "
                f"combined with {' or '.join(clashes)}. Leave out one of the two."
            )

    @cached_property
    def space(self) -> Space:
        """The space, which is the bundled one unless another was given."""
        given = self.init.space if self.init else self._space
        if isinstance(given, Space):
            return given
        return given() if callable(given) else Space.load(given, self._device)

    def split(self, labels: Labels, has_test: bool = True) -> Split:
        """Read the labels and set parts of them aside. `limit` samples all but the test part."""
        if self._encoder and not self.init:  # a wrong name shows before any long work
            encoder_config(self._encoder.source, self._encoder.revision)
        split = split_sources(read_sources(labels), self.folds, has_test)
        return split if self.limit is None else split.sampled(self.limit, self.seed)

    def without_vectors(self) -> "RecursiveTrainer":
        """Return a trainer for the control, whose words bring no vectors from the space."""
        assert not self.init
        control = copy.copy(self)
        control.shape = replace(self.shape, vectors=False)
        control.settings = replace(self.settings, regression_weight=0.0)
        return control

    def train(self, split: Split) -> tuple[RecursiveModel, dict[str, Any]]:
        """Return a model that has learnt from the split, and a report of what that cost."""
        network = self.new_network(split)
        replayed = replayed_labels(split, self._replays(split) * self.schedule.epochs, self.seed)
        is_trained = False

        def build(folder: Path) -> None:
            nonlocal is_trained
            checkpoint = folder / "checkpoint"
            cost, is_trained = self.fit(network, split, checkpoint, replayed=replayed), True
            write_artifact(folder, "network", cost, saving.network_arrays(network))
            checkpoint.unlink()

        encoder = network.encoder and [network.encoder.design, network.encoder.fingerprint()]
        labels = digest(
            [*split.training, *split.validation, replayed], network.learnt_state().values()
        )
        inputs = [self.space.fingerprint, labels, encoder, self.shape, self.settings, self.schedule]
        code = [RecursiveTrainer.fit, Network, type(network.composition)]
        stage = learnt_stage(
            self.cache,
            SERIES,
            build,
            code=code,
            inputs=[*inputs, self.seed],
            device=self.space.device.type,
        )
        with stage as folder, read_artifact(folder, "network") as (cost, arrays):
            if not is_trained:
                saving.restore_network(network, arrays)
                saving.on_device(network, self.space.device).finish_training()
                track_curve(SERIES, cost["curves"][SERIES])
        return self.assemble(
            network, [*joined(split.training), *joined(split.validation), *replayed]
        ), cost

    def new_network(self, split: Split, form_dimensions: int = 0) -> Network:
        """Return the network as it is before training, on the space's device."""
        space, settings = self.space, self.settings
        with seeded(self.seed, space.device):
            if self.init:
                network = saving.on_device(copy.deepcopy(self.init.network), space.device)
            else:
                encoder = TunedEncoder(self._encoder) if self._encoder else None
                network = Network(self.shape, space.dimensions, form_dimensions, encoder)
                pairs = _neighbouring_rows(space, joined(split.training))
                name, composition = (
                    self.shape.composition["name"],
                    network.to(space.device).composition,
                )
                prepare_composition(name, composition, pairs, len(space.table))
            network.requires_grad_()
            if network.encoder:
                network.encoder.start_tuning(
                    settings.adapter_rank, settings.frozen_share, settings.save_encoder
                )
        network.dropout = self._defaults.dropout if settings.dropout is None else settings.dropout
        return network

    def fit(
        self,
        network: Network,
        split: Split,
        checkpoint: Path | None = None,
        taught: Sequence[Examples] = (),
        replayed: Sequence[Phrase] = (),
    ) -> dict[str, Any]:
        """Train and calibrate the network, and report what that cost.

        `taught` holds phrases that a teacher has labelled, to learn from beside the split's.
        """
        space, settings, started = self.space, self.settings, time.perf_counter()
        reader = Reader(space, network.spelling, encoder=network.encoder)
        per_epoch = self._per_epoch(split)
        # A source has about the same say in validation as it has in an epoch.
        held = [
            validation[: max(100, len(validation) * most // max(1, len(training)))]
            for training, validation, most in zip(
                split.training, split.validation, per_epoch, strict=True
            )
        ]
        log.info(
            "Training on %d labelled phrases, %d in each epoch, and validating on %d.",
            *(len(joined(split.training)), sum(per_epoch), len(joined(held))),
        )
        with PeakMemory(space.device) as memory:
            sources, shown = [*split.training, replayed], [*per_epoch, self._replays(split)]
            examples = [labelled_examples(sources, shown, reader, settings.retyped_share), *taught]
            readout = None
            if weight := settings.regression_weight:
                with seeded(self.seed, space.device):
                    readout = nn.Linear(self.shape.width, space.dimensions).to(space.device)
                count = max(_FEWEST_OBSERVED, sum(per_epoch))
                examples.append(observed_examples(space, reader, readout, weight, count))
            parameters = sum(w.numel() for w in network.parameters() if w.requires_grad)
            curve = NetworkTraining(
                network,
                space.table,
                examples,
                labelled_examples(held, [*map(len, held)], reader),
                self.schedule,
                self._encoder_rate(network),
                readout,
                network.compiled_steps() if self.training.compile else None,
            ).run(SERIES, self.seed, checkpoint)
            calibrate(network.finish_training(), reader, space.table, joined(held))
        return {
            "parameters": parameters,
            "seconds": time.perf_counter() - started,
            "memory_mb": memory.megabytes,
            "curves": {SERIES: curve},
        }

    def assemble(self, network: Network, phrases: Sequence[Phrase]) -> RecursiveModel:
        """Return the model that answers with a network which has learnt from the phrases."""
        learnt = LearntPhrases.of(phrase.words for phrase in phrases)
        with_no = sum(p.words[0].lower() == "no" and (0, 2) in p.spans for p in phrases)
        reads_no = with_no >= _FEWEST_WITH_NO
        if self.init:
            learnt = learnt | self.init.learnt if self.init.learnt else learnt
            reads_no |= self.init.reads_no
            return replace(self.init, network=network, learnt=learnt, reads_no=reads_no)
        # The bundled detector serves any model, as it needs no space.
        with read_artifact(assets.MODEL, MODEL) as (settings, arrays):
            detector = read_detector(arrays, self.space.device)
        composer, judges = self._explaining_composer, settings["judges_single_words"]
        return RecursiveModel(self.space, composer, network, detector, learnt, judges, reads_no)

    def _per_epoch(self, split: Split) -> list[int]:
        sizes = [len(source) for source in split.training]
        limits = self.settings.phrases_per_epoch or sizes
        return [min(size, limits[min(n, len(limits) - 1)]) for n, size in enumerate(sizes)]

    def _replays(self, split: Split) -> int:
        return round(self.settings.replay * sum(self._per_epoch(split))) if self.init else 0

    def _encoder_rate(self, network: Network) -> float:
        has_adapters = network.encoder and network.encoder.design.adapter_rank
        usual = defaults.ADAPTER_RATE if has_adapters else defaults.WHOLE_ENCODER_RATE
        return self.settings.encoder_learning_rate or usual

    @cached_property
    def _explaining_composer(self) -> Composer:
        try:
            return fit_composer(self.space, {"name": "wadd"}, TrainingSettings(), self.cache)[0]
        except NpbracketError:  # the space has too few observed phrases
            return Composer({"name": "add"}, self.space.dimensions).to(self.space.device)


def _neighbouring_rows(space: Space, phrases: Sequence[Phrase]) -> Tensor:
    rows = space.finder.find([[word for phrase in phrases for word in phrase.words]]).rows[0]
    is_first = np.array([n < len(p.words) - 1 for p in phrases for n in range(len(p.words))])
    pairs = np.column_stack([rows[is_first], np.roll(rows, -1)[is_first]])
    return torch.as_tensor(pairs, device=space.device)


def digest(sources: Iterable[Sequence[Phrase]], tensors: Iterable[Tensor]) -> str:
    """Return a cache key for labels and weights. Sets are sorted, as their order varies."""
    hashed = hashlib.sha256()
    for source in sources:
        labels = [
            (p.words, *map(sorted, (p.spans, p.conventions, p.hedges)), p.arcs, p.sentence)
            for p in source
        ]
        hashed.update(repr(labels).encode(errors="replace"))
    for tensor in tensors:
        hashed.update(tensor.detach().cpu().contiguous().numpy().tobytes())
    return hashed.hexdigest()
